#include "cli/collect.h"
#include "cli/command.h"
#include "cli/find.h"
#include "cli/interrupt.h"
#include "cli/jvm_command.h"
#include "cli/usage.h"

#include <stdlib.h>

static bool carry_out(const struct arguments *arguments, const char *program, struct error *error) {
    if (arguments->task == TASK_HELP || arguments->task == TASK_VERSION) {
        if (arguments->task == TASK_HELP)
            write_usage(stdout);
        else
            write_version(program, stdout);
        return true;
    }
    options_warn(&arguments->options, &(struct log){stderr, arguments->options.log_level});
    pid_t pid;
    if (!find_target(arguments->target, &pid, error))
        return false;
    interrupt_catch();
    if (arguments->task == TASK_JVM_COMMAND)
        return jvm_command_run(pid, arguments->jvm_command, arguments->jvm_arguments, error);
    if (arguments->options.action == ACTION_COLLECT)
        return collect_run(arguments, &(pid_list){&pid, 1, 1}, error);
    return command_run(arguments, pid, error);
}

int main(int argc, char *argv[]) {
    if (argc <= 1) {
        write_usage(stderr);
        return EXIT_FAILURE;
    }
    struct arguments arguments;
    struct error error;
    const bool done =
        arguments_parse(&arguments, argc, argv, &error) && carry_out(&arguments, argv[0], &error);
    if (!done)
        fprintf(stderr, "%s\n", error.text);
    options_clear(&arguments.options);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
