#include "cli/attach/rendezvous.h"

#include "base/channel.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "cli/attach/secret.h"
#include "cli/target/guise.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { BACKLOG = 16 };

static int new_socket(int type) {
    return socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
}

int socket_beside(const struct process *process, int type) {
    if (process_shares(process, "ns/net"))
        return new_socket(type);
    const int own = open(proc_path(PROC_SELF, "ns/net").text, O_RDONLY | O_CLOEXEC);
    const int theirs = process_open(process, "ns/net", O_RDONLY);
    const int fd = setns(theirs, CLONE_NEWNET) == 0 ? new_socket(type) : -1;
    setns(own, CLONE_NEWNET);
    close(own);
    close(theirs);
    return fd;
}

bool listen_at(int fd, const char *name) {
    struct sockaddr_un address;
    const socklen_t size = channel_address(name, &address);
    return bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, BACKLOG) == 0;
}

/* A socket's file takes its mode from the socket. */
static bool listen_in_tmp(struct rendezvous *rendezvous, const struct visit *visit, struct error *error) {
    struct guise guise;
    if (!guise_assume(&guise, visit->process, error))
        return false;
    rendezvous->listener = new_socket(SOCK_STREAM);
    const bool listens =
        fchmod(rendezvous->listener, 0600) == 0 &&
        listen_at(rendezvous->listener, descriptor_path(visit->tmp, file_name_of(rendezvous->name)).text);
    guise_drop(&guise);
    return listens ||
           fail_errno(error,
                      "No permission to enter the network namespace of process %d. Run sonde inside it, or "
                      "as root with CAP_SYS_ADMIN. A socket in its /tmp failed too",
                      visit->process->pid);
}

bool rendezvous_open(struct rendezvous *rendezvous, const struct visit *visit, struct error *error) {
    *rendezvous = (struct rendezvous){.listener = socket_beside(visit->process, SOCK_STREAM)};
    struct secret id;
    if (!secret_new(&id, error))
        return false;
    const bool is_abstract = rendezvous->listener >= 0;
    snprintf(rendezvous->name, sizeof rendezvous->name, "%ssonde-%s", is_abstract ? "" : "/tmp/.", id.text);
    if (!is_abstract)
        return listen_in_tmp(rendezvous, visit, error);
    return listen_at(rendezvous->listener, rendezvous->name) ||
           fail_errno(error, "Cannot open a socket for the agent");
}

void rendezvous_close(const struct rendezvous *rendezvous, const struct visit *visit) {
    struct guise guise;
    struct error ignored;
    if (*rendezvous->name == '/' && guise_assume(&guise, visit->process, &ignored)) {
        unlinkat(visit->tmp, file_name_of(rendezvous->name), 0);
        guise_drop(&guise);
    }
    close(rendezvous->listener);
}
