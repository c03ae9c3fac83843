#include "cli/output/saving.h"

#include "base/disposition.h"
#include "base/output.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/target/process.h"
#include "cli/terminal/display.h"
#include "cli/terminal/interrupt.h"
#include "format/report.h"
#include "listing/read_listing.h"
#include "options/file_pattern.h"
#include "profile/within_calls.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool output_can_block(const char *path) {
    struct stat file;
    return (path ? stat(path, &file) : fstat(STDOUT_FILENO, &file)) == 0 && !S_ISREG(file.st_mode);
}

static void leave_out_young(struct profile *profile, uint64_t min_age) {
    const uint64_t bytes = min_age ? profile_drop_young(profile, min_age) : 0;
    char note[80];
    snprintf(note, sizeof note, "--minage leaves out %.1f MB that is younger", (double)bytes / (1 << 20));
    profile_add_note(profile, bytes ? note : "");
}

static bool save_with_source(const struct profile *profile, struct report_settings settings,
                             const struct log *log, const char *path, struct error *error) {
    struct listing listing;
    const bool listed = listing_read(&listing, profile, &settings.sources, log);
    settings.listing = &listing;
    const bool saved = (listed || fail_memory(error)) && report_save(profile, &settings, path, error);
    listing_clear(&listing);
    return saved;
}

bool save_profile(struct profile *profile, const struct options *options, const char *path, pid_t data_holder,
                  struct error *error) {
    leave_out_young(profile, options->report.min_age);
    if (report_selects_calls(&options->report))
        profile_keep_within_calls(profile, &options->report);
    if (!profile_is_sound(profile))
        return fail_memory(error);
    if (output_can_block(path))
        interrupt_release();
    struct report_settings settings = options->report;
    const bool to_terminal = !path && isatty(STDOUT_FILENO);
    settings.format = !settings.format && to_terminal ? FORMAT_REPORT : settings.format;
    if (!save_with_source(profile, settings, LOG_TO_STDERR(options->log_level), path, error)) {
        const struct error cause = *error;
        if (!data_holder)
            return false;
        return fail(error, "%s. The target still has the data: sonde dump -f FILE %d", cause.text,
                    data_holder);
    }
    /* Text has the summary at its head. With calls it is the answer, and must not scroll away. */
    const bool just_shown =
        !path && (settings.format == FORMAT_REPORT || ((!settings.format || settings.format == FORMAT_TEXT) &&
                                                       progress_is_visible() && !profile->durations.count));
    char *summary =
        options->log_level <= LOG_INFO && !just_shown ? summary_text(profile, WHOLE_SUMMARY) : NULL;
    if (summary) {
        fputs(summary, stderr);
        if (path)
            fprintf(stderr, "Wrote %s\n", path);
    }
    free(summary);
    return true;
}

bool save_reply(const char *reply, const char *path, struct error *error) {
    if (output_can_block(path))
        interrupt_release();
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    writer_printf(&output.writer, "%s%s", reply, ends_with(reply, "\n") ? "" : "\n");
    return output_commit(&output, error);
}

bool saving_prepare(const struct options *options, pid_t pid, char **path, struct error *error) {
    if (!options->file || options->action == ACTION_START || options->action == ACTION_RESUME)
        return true;
    /* Ctrl-C also ends the tee that reads our messages, and that must not cost the file. */
    set_disposition(SIGPIPE, SIG_IGN);
    *path = file_name_now(options->file, pid, error);
    return *path && output_check(*path, error);
}

static bool has_our_user_and_namespaces(pid_t pid) {
    struct process process;
    struct error ignored;
    return pid == getpid() || (process_read(&process, pid, &ignored) && process.user.uid == geteuid() &&
                               process_shares(&process, "ns/user") && process_shares(&process, "ns/mnt"));
}

static char *plain_variable(pid_t pid, const char *name) {
    char *value = proc_environment(pid, name);
    bool plain = value && *value != '.';
    for (const char *at = value; plain && *at; at++)
        plain = *at != '/' && !iscntrl((unsigned char)*at);
    if (plain)
        return value;
    free(value);
    return NULL;
}

char *file_pattern_for(const char *pattern, pid_t pid, struct error *error) {
    char *path = file_pattern_fill_variables(pattern, pid, proc_environment),
         *plain = file_pattern_fill_variables(pattern, pid, plain_variable);
    const bool allowed =
        path && plain
            ? strcmp(path, plain) == 0 || has_our_user_and_namespaces(pid) ||
                  fail(error,
                       "A variable in %s is not a plain name in process %d, which may not choose where "
                       "sonde writes",
                       pattern, pid)
            : fail_memory(error);
    free(plain);
    if (allowed)
        return path;
    free(path);
    return NULL;
}

char *file_name_for(const char *filled, pid_t pid, time_t time, unsigned long sequence, struct error *error) {
    char *path = file_pattern_expand(filled, &(struct pattern_values){pid, time, sequence});
    if (!path)
        fail_memory(error);
    return path;
}

char *file_name_now(const char *pattern, pid_t pid, struct error *error) {
    char *filled = file_pattern_for(pattern, pid, error),
         *path = filled ? file_name_for(filled, pid, time(NULL), 0, error) : NULL;
    free(filled);
    return path;
}
