#include "cli/launch/reports.h"

#include "base/channel.h"
#include "base/proc.h"
#include "base/text.h"
#include "cli/launch/child.h"
#include "cli/target/process.h"
#include "format/wire.h"

#include <stdlib.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 3, MAX_HELLO_BYTES = 64, MAX_REPORTS_AT_ONCE = 64 };

bool reports_open(struct reports *reports, uint64_t window, struct error *error) {
    *reports = (struct reports){.window = window};
    if (!secret_new(&reports->name, error) || !secret_new(&reports->password, error))
        return false;
    struct sockaddr_un address;
    const socklen_t address_size = channel_address(reports->name.text, &address);
    reports->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(reports->listener, (struct sockaddr *)&address, address_size) == 0 &&
        listen(reports->listener, SOMAXCONN) == 0)
        return true;
    fail_errno(error, "Cannot open a socket for the agent");
    close(reports->listener);
    return false;
}

static void merge_report(struct reports *reports, uint32_t index, struct merged_profile *merged) {
    struct report *report = &reports->open.items[index];
    struct profile *pieces = partial_profile_take(&report->pieces, reports->window);
    if (merged && !report->whole && pieces && pieces->samples.count && process_has_ended(report->origin.pid))
        merged_profile_note(merged, "%s pid=%d was killed, or crashed. Up to its last 1 s is missing",
                            report->origin.name, report->origin.pid);
    struct profile *best = report->whole ? report->whole : pieces;
    profile_free(report->whole ? pieces : NULL);
    if (best && merged)
        merged_profile_add_unnamed(merged, best, &report->origin,
                                   &(struct lines_origin){report->origin.pid, -1, NULL});
    else
        profile_free(best);
    *report = reports->open.items[--reports->open.count];
}

void reports_close(struct reports *reports) {
    close(reports->listener);
    while (reports->open.count)
        merge_report(reports, 0, NULL);
    free(reports->open.items);
}

/* A process has one run at a time, and a new one after exec. */
static struct report *report_of(struct reports *reports, const struct origin *origin, uint64_t run,
                                struct merged_profile *merged) {
    for (uint32_t i = 0; i < reports->open.count; i++) {
        struct report *report = &reports->open.items[i];
        if (report->origin.pid == origin->pid && report->run == run)
            return report;
        if (report->origin.pid == origin->pid)
            merge_report(reports, i, merged);
    }
    const bool added = ARRAY_PUSH(&reports->open, (struct report){.origin = *origin, .run = run});
    merged->out_of_memory |= !added;
    return added ? &reports->open.items[reports->open.count - 1] : NULL;
}

static void take_message(struct report *report, const struct message *message,
                         struct merged_profile *merged) {
    struct error error;
    profile_free(report->whole);
    report->whole = NULL;
    if (message->type == MESSAGE_PERIOD)
        report->ends_period = true;
    else if (message->type == MESSAGE_SLICE)
        partial_profile_begin_slice(&report->pieces);
    else if (message->type == MESSAGE_PIECE)
        partial_profile_add(&report->pieces, message->body, message->size);
    else if (!(report->whole = wire_read(message->body, message->size, &error)))
        merged_profile_note(merged, "%s", error.text);
}

static void serve_outside_request(int channel, pid_t sender, const struct message *message,
                                  struct merged_profile *merged, struct outside_sampler *sampler) {
    struct outside_request request;
    if (message->size != sizeof request)
        return;
    memcpy(&request, message->body, sizeof request);
    const pid_t pid = request.child ? request.child : sender;
    if (request.child && proc_parent(pid) != sender) /* as with an id from another PID namespace */
        return;
    struct error error;
    const bool added = sampler->add(sampler, pid, request.from_exec != 0, merged, &error);
    if (!added && *request.reason)
        merged_profile_note(merged, "Left out: %s, %.*s. %s", origin_of(pid).name, (int)sizeof request.reason,
                            request.reason, error.text);
    channel_send(channel, added ? MESSAGE_REPLY : MESSAGE_ERROR, NULL, 0);
}

/* The agent waits for our greeting, so its process is still there to be looked at. */
static void serve(struct reports *reports, int channel, struct merged_profile *merged,
                  struct outside_sampler *sampler_or_null) {
    const pid_t pid = socket_peer(channel);
    if (!is_our_descendant(pid))
        return;
    const struct origin origin = origin_of(pid);
    struct message hello = {0}, message = {0};
    if (channel_set_timeout(channel, TIMEOUT_SECONDS) &&
        channel_send_text(channel, MESSAGE_HELLO, reports->password.text) &&
        channel_receive(channel, MAX_HELLO_BYTES, &hello) && channel_receive(channel, UINT32_MAX, &message)) {
        struct report *report = NULL;
        if (!starts_with(hello.body, CHANNEL_PROTOCOL " "))
            merged_profile_note(merged, "The agent is of another version of sonde");
        else if (message.type == MESSAGE_ERROR)
            merged_profile_note(merged, "%s", message.body);
        else if (message.type == MESSAGE_OUTSIDE_REQUEST && sampler_or_null)
            serve_outside_request(channel, pid, &message, merged, sampler_or_null);
        else if (message.type != MESSAGE_OUTSIDE_REQUEST)
            report = report_of(reports, &origin, strtoull(hello.body + strlen(CHANNEL_PROTOCOL), NULL, 10),
                               merged);
        if (report) {
            report->origin = origin;
            take_message(report, &message, merged);
            if (report->whole && report->ends_period)
                merge_report(reports, (uint32_t)(report - reports->open.items), merged);
        }
    }
    free(hello.body);
    free(message.body);
}

void reports_receive(struct reports *reports, struct merged_profile *merged,
                     struct outside_sampler *sampler_or_null) {
    for (int channel, served = 0; served < MAX_REPORTS_AT_ONCE &&
                                  (channel = accept4(reports->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         served++) {
        serve(reports, channel, merged, sampler_or_null);
        close(channel);
    }
}

void reports_merge(struct reports *reports, struct merged_profile *merged, bool all) {
    for (uint32_t i = reports->open.count; i-- > 0;)
        if (all || process_has_ended(reports->open.items[i].origin.pid))
            merge_report(reports, i, merged);
}

bool reports_are_pending(const struct reports *reports) {
    for (uint32_t i = 0; i < reports->open.count; i++)
        if (!reports->open.items[i].whole && !process_has_ended(reports->open.items[i].origin.pid))
            return true;
    return false;
}
