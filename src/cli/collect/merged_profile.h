/* Merges the profiles of a collection's processes into one. */
#pragma once
#include "base/cgroup.h"
#include "cli/naming/naming.h"
#include "profile/merge.h"

#include <sys/types.h>

/* The process that a profile belongs to. */
struct origin {
    pid_t pid;
    char name[16];
    char cgroup[CGROUP_NAME_BYTES]; /* empty if it is not known */
};

/* Read it while the process lives. */
struct origin origin_of(pid_t pid);

struct process_profile {
    struct profile *profile; /* owned */
    struct origin origin;
};

/* Set the first four, and `sole` unless by_process is set. Zero the rest. */
struct merged_profile {
    bool by_process, by_cgroup; /* add that label; a second process also sets by_process */
    bool with_lines;            /* collectors must add the lines of native frames */
    bool has_periods;           /* a process may hand in two before the profile is taken */
    struct origin sole;         /* the only process, until by_process is set */
    struct merger merger;
    ARRAY(struct process_profile) latest; /* of each process, if it has an end state; they are merged last */
    bool out_of_memory;
};

/* Takes ownership of the profile. */
void merged_profile_add(struct merged_profile *merged, struct profile *profile, const struct origin *origin);

/* Like merged_profile_add, for a profile that still needs naming_finish. A NULL profile counts as a lack of
 * memory. */
void merged_profile_add_unnamed(struct merged_profile *merged, struct profile *profile_or_null,
                                const struct origin *origin, const struct lines_origin *files);

/* For an event that no process has reported. */
void merged_profile_add_event(struct merged_profile *merged, const char *name, enum unit unit);

void merged_profile_note(struct merged_profile *merged, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Empties the merged profile. The caller owns the result, which is NULL if memory ran out, and has no event
 * if nothing was added. */
struct profile *merged_profile_take(struct merged_profile *merged);

/* Heads a profile of several processes with the command of the one that the user has named. */
void name_whole_command(struct profile *profile, const char *command);
