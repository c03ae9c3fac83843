#include "cli/actions.h"
#include "cli/busy_children.h"
#include "cli/collect/collection.h"
#include "cli/intake.h"
#include "cli/output/saving.h"
#include "options/file_pattern.h"
#include "profile/no_samples.h"
#include "resolve/process_facts.h"

#include <stdio.h>
#include <stdlib.h>

struct collecting {
    const struct options *options;
    pid_t first_pid;
    struct collection collection;
    struct intake intake;
    struct busy_children children;
    struct process_facts named; /* empty unless the user has named one process */

    /* Of a loop */
    char *pattern; /* owned */
    unsigned long files, files_lost;
    struct loop_name last_name;
};

static void each_round(void *context) {
    struct collecting *collecting = context;
    intake_go_on(&collecting->intake);
    busy_children_read(&collecting->children);
}

static void suggest_children(void *context) {
    struct collecting *collecting = context;
    if (busy_children_found(&collecting->children))
        merged_profile_note(
            &collecting->collection.merged,
            "Children that were there before the run did more work than their parent, and were not "
            "sampled. Add --children");
}

/* As in the agent, a JFR file is named by its start, and any other by its end. */
static char *name_period(struct collecting *collecting, const struct profile *profile, struct error *error) {
    const struct options *options = collecting->options;
    struct loop_name *last = &collecting->last_name;
    const time_t start = (time_t)(profile->times.start / SECOND);
    if (options->report.format == FORMAT_JFR)
        last->time = start > last->time ? start : last->time + 1;
    return file_name_for(collecting->pattern, collecting->first_pid,
                         options->report.format == FORMAT_JFR ? last->time
                                                              : file_pattern_time(last, collecting->files),
                         collecting->files, error);
}

static bool save_file_of_loop(struct collecting *collecting, struct profile *profile, struct error *error) {
    profile_explain_no_samples(profile, &collecting->options->sampling);
    name_whole_command(profile, collecting->named.command);
    char *path = name_period(collecting, profile, error);
    const bool saved = path && save_profile(profile, collecting->options, path, 0, error);
    free(path);
    return saved;
}

/* A period in which there was no process has no event, and gets no file. The loop goes on if the disk is
 * full. */
static void save_period(struct profile *profile_or_null, void *context) {
    struct collecting *collecting = context;
    struct profile *profile = profile_or_null;
    const bool is_due = !profile || profile->events.count;
    struct error error;
    if (is_due && !(profile ? save_file_of_loop(collecting, profile, &error) : fail_memory(&error))) {
        fprintf(stderr, "%s\n", error.text);
        collecting->files_lost++;
    }
    collecting->files += is_due;
    profile_free(profile);
}

static bool begin(struct collecting *collecting, const pid_list *pids, struct error *error) {
    const struct arguments *arguments = collecting->intake.selector->arguments;
    if (when_is_set(arguments->options.loop) &&
        !(collecting->pattern = file_pattern_for(arguments->options.file, collecting->first_pid, error)))
        return false;
    if (!intake_begin(&collecting->intake, pids, error))
        return false;
    if (!arguments_select(arguments) && !arguments->with_children && intake_outside(&collecting->intake))
        busy_children_watch(&collecting->children, pids);
    if (when_is_set(arguments->options.loop) && arguments->duration == UNTIL_THE_END)
        fputs("Profiling in a loop. Ctrl-C ends it\n", stderr);
    return true;
}

bool collect_run(struct selector *selector, const pid_list *pids, struct error *error) {
    const struct arguments *arguments = selector->arguments;
    const struct options *options = &arguments->options;
    const bool several = arguments_select_several(arguments);
    struct collecting collecting = {
        options, pids->items[0],
        .collection = {.merged = {.by_process = several,
                                  .by_cgroup = several,
                                  .with_lines = options->report.style.lines,
                                  .sole = origin_of(pids->items[0])},
                       .hooks = {each_round, suggest_children, save_period, &collecting},
                       .duration = arguments->duration,
                       .awaits_processes = arguments_select(arguments)},
        .intake = {selector, &collecting.collection}};
    if (selector->named.count == 1)
        process_facts_read(&collecting.named, selector->named.items[0]);
    struct collection *collection = &collecting.collection;
    char *path = NULL;
    struct profile *profile = NULL;
    bool done = collection_prepare(collection, options, error) &&
                saving_prepare(options, pids->items[0], &path, error) && begin(&collecting, pids, error) &&
                collection_run(collection, &profile, error);
    collection_clear(collection);
    intake_clear(&collecting.intake);
    busy_children_clear(&collecting.children);
    if (profile) {
        profile_explain_no_samples(profile, &options->sampling);
        name_whole_command(profile, collecting.named.command);
        done = save_profile(profile, options, path, collection->data_holder, error);
    }
    profile_free(profile);
    free(path);
    free(collecting.pattern);
    return done && (!collecting.files_lost || fail(error, "%lu of the loop's %lu files could not be written",
                                                   collecting.files_lost, collecting.files));
}
