#include "cli/attach/attach_context.h"

#include "base/clock.h"
#include "base/rootfs.h"
#include "cli/target/impersonate.h"
#include "cli/target/readiness.h"
#include "cli/terminal/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define TIMEOUT (5 * SECOND) /* the JVM may be in a long collection */
#define TMP_REMEDY "Give it a writable /tmp, such as a tmpfs, or start it with -agentpath"

bool attach_context_pause(const struct attach_context *attach, uint64_t began, struct error *error) {
    const uint64_t waited = clock_now() - began;
    *error->text = '\0';
    if (waited > TIMEOUT)
        return false;
    if (wait_for(-1, -1, clock_now() + MILLISECOND + waited / 8) == WOKEN_BY_INTERRUPT)
        return fail(error, "Interrupted");
    return !process_has_ended(attach->process->pid) || fail(error, "Process exited");
}

/* Only one CLI may attach at a time: a second SIGQUIT would cause a thread dump, and a second copy of the
 * agent is not wanted. We lock the JVM's folder in /proc, which leaves no file behind. Anyone can take that
 * lock, so after a timeout we go on without it. */
static bool take_lock(struct attach_context *attach, struct process *process, struct error *error) {
    const uint64_t began = clock_now();
    attach->lock = process_open(process, ".", O_RDONLY | O_DIRECTORY);
    while (flock(attach->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           attach_context_pause(attach, began, error)) {
    }
    return !*error->text && process_read(process, process->pid, error);
}

static bool open_tmp(struct attach_context *attach, struct error *error) {
    const pid_t pid = attach->process->pid;
    attach->tmp = rootfs_find(attach->root, "/tmp", S_IFDIR);
    if (attach->tmp >= 0)
        return true;
    const char *cause = strerror(errno);
    return process_has_ended(pid)
               ? fail(error, "Process exited")
               : fail(error,
                      "Cannot reach the /tmp of JVM %d, where its attach socket belongs: %s. " TMP_REMEDY,
                      pid, cause);
}

bool attach_context_begin(struct attach_context *attach, struct process *process, pid_t pid,
                          struct error *error) {
    *attach = (struct attach_context){process, .root = -1, .tmp = -1, .working = -1, .lock = -1};
    if (!readiness_await_jvm(process, pid, error))
        return false;
    *error->text = '\0';
    if (!take_lock(attach, process, error))
        return false;
    attach->root = process_open_root(process);
    attach->working = process_open(process, "cwd", O_PATH);
    return open_tmp(attach, error);
}

void attach_context_end(struct attach_context *attach) {
    close(attach->root);
    close(attach->tmp);
    close(attach->working);
    tmpfs_mount_end(&attach->tmp_tmpfs);
    flock(attach->lock, LOCK_UN); /* a child may have a copy of the descriptor */
    close(attach->lock);
}

bool attach_context_make_tmp_writable(struct attach_context *attach, struct error *error) {
    struct impersonation impersonation;
    if (!impersonate(&impersonation, attach->process, error))
        return false;
    const bool writable = faccessat(attach->tmp, ".", W_OK, AT_EACCESS) == 0;
    impersonation_end(&impersonation);
    if (writable)
        return true;
    const char *cause = strerror(errno);
    struct error why_not;
    if (!tmpfs_mount_begin(&attach->tmp_tmpfs, attach->process, attach->tmp, NULL, NULL, &why_not))
        return fail(
            error,
            "JVM %d cannot make its attach socket in its /tmp: %s, and sonde cannot lend it another, as "
            "%s. " TMP_REMEDY,
            attach->process->pid, cause, why_not.text);
    close(attach->tmp);
    return open_tmp(attach, error);
}
