#include "cli/target/guise.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All by system call, since the C library's functions change every thread. */

static bool exchange_capabilities(long call, const struct __user_cap_data_struct *sets) {
    return syscall(call, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, sets) == 0;
}

static bool set_effective(long call, unsigned id) {
    return syscall(call, -1, id, -1) == 0;
}

static bool set_groups(const struct user *user) {
    return syscall(SYS_setgroups, user->group_count, user->groups) == 0;
}

bool guise_assume(struct guise *guise, const struct process *process, struct error *error) {
    const struct user *user = &process->user;
    *guise = (struct guise){.own = {geteuid(), getegid()}};
    if (!exchange_capabilities(SYS_capget, guise->capabilities))
        return fail_errno(error, "Cannot read our own capabilities");
    struct __user_cap_data_struct none[] = {guise->capabilities[0], guise->capabilities[1]};
    none[0].effective = none[1].effective = 0;
    guise->own.group_count = getgroups(MAX_GROUPS, guise->own.groups);
    guise->has_own_groups = guise->own.group_count < 0 || !set_groups(user);
    if ((set_effective(SYS_setresgid, user->gid) || guise->own.uid == user->uid) &&
        set_effective(SYS_setresuid, user->uid) && exchange_capabilities(SYS_capset, none))
        return true;
    guise_drop(guise);
    return fail_errno(error, "No permission to act as user %d, who runs process %d", user->uid, process->pid);
}

void guise_drop(const struct guise *guise) {
    const int cause = errno;
    if (!set_effective(SYS_setresuid, guise->own.uid) ||
        !exchange_capabilities(SYS_capset, guise->capabilities) ||
        !set_effective(SYS_setresgid, guise->own.gid) || !(guise->has_own_groups || set_groups(&guise->own)))
        abort();
    errno = cause;
}
