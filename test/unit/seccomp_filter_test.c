#include "agent/seccomp_filter.h"
#include "unit/unit.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(test, value, count) BPF_JUMP(BPF_JMP | (test), value, 0, count)
#define ALLOW BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
#define DENY BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM)
#define TRAP BPF_STMT(BPF_RET, SECCOMP_RET_TRAP)
#define KILL BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)
#define ALLOWS(...) allows((struct sock_filter[]){__VA_ARGS__}, sizeof((struct sock_filter[]){__VA_ARGS__}))

static bool allows(struct sock_filter *steps, size_t size) {
    return seccomp_filter_allows_agent(&(struct sock_fprog){(unsigned short)(size / sizeof *steps), steps});
}

TEST(a_filter_may_kill_for_calls_and_architectures_that_are_not_ours) {
    assert_true(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_reboot, 1), KILL, ALLOW));
    assert_true(ALLOWS(LOAD(arch), SKIP_UNLESS(BPF_JEQ, AUDIT_ARCH_I386, 1), KILL, LOAD(nr),
                       SKIP_UNLESS(BPF_JGE, 0x40000000, 1), KILL, ALLOW));
    assert_true(ALLOWS(BPF_STMT(BPF_JMP | BPF_JA, 1), KILL, ALLOW));
    assert_false(ALLOWS(LOAD(arch), SKIP_UNLESS(BPF_JEQ, AUDIT_ARCH_I386, 1), ALLOW, KILL));
}

TEST(only_the_calls_that_we_can_do_without_may_fail) {
    assert_true(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_perf_event_open, 1), DENY, ALLOW));
    assert_false(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_perf_event_open, 1), TRAP, ALLOW));
    assert_false(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_rt_sigreturn, 1), DENY, ALLOW));
}

TEST(a_test_of_an_argument_can_go_either_way) {
    assert_false(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_ioctl, 3), LOAD(args[1]),
                        SKIP_UNLESS(BPF_JEQ, 1, 1), KILL, ALLOW));
    assert_true(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_socket, 3), LOAD(args[0]),
                       SKIP_UNLESS(BPF_JEQ, 2, 1), DENY, ALLOW));
    assert_false(ALLOWS(LOAD(nr), BPF_STMT(BPF_RET | BPF_A, 0)));
}

TEST(jumps_past_the_end_are_not_followed) {
    assert_false(ALLOWS(BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX), ALLOW));
    assert_false(ALLOWS(LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 255, 255), ALLOW));
}

TEST(calls_after_a_failed_write_count_too) {
    assert_false(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_shutdown, 1), KILL, ALLOW));
    assert_false(ALLOWS(LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_ftruncate, 1), KILL, ALLOW));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_may_kill_for_calls_and_architectures_that_are_not_ours),
        cmocka_unit_test(only_the_calls_that_we_can_do_without_may_fail),
        cmocka_unit_test(a_test_of_an_argument_can_go_either_way),
        cmocka_unit_test(jumps_past_the_end_are_not_followed),
        cmocka_unit_test(calls_after_a_failed_write_count_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
