#include "cli/attach/agent_connection.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/proc.h"
#include "cli/attach/attach.h"
#include "cli/attach/fd_helper.h"
#include "cli/attach/listener.h"
#include "cli/target/library.h"
#include "cli/target/process.h"
#include "cli/terminal/display.h"
#include "cli/terminal/interrupt.h"
#include "options/options.h"
#include "source/thread_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every output and --filter know a thread by the id that it has in its own PID namespace. This warns if the
 * filter seems to hold the ids that we see instead, and gives the right one. */
static void warn_of_outer_thread_ids(const struct process *process, const struct options *options) {
    const struct thread_filter *filter = &options->sampling.filter;
    pid_list threads = {0};
    if (filter->range_count && process->inner_pid != process->pid)
        proc_list_ids(proc_path(process->pid, "task").text, &threads);
    pid_t meant = 0;
    bool is_known = false;
    for (uint32_t i = 0; i < threads.count && !is_known; i++) {
        is_known = filter_has_id(filter, proc_inner_id(process->pid, threads.items[i]));
        meant = filter_has_id(filter, threads.items[i]) ? threads.items[i] : meant;
    }
    free(threads.items);
    if (meant && !is_known)
        log_line(
            LOG_TO_STDERR(options->log_level), LOG_WARN,
            "--filter takes the ids that threads have in the target's PID namespace. There, thread %d is %d",
            meant, proc_inner_id(process->pid, meant));
}

#define OTHER_VERSION                                                                                        \
    "Another version of sonde's agent is loaded in the target. Use that version's CLI, or put this agent "   \
    "at a new path that the target sees, and name it with --libpath"

static bool explain_refusal(const struct agent_connection *connection, const char *library, uint64_t deadline,
                            struct error *error) {
    char reply[512];
    struct writer kept = {0};
    const int status = attach_read_reply(connection->attach_socket, deadline, sizeof reply, &kept);
    char *text = writer_take_text(&kept);
    snprintf(reply, sizeof reply, "%s", text ? text : "");
    free(text);
    const pid_t pid = connection->process.pid;
    if (status == ATTACH_NO_STATUS || process_has_ended(pid))
        return fail(error, "Process exited, or closed the connection without an answer");
    if (connection->route == ROUTE_LOADED && attach_agent_result(reply) == AGENT_RESULT_BAD_OPTIONS)
        return fail(error, OTHER_VERSION);
    return fail(error, "JVM %d did not connect sonde's agent %s (status %d): %s", pid, library, status,
                *reply ? reply : "it gave no reason");
}

/* The JVM answers the attach only after the agent has run. So an answer that comes before the agent's
 * connection means that the agent did not run. */
static bool accept_agent(struct agent_connection *connection, int listener, const char *library,
                         struct error *error) {
    const uint64_t deadline = clock_now() + RECEIVE_TIMEOUT_SECONDS * SECOND;
    enum woken woken;
    while ((woken = wait_for(listener, connection->attach_socket, deadline)) == WOKEN_BY_FIRST) {
        const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "Cannot accept the agent's connection");
        if (socket_peer(fd) == connection->process.pid && channel_set_timeout(fd, RECEIVE_TIMEOUT_SECONDS)) {
            connection->channel = fd;
            return true;
        }
        close(fd);
        if (clock_now() > deadline || interrupt_is_waiting())
            break;
    }
    if (woken == WOKEN_BY_SECOND)
        return explain_refusal(connection, library, deadline, error);
    return woken == WOKEN_BY_INTERRUPT ? fail(error, "Interrupted")
                                       : fail(error, "JVM %d does not answer", connection->process.pid);
}

static bool send_command(struct agent_connection *connection, const struct secret *secret,
                         const struct options *options, struct error *error) {
    struct message hello;
    if (!bounded_receive(&connection->limits, connection->channel, &hello, error))
        return error->code == ERROR_PEER_GONE && fail(error, "Process exited");
    const bool same_protocol = hello.type == MESSAGE_HELLO && strcmp(hello.body, CHANNEL_PROTOCOL) == 0;
    free(hello.body);
    if (!same_protocol)
        return fail(error, OTHER_VERSION);
    char helper[FD_HELPER_ITEM_BYTES] = "";
    const bool opens_events = action_starts(options->action) || options->action == ACTION_CHECK;
    if (opens_events && options->sampling.with_helper &&
        !fd_helper_start(&connection->process, &options->sampling, helper, error))
        return false;
    struct bytes items = {0};
    bytes_add(&items, secret->text, sizeof secret->text);
    for (uint32_t i = 0; i < options->items.count; i++)
        bytes_add(&items, options->items.items[i], strlen(options->items.items[i]) + 1);
    if (*helper)
        bytes_add(&items, helper, strlen(helper) + 1);
    const bool sent =
        !items.out_of_memory && channel_send(connection->channel, MESSAGE_COMMAND, items.data, items.size);
    free(items.data);
    return sent || fail_errno(error, "Cannot send the command");
}

static bool load_agent(struct agent_connection *connection, const struct attach_context *attach,
                       const struct agent_install *install, const struct options *options,
                       struct error *error) {
    struct agent_listener listening;
    char option[128];
    struct secret secret;
    if (!secret_new(&secret, error))
        return false;
    bool connected = agent_listener_open(&listening, attach, error);
    snprintf(option, sizeof option, CHANNEL_OPTION "%s %s", listening.name, secret.text);
    connected = connected &&
                attach_send(connection->attach_socket, "load",
                            (const char *const[]){install->name, "true", option}, error) &&
                accept_agent(connection, listening.listener, install->library, error) &&
                send_command(connection, &secret, options, error);
    agent_listener_close(&listening, attach);
    return connected;
}

bool agent_connect(struct agent_connection *connection, pid_t pid, const char *library,
                   const struct options *options, struct error *error) {
    *connection = (struct agent_connection){.channel = -1, .attach_socket = -1};
    char path[PATH_MAX];
    /* Check the library first, so that a mistyped name does not disturb the JVM. */
    if (library && !library_for_libc(library, false, path, error))
        return false;
    struct attach_context attach;
    bool connected = attach_context_begin(&attach, &connection->process, pid, error) &&
                     (connection->attach_socket = attach_connect(&attach, error)) >= 0;
    if (connected) {
        warn_of_outer_thread_ids(&connection->process, options);
        struct agent_install install;
        connected = agent_install(&install, &attach, library, error);
        connection->route = install.route;
        connected = connected && load_agent(connection, &attach, &install, options, error);
        agent_install_end(&install, &attach);
    }
    attach_context_end(&attach);
    if (!connected) {
        make_printable(error->text, sizeof error->text);
        agent_disconnect(connection);
    }
    return connected;
}

void agent_disconnect(struct agent_connection *connection) {
    close(connection->channel);
    close(connection->attach_socket);
}
