#include "base/channel.h"
#include "base/clock.h"
#include "base/executable.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/writer.h"
#include "cli/actions.h"
#include "cli/collect/collection.h"
#include "cli/launch/launched.h"
#include "cli/output/saving.h"
#include "cli/target/library.h"
#include "cli/terminal/interrupt.h"
#include "options/table.h"
#include "profile/no_samples.h"
#include "source/events/places.h"
#include "source/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

struct launch {
    const struct arguments *arguments;
    char library[PATH_MAX];
    bool is_static;
    struct reports reports;
    struct group_listener listener;
    struct child child;
    struct collection collection;
};

/* The command should not run for an hour only to find that its events could not be sampled. */
static bool check_sampling(const struct launch *launch, struct error *error) {
    static const struct java no_jvm;
    struct sampling_settings settings = launch->arguments->options.sampling;
    sampling_leave_out_jvm(&settings);
    places_stand_in(&settings.perf);
    struct source_info infos[SOURCE_KINDS];
    if (launch->is_static)
        return true;
    if (strchr(launch->library, ':'))
        return fail(error,
                    "The loader cannot preload %s, which has a colon in its path. Copy it elsewhere, and "
                    "name it with --libpath",
                    launch->library);
    return sources_check(&no_jvm, &settings, infos, error);
}

static void append_to_variable(const char *name, const char *addition, int size) {
    const char *before = getenv(name);
    char *value;
    if (asprintf(&value, "%s%s%.*s", before ? before : "", before && *before ? ":" : "", size, addition) >=
        0) {
        setenv(name, value, true);
        free(value);
    }
}

/* The CLI writes the file and the messages. The agents only need to know how much detail the format keeps. */
static void write_command(const struct launch *launch, struct writer *out) {
    const struct options *options = &launch->arguments->options;
    const uint64_t now = clock_now(), duration = launch->arguments->duration;
    writer_printf(out, "%s" LAUNCH_SEPARATOR "%s" LAUNCH_SEPARATOR "%" PRIu64 LAUNCH_SEPARATOR "%" PRIu64,
                  launch->reports.name.text, launch->reports.password.text, now,
                  duration == UNTIL_THE_END ? UINT64_MAX : now + duration);
    for (uint32_t i = 0; i < options->items.count; i++) {
        const struct option *option = option_named(options->items.items[i]);
        if (option &&
            (option->group == GROUP_SAMPLING || option->group == GROUP_FORMAT ||
             list_has_word("file lines push period jfropts latency tag group labels include exclude method",
                           option->name)))
            writer_printf(out, LAUNCH_SEPARATOR "%s", options->items.items[i]);
    }
    writer_add_text(out, LAUNCH_SEPARATOR "start");
}

/* Runs in the child. The loader also splits LD_PRELOAD at spaces, so a folder with a space goes in the
 * library search path instead. */
static void prepare_environment(const void *context) {
    const struct launch *launch = context;
    const char *path = launch->library, *name = file_name_of(path);
    if (strchr(path, ' '))
        append_to_variable("LD_LIBRARY_PATH", path, (int)(name - path));
    append_to_variable("LD_PRELOAD", strchr(path, ' ') ? name : path, PATH_MAX);
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0", PATH_MAX); /* or it refuses to run */
    unsetenv("SONDE_COMMAND");
    unsetenv("ASPROF_COMMAND");
    struct writer text = {0}, *const out = &text;
    write_command(launch, out);
    char *command = writer_take_text(out);
    if (command)
        setenv(LAUNCH_VARIABLE, command, true);
    free(command);
}

/* Counts the CPU time of all descendants, so that the summary can say how much was missed in processes that
 * were too short or out of reach. */
static void count_all_cpu_time(struct profile *profile) {
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    const uint64_t cpu = (uint64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * SECOND +
                         (uint64_t)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * MICROSECOND;
    profile->times.cpu = cpu > profile->times.cpu ? cpu : profile->times.cpu;
}

static void explain_gaps(struct profile *profile, const struct sampling_settings *settings) {
    bool met_jvm = false;
    for (uint32_t i = 0; i < profile->events.count; i++)
        met_jvm |= profile->events.items[i].engine && event_types[profile_event_id(profile, i)].needs_jvm;
    struct sampling_settings sampled = *settings;
    if (!met_jvm)
        sampling_leave_out_jvm(&sampled);
    if (!met_jvm && sampling_needs_jvm(settings) && !settings->everything)
        profile_add_note(profile, JVM_WAS_NOT_MET);
    profile_explain_no_samples(profile, &sampled);
}

static void name_command(struct profile *profile, char *const *words) {
    struct bytes joined = {0};
    for (; *words; words++)
        bytes_add(&joined, *words, strlen(*words) + 1);
    char command[COMMAND_BYTES] = "";
    if (!joined.out_of_memory)
        command_without_secrets((const char *)joined.data, joined.size, command);
    name_whole_command(profile, command);
    free(joined.data);
}

static bool follow(struct launch *launch, struct profile **profile, struct error *error) {
    const struct arguments *arguments = launch->arguments;
    struct collection *collection = &launch->collection;
    const struct launched_plan plan = {&launch->child, &launch->reports, &arguments->options.sampling,
                                       file_name_of(launch->library), launch->is_static};
    const bool done = collection_add(collection, launched_start(&plan, error), error) &&
                      child_release(&launch->child, *arguments->command, error) &&
                      collection_run(collection, profile, error);
    if (*profile && launch->child.has_ended && !arguments->options.sampling.window)
        count_all_cpu_time(*profile);
    if (*profile) {
        explain_gaps(*profile, &arguments->options.sampling);
        name_command(*profile, arguments->command);
    }
    return done;
}

static bool run_and_save(struct launch *launch, struct error *error) {
    const struct arguments *arguments = launch->arguments;
    if (!reports_open(&launch->reports, arguments->options.sampling.window, error))
        return false;
    if (!collection_prepare(&launch->collection, &arguments->options, error) ||
        !child_fork(&launch->child, &launch->listener, arguments->command, prepare_environment, launch,
                    error)) {
        collection_clear(&launch->collection);
        reports_close(&launch->reports);
        return false;
    }
    struct profile *profile = NULL;
    char *path = NULL;
    bool done = saving_prepare(&arguments->options, launch->child.pid, &path, error) &&
                follow(launch, &profile, error);
    collection_clear(&launch->collection);
    reports_close(&launch->reports);
    if (launch->child.has_ended)
        interrupt_catch_from_now();
    if (profile)
        done = save_profile(profile, &arguments->options, path, 0, error);
    profile_free(profile);
    free(path);
    child_await(&launch->child);
    return done;
}

bool launch_run(const struct arguments *arguments, int *status, struct error *error) {
    struct launch launch = {
        .arguments = arguments,
        .collection = {.merged = {.by_process = true, .with_lines = arguments->options.report.style.lines},
                       .duration = arguments->duration,
                       .is_silent = true}};
    char program[PATH_MAX];
    executable_find(*arguments->command, program);
    launch.is_static = executable_linkage(program) == LINKAGE_STATIC;
    if (!library_for_program(arguments->library, program, launch.library, error) ||
        !check_sampling(&launch, error) || !group_listener_start(&launch.listener, error))
        return false;
    const bool done = run_and_save(&launch, error);
    group_listener_end(&launch.listener);
    *status = launch.child.status;
    return done;
}
