#include "sigsafe/chain.h"
#include "unit/unit.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct chain chain;
static volatile sig_atomic_t our_calls, other_calls;

static void ours(int signal, siginfo_t *info, void *context) {
    our_calls++;
    chain_forward(&chain, signal, info, context);
}

static void other(int signal) {
    (void)signal;
    other_calls++;
}

static const struct sigaction our_action = {.sa_sigaction = ours};

static void install_over(int signal, void (*earlier)(int), unsigned flags) {
    chain = (struct chain){0};
    our_calls = other_calls = 0;
    sigaction(signal, &(struct sigaction){.sa_handler = earlier, .sa_flags = (int)flags}, NULL);
    assert_true(chain_install(&chain, signal, &our_action));
}

TEST(both_handlers_run_once_however_often_ours_is_installed) {
    install_over(SIGUSR1, other, 0);
    assert_true(chain_install(&chain, SIGUSR1, &our_action));
    raise(SIGUSR1);
    chain_remove(&chain, SIGUSR1);
    raise(SIGUSR1);
    assert_int_equal(our_calls, 1);
    assert_int_equal(other_calls, 2);
}

TEST(a_later_handler_is_left_in_front) {
    install_over(SIGUSR1, SIG_IGN, 0);
    signal(SIGUSR1, other);
    chain_remove(&chain, SIGUSR1);
    assert_true(chain_install(&chain, SIGUSR1, &our_action));
    assert_ptr_equal(signal(SIGUSR1, SIG_DFL), other);
}

TEST(a_second_removal_does_not_revive_a_handler) {
    install_over(SIGUSR1, other, 0);
    chain_remove(&chain, SIGUSR1);
    signal(SIGUSR1, SIG_DFL);
    chain_remove(&chain, SIGUSR1);
    assert_ptr_equal(signal(SIGUSR1, SIG_DFL), SIG_DFL);
}

/* The signal that ends a child which raises this one twice, or 0. */
static int death_by_raising(int signal, void (*earlier)(int), unsigned flags) {
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        install_over(signal, earlier, flags);
        raise(signal);
        raise(signal);
        _exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST(with_no_earlier_handler_only_a_fault_is_fatal) {
    assert_int_equal(death_by_raising(SIGSEGV, SIG_DFL, 0), SIGSEGV);
    assert_int_equal(death_by_raising(SIGBUS, SIG_DFL, 0), SIGBUS);
    assert_int_equal(death_by_raising(SIGILL, SIG_DFL, 0), SIGILL);
    assert_int_equal(death_by_raising(SIGPROF, SIG_DFL, 0), 0);
    assert_int_equal(death_by_raising(SIGTRAP, SIG_DFL, 0),
                     SIGTRAP); /* a breakpoint, as programs write one */
}

TEST(a_one_shot_crash_handler_still_lets_the_process_die) {
    assert_int_equal(death_by_raising(SIGSEGV, other, SA_RESETHAND), SIGSEGV);
    assert_int_equal(death_by_raising(SIGPROF, other, SA_RESETHAND), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_handlers_run_once_however_often_ours_is_installed),
        cmocka_unit_test(a_later_handler_is_left_in_front),
        cmocka_unit_test(a_second_removal_does_not_revive_a_handler),
        cmocka_unit_test(with_no_earlier_handler_only_a_fault_is_fatal),
        cmocka_unit_test(a_one_shot_crash_handler_still_lets_the_process_die),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
