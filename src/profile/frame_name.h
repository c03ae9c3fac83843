/* Formats the names of frames, threads and labels in the style that the user chose. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

/* For the caller to free, or NULL. It has no suffix. */
char *frame_name(const struct profile *profile, const struct frame *frame, const struct name_style *style);

/* Whether it is one of the locks of java.util.concurrent, or a part of one. */
bool class_is_lock(const char *class_name);

/* As "[main tid=12]", with `prefix` after the bracket. For the caller to free, or NULL. */
char *thread_name(const struct profile *profile, const struct thread *thread, const char *prefix);

/* Whether one of the profiler's own options made it, and not the application or another tool. */
bool label_is_own(const struct profile *profile, const struct label *label);

/* Whether it names a process with its pid, as in "java pid=12". */
bool label_is_process(const struct profile *profile, const struct label *label);

/* Whether it only ties a sample to its call or span. */
bool label_is_internal(const struct profile *profile, const struct label *label);

/* Whether it is a root frame. An application's labels are shown only on request, since tools that read stacks
 * do not expect them. */
bool label_is_shown(const struct profile *profile, const struct label *label,
                    const struct report_settings *settings);

/* As "[tenant=a]", or "[CPU-3]" where the value says it all. For the caller to free, or NULL. */
char *label_name(const struct profile *profile, const struct label *label);

/* The other name by which a pattern can match the label: "tenant=a", or just the value for one of the
 * profiler's own. For the caller to free, or NULL. */
char *label_short_name(const struct profile *profile, const struct label *label);

/* What collapsed and text output append to show the kind, such as "_[k]". Static; often empty. */
const char *frame_suffix(uint32_t kind, const struct name_style *style);
