#include "cli/arguments.h"

#include "base/text.h"
#include "base/writer.h"
#include "cli/vendor_events.h"
#include "options/number.h"
#include "options/table.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 60 };

static bool add_item(struct options *options, const char *name, const char *value, struct error *error) {
    char *item;
    if (asprintf(&item, "%s%s%s", name, value ? "=" : "", value ? value : "") < 0)
        return fail_memory(error);
    const bool added = options_add(options, item, error);
    free(item);
    return added;
}

/* A leading 0 does not make it octal, as it does in the agent's options. */
static bool set_duration(struct arguments *arguments, const char *value, struct error *error) {
    while (*value == '0' && isdigit((unsigned char)value[1]))
        value++;
    return span_parse("duration", value, &arguments->duration, error);
}

static bool take_flag_value(struct arguments *arguments, const char *flag, const char *value,
                            struct error *error) {
    const struct option *option = option_with_flag(flag);
    if (option == option_named("event"))
        return options_add_events(&arguments->options, value, error);
    if (option)
        return add_item(&arguments->options, option->name, value, error);
    if (strcmp(flag, "-d") == 0)
        return set_duration(arguments, value, error);
    if (strcmp(flag, "-o") == 0)
        return options_add_formats(&arguments->options, value, error);
    *(strcmp(flag, "--uid") == 0      ? &arguments->user
      : strcmp(flag, "--cgroup") == 0 ? &arguments->cgroup
                                      : &arguments->library) = value;
    return true;
}

static bool take_flag(struct arguments *arguments, const char *flag, char *const **rest,
                      struct error *error) {
    const struct option *option = option_with_flag(flag);
    if (strcmp(flag, "--system") == 0)
        return arguments->whole_system = true;
    if (strcmp(flag, "--children") == 0)
        return arguments->with_children = true;
    if (strcmp(flag, "--debuginfod") == 0)
        return arguments->with_downloads = true;
    if (!option && !list_has_word("-d -o --libpath --uid --cgroup", flag))
        return fail(error, "Unrecognized option: %s", flag);
    if (option && !option->value)
        return add_item(&arguments->options, option->name, NULL, error);
    const char *value = *(*rest)++;
    return value && *value ? take_flag_value(arguments, flag, value, error)
                           : fail(error, "%s needs a value", flag);
}

static bool take_word(struct arguments *arguments, const char *word, bool is_last, struct error *error) {
    const struct option *option = strchr(word, '=') ? NULL : option_named(word);
    if (option && option->group == GROUP_ACTION && strcmp(option->name, word) == 0)
        return options_add(&arguments->options, word, error);
    if (list_has_word("load jcmd threaddump dumpheap inspectheap", word)) {
        arguments->task = TASK_JVM_COMMAND;
        arguments->jvm_command = word;
        return true;
    }
    const bool may_be_name = !arguments->targets.count && (is_last || arguments->jvm_command);
    const bool is_target = isdigit((unsigned char)*word) || strcmp(word, "jps") == 0 || may_be_name;
    if (!is_target)
        return fail(error, "Unrecognized option: %s", word);
    return ARRAY_PUSH(&arguments->targets, word) || fail_memory(error);
}

/* A detached run writes its file from the target's own directory. A percent sign in the name of our directory
 * must not be expanded as a pattern. */
static bool anchor_file(struct options *options, struct error *error) {
    if (!options->file || options->file[0] == '/' || starts_with(options->file, "%{"))
        return true;
    char *folder = getcwd(NULL, 0);
    if (!folder)
        return fail_errno(error, "Cannot find the current folder");
    struct writer text = {0}, *const out = &text;
    for (const char *at = folder; *at; at++)
        writer_printf(out, *at == '%' ? "%%%c" : "%c", *at);
    writer_printf(out, "/%s", options->file);
    char *path = writer_take_text(out);
    const bool anchored = path ? add_item(options, "file", path, error) : fail_memory(error);
    free(path);
    free(folder);
    return anchored;
}

