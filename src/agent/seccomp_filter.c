#include "agent/seccomp_filter.h"

#include "base/array.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#ifdef __aarch64__
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#define CALLS_OF_THIS_CPU SYS_ppoll, 293 /* rseq */
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#define CALLS_OF_THIS_CPU                                                                                    \
    334 /* rseq */, SYS_open, SYS_stat, SYS_lstat, SYS_readlink, SYS_access, SYS_poll, SYS_rename, SYS_unlink
#endif

/* Older headers lack these. */
enum { CALL_CLONE3 = 435, CALL_CLOSE_RANGE = 436, ACTION_LOG = 0x7ffc0000 };
#define ACTION_MASK 0xffff0000U

// clang-format off
static const int essential_calls[] = {
    SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_rt_sigpending, SYS_rt_sigaction, SYS_getpid, SYS_gettid, SYS_futex,
    SYS_clock_gettime, SYS_nanosleep, SYS_mmap, SYS_munmap, SYS_exit, SYS_openat, SYS_read, SYS_write, SYS_close,
    SYS_ioctl, SYS_timer_settime, SYS_socket, SYS_connect, SYS_sendto, SYS_recvfrom, SYS_setsockopt};
static const int other_calls[] = {
    SYS_perf_event_open, SYS_timer_create, SYS_timer_delete, SYS_setitimer, SYS_rt_sigtimedwait, SYS_rt_tgsigqueueinfo,
    SYS_tgkill, SYS_clone, CALL_CLONE3, CALL_CLOSE_RANGE, SYS_set_robust_list, SYS_prctl, SYS_prlimit64, SYS_getrusage,
    SYS_uname, SYS_sched_getscheduler, SYS_sched_yield, SYS_clock_nanosleep, SYS_clock_getres, SYS_brk, SYS_mprotect,
    SYS_madvise, SYS_mremap, SYS_fcntl, SYS_fstat, SYS_newfstatat, SYS_fstatfs, SYS_lseek, SYS_pread64, SYS_pwrite64,
    SYS_getdents64, SYS_readlinkat, SYS_faccessat, SYS_renameat, SYS_unlinkat, SYS_fchmod, SYS_fchown, SYS_geteuid,
    SYS_getsockopt, SYS_shutdown, SYS_sendmsg, SYS_recvmsg, SYS_ftruncate, SYS_getcpu, SYS_getitimer, SYS_sysinfo,
    SYS_sched_getaffinity, CALLS_OF_THIS_CPU};
// clang-format on

enum { MAY_ALLOW = 1, MAY_FAIL = 2, MAY_KILL = 4 };

/* What the BPF accumulator can hold when an instruction is reached. */
enum { HOLDS_NUMBER = 1, HOLDS_ARCHITECTURE = 2, HOLDS_ANYTHING = 4 };

static unsigned outcome_of(const struct sock_filter *step) {
    const uint32_t action = step->k & ACTION_MASK;
    if (BPF_RVAL(step->code) != BPF_K)
        return MAY_KILL;
    return action == SECCOMP_RET_ALLOW || action == ACTION_LOG ? MAY_ALLOW
           : action == SECCOMP_RET_ERRNO                       ? MAY_FAIL
                                                               : MAY_KILL;
}

static bool jump_is_taken(const struct sock_filter *step, uint32_t value) {
    const int test = BPF_OP(step->code);
    return test == BPF_JEQ   ? value == step->k
           : test == BPF_JGT ? value > step->k
           : test == BPF_JGE ? value >= step->k
                             : (value & step->k) != 0;
}

static uint8_t contents_after(const struct sock_filter *step) {
    if (step->code != (BPF_LD | BPF_W | BPF_ABS))
        return HOLDS_ANYTHING;
    return step->k == offsetof(struct seccomp_data, nr)     ? HOLDS_NUMBER
           : step->k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCHITECTURE
                                                            : HOLDS_ANYTHING;
}

/* `after` begins at the next instruction, and has room for either branch. */
static void follow_branch(const struct sock_filter *step, uint8_t contents, uint32_t number, uint8_t *after) {
    const uint8_t unknown = BPF_SRC(step->code) == BPF_K ? contents & HOLDS_ANYTHING : contents;
    after[step->jt] |= unknown;
    after[step->jf] |= unknown;
    after[jump_is_taken(step, number) ? step->jt : step->jf] |= contents & HOLDS_NUMBER;
    after[jump_is_taken(step, OWN_ARCHITECTURE) ? step->jt : step->jf] |= contents & HOLDS_ARCHITECTURE;
}

/* Jumps go only forwards, so one pass finds every return that the call can reach. */
static unsigned outcomes_for(const struct sock_fprog *filter, int number) {
    uint8_t reached[BPF_MAXINSNS + UINT8_MAX + 1] = {HOLDS_ANYTHING};
    unsigned outcomes = 0;
    for (uint32_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        if (!reached[at])
            continue;
        if (BPF_CLASS(step->code) == BPF_RET)
            outcomes |= outcome_of(step);
        else if (BPF_CLASS(step->code) != BPF_JMP)
            reached[at + 1] |= contents_after(step);
        else if (BPF_OP(step->code) != BPF_JA)
            follow_branch(step, reached[at], (uint32_t)number, &reached[at + 1]);
        else if (step->k < filter->len - at)
            reached[at + 1 + step->k] |= reached[at];
    }
    return outcomes;
}

bool seccomp_filter_allows_agent(const struct sock_fprog *filter) {
    if (!filter->filter || !filter->len || filter->len > BPF_MAXINSNS)
        return true; /* the kernel will refuse it */
    for (size_t i = 0; i < COUNT_OF(essential_calls); i++)
        if ((outcomes_for(filter, essential_calls[i]) & (MAY_ALLOW | MAY_KILL)) != MAY_ALLOW)
            return false;
    for (size_t i = 0; i < COUNT_OF(other_calls); i++)
        if (outcomes_for(filter, other_calls[i]) & MAY_KILL)
            return false;
    return true;
}
