#include "cli/attach/agent_client.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/proc.h"
#include "cli/naming/naming.h"
#include "cli/terminal/display.h"
#include "cli/terminal/interrupt.h"
#include "format/wire.h"
#include "resolve/raw_names.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool take_message(struct agent_client *client, const struct message *message, struct error *error) {
    if (message->type == MESSAGE_PROFILE) {
        partial_profile_clear(&client->partial);
        profile_free(client->profile);
        client->profile = wire_read(message->body, message->size, error);
        return client->profile != NULL;
    }
    if (message->type == MESSAGE_PIECE) {
        partial_profile_add(&client->partial, message->body, message->size);
        client->piece_asked_at = client->asked_at;
        return true;
    }
    if (message->type == MESSAGE_SLICE) {
        partial_profile_begin_slice(&client->partial);
        return true;
    }
    if (message->type == MESSAGE_PERIOD)
        return client->ends_period = client->has_periods = true;
    client->awaits_progress &= message->type != MESSAGE_PROGRESS;
    if (message->type == MESSAGE_EXITING) {
        client->target_state = TARGET_STATE_EXITS;
        return true;
    }
    char *text = printable(message->body, message->size);
    if (!text)
        return fail_memory(error);
    if (message->type == MESSAGE_REPLY && !client->reply) {
        client->reply = text;
        return true;
    }
    if (message->type == MESSAGE_LOG)
        fputs(text, stderr);
    else if (message->type == MESSAGE_PROGRESS)
        client->samples = strtoull(text, NULL, 10);
    else
        fail(error, "%s", text);
    free(text);
    return message->type == MESSAGE_LOG || message->type == MESSAGE_PROGRESS;
}

static bool explain_lost_channel(const struct agent_client *client, struct error *error) {
    const pid_t pid = client->connection.process.pid;
    if (client->target_state == TARGET_STATE_EXITS)
        return fail(error, "Process exited, and could not wait for sonde to take its profile");
    if (!client->reply)
        return fail(error, "Process exited, or gave up waiting for sonde, before it could send an answer");
    return fail(error, "Process %d exited before it could send its profile: it was killed, or it crashed",
                pid);
}

/* The channel closes a moment before the process is seen to have ended. If it is still alive, it still has
 * the data. */
static bool fall_back_on_pieces(struct agent_client *client) {
    /* The agent holds samples back for up to half a second. */
    const uint64_t limit = clock_now() + SECOND / 2, missing = limit - client->piece_asked_at;
    while (!partial_profile_is_empty(&client->partial) &&
           !process_has_ended(client->connection.process.pid) && clock_now() < limit)
        clock_sleep(5 * MILLISECOND);
    client->profile = partial_profile_take(&client->partial, client->window);
    if (!client->profile && client->has_periods)
        client->profile = profile_new();
    if (!client->profile)
        return false;
    client->ends_period = false;
    if (client->target_state != TARGET_STATE_EXITS)
        client->target_state =
            process_has_ended(client->connection.process.pid) ? TARGET_STATE_DIED : TARGET_STATE_CUT_OFF;
    char note[160];
    snprintf(note, sizeof note, "%s. Up to the last %" PRIu64 " s is missing, and any live objects",
             client->target_state == TARGET_STATE_DIED    ? "The process was killed, or crashed"
             : client->target_state == TARGET_STATE_EXITS ? "The process exited, and could not wait for sonde"
                                                          : "The connection to the process broke",
             missing / SECOND + 1);
    profile_add_note(client->profile, note);
    return true;
}

static bool receive(struct agent_client *client, struct error *error) {
    struct message message;
    if (!bounded_receive(&client->connection.limits, client->connection.channel, &message, error))
        return fall_back_on_pieces(client) ||
               (error->code == ERROR_PEER_GONE && explain_lost_channel(client, error));
    const bool taken = take_message(client, &message, error);
    free(message.body);
    return taken;
}

bool agent_client_receive(struct agent_client *client, struct error *error) {
    if (!receive(client, error))
        return false;
    if (client->profile && client->hides_kernel)
        kernel_names_add(client->profile, &(struct symbol_cache){.sought_kernel = true});
    const struct lines_origin origin = {client->connection.process.pid, client->root, NULL};
    return !client->profile || naming_finish(client->profile, client->wants_lines, &origin) ||
           fail_memory(error);
}

bool agent_client_await(struct agent_client *client, struct error *error) {
    if (!client->deadline)
        client->deadline = clock_now() + RECEIVE_TIMEOUT_SECONDS * SECOND;
    if (wait_for(client->connection.channel, -1, client->deadline) == WOKEN_BY_INTERRUPT)
        return fail(error, "Interrupted while waiting for the target; 'dump' can still fetch its data");
    if (clock_now() >= client->deadline)
        return fall_back_on_pieces(client) || fail(error, "Process %d has not answered in %d seconds",
                                                   client->connection.process.pid, RECEIVE_TIMEOUT_SECONDS);
    return agent_client_receive(client, error);
}

void agent_client_ask_for_progress(struct agent_client *client) {
    if (client->awaits_progress)
        return;
    client->asked_at = clock_now();
    client->awaits_progress = channel_send(client->connection.channel, MESSAGE_PROGRESS, NULL, 0);
}

static bool may_watch_kernel(const struct process *process) {
    char *paranoia = read_whole_file("/proc/sys/kernel/perf_event_paranoid", NULL);
    const bool anyone_may = paranoia && strtol(paranoia, NULL, 10) <= 1;
    free(paranoia);
    return anyone_may ||
           (process->capabilities & (UINT64_C(1) << CAP_SYS_ADMIN | UINT64_C(1) << CAP_PERFMON) &&
            process_shares(process, "ns/user"));
}

bool agent_client_open(struct agent_client *client, pid_t pid, const char *library,
                       const struct options *options, struct error *error) {
    *client =
        (struct agent_client){.wants_lines = options->report.style.lines, .window = options->sampling.window};
    if (!agent_connect(&client->connection, pid, library, options, error))
        return false;
    client->root = process_open_root(&client->connection.process);
    client->hides_kernel = !may_watch_kernel(&client->connection.process);
    while (!client->reply) {
        if (!agent_client_await(client, error)) {
            agent_client_close(client);
            return false;
        }
    }
    client->deadline = 0;
    return true;
}

void agent_client_close(struct agent_client *client) {
    agent_disconnect(&client->connection);
    close(client->root);
    profile_free(client->profile);
    partial_profile_clear(&client->partial);
    free(client->reply);
}
