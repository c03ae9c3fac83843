/* Names threads by their pool, and processes by their program. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

/* Each of these three is for the caller to free, or NULL. */

/* As "pool-1-thread-*". A thread that has no number in its name is a pool of its own. */
char *pool_name(const char *thread_name);

/* thread_name and label_name, or with the option `pools` their short forms, as "[worker-*]" and "[cc1]". */
char *thread_caption(const struct profile *profile, const struct thread *thread, const char *prefix,
                     const struct report_settings *settings);
char *label_caption(const struct profile *profile, const struct label *label,
                    const struct report_settings *settings);

/* The size of the label's value without its pid, or 0 if it does not name a process. */
size_t label_program_size(const struct profile *profile, const struct label *label);

/* For the formats that keep threads and labels as data. Threads keep their ids. */
void profile_rename_by_pool(struct profile *profile);
