/* Decides which methods the current run wants rewritten, and tracks the state of each class. Any thread may
 * call. Class names are in the JVM's form, with slashes. */
#pragma once
#include "base/method_pattern.h"
#include "base/writer.h"

/* The flags of Rewriter.java, above the number of the method's name. */
enum { METHOD_COUNTED = 1 << 30, METHOD_TRACED = 1 << 29 };

/* Begins a run, which tracing_run then numbers. */
void matching_begin(const struct method_patterns *patterns);
void matching_end(void);

enum class_state { CLASS_UNWANTED, CLASS_WANTED, CLASS_SEEN, CLASS_REWRITTEN };

/* Classes are identified by name alone, whatever their loader. */
enum class_state matching_class_state(const char *owner);
void matching_set_class_state(const char *owner, enum class_state state);

/* Flags and a number, or 0 to leave the method alone. */
int32_t matching_choose(const char *owner, const char *name, const char *descriptor, bool has_code);

void matching_note_refusal(const char *owner, const char *name_or_null, const char *why);
void matching_note_intrinsic(const char *owner, const char *name);

/* Whether some pattern fits no class yet. Offer every loaded class then, so that the nearest can be named. */
bool matching_lacks_class(void);
void matching_offer_class(const char *owner);

/* How many methods with code have matched. */
uint32_t matching_count(void);

/* Writes sentences about the patterns that match nothing, and about the calls that are missed. It often
 * writes nothing. */
void matching_describe(struct writer *out);
