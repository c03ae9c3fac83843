/* Which methods the present run wants rewritten, and what has come of that. Any thread. Classes are spelled
 * as the JVM does. */
#pragma once
#include "base/method_pattern.h"
#include "base/writer.h"

/* The flags of Rewriter.java, above the number of the method's name. */
enum { METHOD_COUNTED = 1 << 30, METHOD_TRACED = 1 << 29 };

/* Begins a run, which tracing_run then numbers. */
void matching_begin(const struct method_patterns *patterns);
void matching_end(void);

enum class_state { CLASS_UNWANTED, CLASS_WANTED, CLASS_SEEN, CLASS_REWRITTEN };

/* It goes by the name, whatever the loader. */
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

/* Sentences on the patterns that match nothing, and on the calls that are missed. Often nothing. */
void matching_describe(struct writer *out);