static uint64_t time_until(struct when when) {
    if (when.of_day)
        return schedule_new(when, (struct when){0}).end - clock_now();
    return when_is_set(when) ? when_span(when) : UNTIL_THE_END;
}

static bool finish(struct arguments *arguments, struct error *error) {
    struct options *options = &arguments->options;
    const bool collects = options->action == ACTION_NONE || options->action == ACTION_COLLECT;
    const bool keeps_for_later = (options->sampling.window || options->dump_when.any) && !options->action &&
                                 !arguments->command && arguments->duration == UNTIL_THE_END;
    const bool detaches = when_is_set(options->timeout) || when_is_set(options->loop) || keeps_for_later;
    const bool loops = collects && when_is_set(options->loop) && !arguments->command;
    arguments->loops_in_cli |= loops && arguments_select_several(arguments);
    arguments->may_loop_in_cli = loops && !arguments->loops_in_cli;
    if (collects && !options_add(options, detaches && !arguments->loops_in_cli ? "start" : "collect", error))
        return false;
    if (arguments->loops_in_cli && time_until(options->timeout) < arguments->duration)
        arguments->duration = time_until(options->timeout);
    const bool target_writes = options->action == ACTION_START || options->action == ACTION_RESUME;
    options->find_vendor_event = vendor_event_find;
    return (!target_writes || anchor_file(options, error)) && options_finish(options, error) &&
           options_pass_on_codes(options, error);
}

static bool check_targets(struct arguments *arguments, struct error *error) {
    const struct options *options = &arguments->options;
    const bool has_target = arguments->targets.count || arguments_select(arguments);
    const bool collects = !arguments->jvm_command && options->action == ACTION_COLLECT;
    if (arguments->command && !*arguments->command)
        return fail(error, "No command follows --");
    if (arguments->command && has_target)
        return fail(error, "Give either a process or a command to launch, not both");
    if (arguments->command && !collects)
        return fail(error, "A launched command can only be collected, for -d seconds: no other action "
                           "applies, nor --timeout or --loop");
    if (!arguments->command && arguments_select_several(arguments) && !collects)
        return fail(error, "Several processes can only be collected, for -d seconds or in a --loop: no other "
                           "action applies");
    if (!arguments->command && !options->push.url && !arguments->loops_in_cli &&
        arguments->duration == UNTIL_THE_END)
        arguments->duration = DEFAULT_SECONDS * SECOND;
    return has_target || arguments->command ||
           fail(error, "No target: give a pid, jps, an application's name, or -- and a command; see --help");
}

void arguments_clear(struct arguments *arguments) {
    options_clear(&arguments->options);
    free(arguments->targets.items);
}

static bool parse(struct arguments *arguments, int argc, char *const argv[], bool loops_in_cli,
                  struct error *error) {
    *arguments = (struct arguments){
        .duration = UNTIL_THE_END, .loops_in_cli = loops_in_cli, .argc = argc, .argv = argv};
    options_init(&arguments->options);
    char *const *rest = argv + 1;
    while (rest < argv + argc && *rest && !(arguments->jvm_command && arguments->targets.count)) {
        const char *word = *rest++;
        if (list_has_word("-h --help -v --version", word)) {
            arguments->task = list_has_word("-h --help", word) ? TASK_HELP : TASK_VERSION;
            return true;
        }
        if (strcmp(word, "--") == 0) {
            arguments->task = TASK_LAUNCH;
            arguments->command = rest;
            break;
        }
        if (!(*word == '-' ? take_flag(arguments, word, &rest, error)
                           : take_word(arguments, word, !*rest, error)))
            return false;
    }
    arguments->jvm_arguments = rest;
    return (arguments->jvm_command || finish(arguments, error)) && check_targets(arguments, error);
}

bool arguments_parse(struct arguments *arguments, int argc, char *const argv[], struct error *error) {
    return parse(arguments, argc, argv, false, error);
}

/* Many defaults depend on the action, so the whole command line is parsed again. */
bool arguments_loop_in_cli(struct arguments *arguments, struct error *error) {
    arguments_clear(arguments);
    return parse(arguments, arguments->argc, arguments->argv, true, error);
}
