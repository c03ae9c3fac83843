#include "cli/target/impersonate.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Uses raw system calls, since the C library's functions would change every thread. */

static bool exchange_capabilities(long call, const struct __user_cap_data_struct *sets) {
    return syscall(call, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, sets) == 0;
}

static bool set_effective(long call, unsigned id) {
    return syscall(call, -1, id, -1) == 0;
}

static bool set_groups(const struct user *user) {
    return syscall(SYS_setgroups, user->group_count, user->groups) == 0;
}

bool impersonate(struct impersonation *impersonation, const struct process *process, struct error *error) {
    const struct user *user = &process->user;
    *impersonation = (struct impersonation){.own = {geteuid(), getegid()}};
    if (!exchange_capabilities(SYS_capget, impersonation->capabilities))
        return fail_errno(error, "Cannot read our own capabilities");
    struct __user_cap_data_struct none[] = {impersonation->capabilities[0], impersonation->capabilities[1]};
    none[0].effective = none[1].effective = 0;
    impersonation->own.group_count = getgroups(MAX_GROUPS, impersonation->own.groups);
    impersonation->has_own_groups = impersonation->own.group_count < 0 || !set_groups(user);
    if ((set_effective(SYS_setresgid, user->gid) || impersonation->own.uid == user->uid) &&
        set_effective(SYS_setresuid, user->uid) && exchange_capabilities(SYS_capset, none))
        return true;
    impersonation_end(impersonation);
    return fail_errno(error, "No permission to act as user %d, who runs process %d", user->uid, process->pid);
}

void impersonation_end(const struct impersonation *impersonation) {
    const int cause = errno;
    if (!set_effective(SYS_setresuid, impersonation->own.uid) ||
        !exchange_capabilities(SYS_capset, impersonation->capabilities) ||
        !set_effective(SYS_setresgid, impersonation->own.gid) ||
        !(impersonation->has_own_groups || set_groups(&impersonation->own)))
        abort();
    errno = cause;
}
