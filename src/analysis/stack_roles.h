/* What each stack of a profile is doing, by the names of its frames. */
#pragma once
#include "profile/profile.h"

/* A stack has the roles of all its frames. */
enum role {
    ROLE_JAVA = 1 << 0,
    ROLE_JVM = 1 << 1,
    ROLE_COMPILER = 1 << 2,
    ROLE_COLLECTOR = 1 << 3,
    ROLE_AWAITS_WORK = 1 << 4,
    ROLE_INITIALISES = 1 << 5,
    ROLE_THROWS = 1 << 6,
    ROLE_COMPILES_PATTERN = 1 << 7,
    ROLE_LOGS = 1 << 8,
    ROLE_GROWS_COLLECTION = 1 << 9,
    ROLE_BOXES = 1 << 10,
    ROLE_PARSES = 1 << 11,
    ROLE_TAKES = 1 << 12, /* from a queue */
    ROLE_BLOCKS = 1 << 13,
    ROLE_IS_IDLE = 1 << 14, /* another tool has marked the sample as idle */
};

struct stack_roles {
    const struct profile *profile;
    uint16_t *of_frames;
    struct stack_role {
        uint32_t own; /* the row of its nearest frame that is the application's, or 0 */
        uint16_t roles;
        uint8_t own_frames; /* up to 255 */
    } * of_stacks;
    bool has_java;
};

/* It borrows the profile. False when memory runs out. Call stack_roles_clear either way. */
bool stack_roles_find(struct stack_roles *roles, const struct profile *profile);
void stack_roles_clear(struct stack_roles *roles);

#define NAME_COMPILER "[JIT compiler]"
#define NAME_COLLECTOR "[garbage collector]"
#define NAME_JVM "[JVM]"

/* One of those three if the sample is the JVM's own work in a profile of Java code, or else NULL. */
const char *work_of_jvm(const struct stack_roles *roles, const struct sample *sample);

/* Whether a wall sample is of a thread that waits for a monitor, a lock of java.util.concurrent or a native
 * one. */
bool sample_awaits_lock(const struct profile *profile, const struct sample *sample);

/* The stack without the notes, the class and the hook on its top. */
uint32_t stack_site(const struct profile *profile, uint32_t stack);
