#include "cli/attach/link.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "cli/attach/attach.h"
#include "cli/attach/fd_helper.h"
#include "cli/attach/rendezvous.h"
#include "cli/attach/secret.h"
#include "cli/attach/thread_ids.h"
#include "cli/target/library.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/printable.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OTHER_VERSION                                                                                        \
    "Another version of sonde's agent is loaded in the target. Use that version's CLI, or put this agent "   \
    "at a new path that the target sees, and name it with --libpath"

static bool explain_refusal(const struct link *link, const char *library, uint64_t deadline,
                            struct error *error) {
    char reply[512] = "";
    FILE *out = fmemopen(reply, sizeof reply - 1, "w");
    if (!out)
        return fail_memory(error);
    const int status = attach_read_reply(link->attach_socket, deadline, out);
    fclose(out);
    const pid_t pid = link->process.pid;
    if (status == ATTACH_NO_STATUS || process_has_ended(pid))
        return fail(error, "Process exited, or closed the connection without an answer");
    /* That result is for an option string that it cannot use. */
    if (link->route == ROUTE_LOADED && strstr(reply, "100\n"))
        return fail(error, OTHER_VERSION);
    return fail(error, "JVM %d did not connect sonde's agent %s (status %d): %s", pid, library, status,
                *reply ? reply : "it gave no reason");
}

/* The JVM answers the attach only after the agent has run, so an answer first means that it did not. */
static bool accept_agent(struct link *link, int listener, const char *library, struct error *error) {
    const uint64_t deadline = clock_now() + RECEPTION_PATIENCE_SECONDS * SECOND;
    enum woken woken;
    while ((woken = wait_for(listener, link->attach_socket, deadline)) == WOKEN_BY_FIRST) {
        const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd < 0)
            return fail_errno(error, "Cannot accept the agent's connection");
        if (socket_peer(fd) == link->process.pid && channel_set_patience(fd, RECEPTION_PATIENCE_SECONDS)) {
            link->channel = fd;
            return true;
        }
        close(fd);
        if (clock_now() > deadline || interrupt_is_waiting())
            break;
    }
    if (woken == WOKEN_BY_SECOND)
        return explain_refusal(link, library, deadline, error);
    return woken == WOKEN_BY_INTERRUPT ? fail(error, "Interrupted")
                                       : fail(error, "JVM %d does not answer", link->process.pid);
}

static bool send_command(struct link *link, const struct secret *secret, const struct options *options,
                         struct error *error) {
    struct message hello;
    if (!reception_take(&link->reception, link->channel, &hello, error))
        return !*error->text && fail(error, "Process exited");
    const bool same_protocol = hello.type == MESSAGE_HELLO && strcmp(hello.body, CHANNEL_PROTOCOL) == 0;
    free(hello.body);
    if (!same_protocol)
        return fail(error, OTHER_VERSION);
    char helper[FD_HELPER_ITEM_BYTES] = "";
    const bool opens_events = action_starts(options->action) || options->action == ACTION_CHECK;
    if (opens_events && options->sampling.with_helper &&
        !fd_helper_start(&link->process, &options->sampling, helper, error))
        return false;
    struct bytes items = {0};
    bytes_add(&items, secret->text, sizeof secret->text);
    for (uint32_t i = 0; i < options->items.count; i++)
        bytes_add(&items, options->items.items[i], strlen(options->items.items[i]) + 1);
    if (*helper)
        bytes_add(&items, helper, strlen(helper) + 1);
    const bool sent =
        !items.out_of_memory && channel_send(link->channel, MESSAGE_COMMAND, items.data, items.size);
    free(items.data);
    return sent || fail_errno(error, "Cannot send the command");
}

static bool load_agent(struct link *link, const struct visit *visit, const struct courier *courier,
                       const struct options *options, struct error *error) {
    struct rendezvous rendezvous;
    char option[128];
    struct secret secret;
    if (!secret_new(&secret, error))
        return false;
    bool linked = rendezvous_open(&rendezvous, visit, error);
    snprintf(option, sizeof option, CHANNEL_OPTION "%s %s", rendezvous.name, secret.text);
    linked = linked &&
             attach_send(link->attach_socket, "load", (const char *const[]){courier->name, "true", option},
                         error) &&
             accept_agent(link, rendezvous.listener, courier->library, error) &&
             send_command(link, &secret, options, error);
    rendezvous_close(&rendezvous, visit);
    return linked;
}

bool link_open(struct link *link, pid_t pid, const char *library, const struct options *options,
               struct error *error) {
    *link = (struct link){.channel = -1, .attach_socket = -1};
    char path[PATH_MAX];
    /* A mistyped name is found out before the JVM is disturbed. */
    if (library && !library_for_libc(library, false, path, error))
        return false;
    struct visit visit;
    bool linked = visit_begin(&visit, &link->process, pid, error) &&
                  (link->attach_socket = attach_connect(&visit, error)) >= 0;
    if (linked) {
        thread_ids_check_filter(&link->process, options);
        struct courier courier;
        linked = courier_deliver(&courier, &visit, library, error);
        link->route = courier.route;
        linked = linked && load_agent(link, &visit, &courier, options, error);
        courier_leave(&courier, &visit);
    }
    visit_end(&visit);
    if (!linked) {
        make_printable(error->text, sizeof error->text);
        link_close(link);
    }
    return linked;
}

void link_close(struct link *link) {
    close(link->channel);
    close(link->attach_socket);
}
