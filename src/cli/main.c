#include "cli/actions.h"
#include "cli/arguments.h"
#include "cli/launch/child.h"
#include "cli/naming/debug_files.h"
#include "cli/select.h"
#include "cli/target/readiness.h"
#include "cli/terminal/interrupt.h"
#include "cli/usage.h"

#include <stdlib.h>

static bool act_on(struct selector *selector, const pid_list *pids, struct error *error) {
    const struct arguments *arguments = selector->arguments;
    interrupt_catch();
    if (arguments->task == TASK_JVM_COMMAND)
        return jvm_command_run(pids->items[0], arguments->jvm_command, arguments->jvm_arguments, error);
    if (arguments->options.action == ACTION_LIST && readiness_is_native(pids->items[0]))
        return native_list(&arguments->options, pids->items[0], error);
    return arguments->options.action == ACTION_COLLECT ? collect_run(selector, pids, error)
                                                       : command_run(arguments, pids->items[0], error);
}

/* A process without an agent cannot keep a loop going by itself. */
static bool choose_who_loops(struct arguments *arguments, pid_t pid, struct error *error) {
    return !arguments->may_loop_in_cli || !readiness_is_native(pid) ||
           arguments_loop_in_cli(arguments, error);
}

static bool carry_out(struct arguments *arguments, const char *program, int *child_status,
                      struct error *error) {
    if (arguments->task == TASK_HELP || arguments->task == TASK_VERSION) {
        if (arguments->task == TASK_HELP)
            write_usage(stdout);
        else
            write_version(program, stdout);
        return (fflush(stdout) == 0 && !ferror(stdout)) || fail_errno(error, "Cannot write standard output");
    }
    options_warn(&arguments->options, LOG_TO_STDERR(arguments->options.log_level));
    if (arguments->with_downloads && !debug_files_allow_downloads(interrupt_is_waiting, error))
        return false;
    debug_files_use_cache();
    if (arguments->task == TASK_LAUNCH)
        return launch_run(arguments, child_status, error);
    pid_list pids = {0};
    struct selector selector;
    const bool done = select_processes(&selector, arguments, &pids, error) &&
                      choose_who_loops(arguments, pids.items[0], error) && act_on(&selector, &pids, error);
    selector_clear(&selector);
    free(pids.items);
    return done;
}

int main(int argc, char *argv[]) {
    if (argc <= 1) {
        write_usage(stderr);
        return EXIT_FAILURE;
    }
    struct arguments arguments;
    struct error error;
    int child_status = 0;
    const bool done = arguments_parse(&arguments, argc, argv, &error) &&
                      carry_out(&arguments, argv[0], &child_status, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.text);
    arguments_clear(&arguments);
    if (child_status)
        child_exit_with_status(child_status);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
