#include "cli/attach/courier.h"

#include "base/array.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "cli/attach/loaded.h"
#include "cli/attach/secret.h"
#include "cli/target/guise.h"
#include "cli/target/library.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct parcel {
    const struct visit *visit;
    int source;
    struct secret id;
    char file[64];
    const char *mount_point;
    struct error obstacles; /* a list of clauses */
};

static bool note_obstacle(struct parcel *parcel, const char *place, const char *cause) {
    char *text = parcel->obstacles.text;
    const size_t used = strlen(text);
    snprintf(text + used, sizeof parcel->obstacles.text - used, "%s%s: %.200s", used ? "; " : "", place,
             cause);
    return false;
}

static bool copy_bytes(int from, int to) {
    ssize_t sent;
    for (off_t done = 0; (sent = sendfile(to, from, &done, INT32_MAX)) > 0;) {
    }
    return sent == 0;
}

static bool copy_into(int folder, const struct parcel *parcel, mode_t mode) {
    const int fd = openat(folder, parcel->file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    const bool copied = fchmod(fd, mode) == 0 && copy_bytes(parcel->source, fd);
    const int cause = errno;
    close(fd);
    if (!copied)
        unlinkat(folder, parcel->file, 0);
    errno = cause;
    return copied;
}

/* By memory */

/* The kernel lets a process open our descriptors only if it could trace us. */
static bool can_open_our_descriptors(const struct visit *visit) {
    const struct process *process = visit->process;
    struct process own;
    struct error ignored;
    const int proc = rootfs_find(visit->root, "/proc", S_IFDIR);
    const bool can = descriptor_is(proc, "/proc") && process_shares(process, "ns/user") &&
                     process_shares(process, "ns/pid") && process_read(&own, getpid(), &ignored) &&
                     own.user.uid == process->user.uid && own.user.gid == process->user.gid &&
                     !(own.capabilities & ~process->capabilities);
    close(proc);
    return can;
}

/* The descriptor's number is part of the file's name, so it is reserved first. */
static bool send_by_memory(struct courier *courier, struct parcel *parcel) {
    if (!can_open_our_descriptors(parcel->visit))
        return false;
    char label[96];
    courier->memory = fcntl(parcel->source, F_DUPFD_CLOEXEC, 0);
    snprintf(courier->name, sizeof courier->name, "/proc/%d/fd/%d", getpid(), courier->memory);
    snprintf(label, sizeof label, LOADED_MEMORY_LABEL "%.48s", courier->name);
    const int fd = memfd_create(label, MFD_CLOEXEC);
    const bool sent =
        (fd >= 0 && copy_bytes(parcel->source, fd) && dup3(fd, courier->memory, O_CLOEXEC) >= 0) ||
        note_obstacle(parcel, "memory", strerror(errno));
    close(fd);
    courier->route = ROUTE_MEMORY;
    return sent;
}

/* By a copy, which its own user makes */

static const char *objection_to(int folder) {
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0)
        return strerror(errno);
    if (descriptor_has_mount_flag(folder, ST_RDONLY))
        return "read-only";
    if (descriptor_has_mount_flag(folder, ST_NOEXEC))
        return "mounted noexec";
    return status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX) ? "anyone could replace the file" : NULL;
}

/* The name has no links in it, as the mapping's will have none. */
static bool copy_to(struct courier *courier, struct parcel *parcel, const char *place, int folder) {
    const char *objection = objection_to(folder);
    char path[PATH_MAX - sizeof parcel->file] = "";
    if (!objection && (readlink(descriptor_path(folder, NULL).text, path, sizeof path - 1) < 0 ||
                       !copy_into(folder, parcel, 0400)))
        objection = strerror(errno);
    if (objection) {
        close(folder);
        return note_obstacle(parcel, place, objection);
    }
    const char *inner = process_inner_path(parcel->visit->process, path);
    snprintf(courier->name, sizeof courier->name, "%s/%s", strcmp(inner, "/") == 0 ? "" : inner,
             parcel->file);
    snprintf(courier->entry, sizeof courier->entry, "%.47s", parcel->file);
    courier->folder = folder;
    courier->route = ROUTE_COPY;
    return true;
}

static bool send_by_copy(struct courier *courier, struct parcel *parcel) {
    static const char *const places[] = {"/tmp", "/dev/shm", "/var/tmp", "/run"};
    const struct visit *visit = parcel->visit;
    struct guise guise;
    if (!guise_assume(&guise, visit->process, &parcel->obstacles))
        return false;
    bool sent = false;
    for (size_t i = 0; i < COUNT_OF(places) && !sent; i++)
        sent = copy_to(courier, parcel, places[i], rootfs_find(visit->root, places[i], S_IFDIR));
    sent = sent || copy_to(courier, parcel, "its working folder", fcntl(visit->working, F_DUPFD_CLOEXEC, 0));
    guise_drop(&guise);
    return sent;
}

/* By a loan */

/* Once the tmpfs has gone, the mapping shows the file's path within it. So the file is at a path like the
 * mount point's, and is loaded through a link at the top. */
static bool fill_loan(int top, const void *context) {
    const struct parcel *parcel = context;
    char names[PATH_MAX], path[PATH_MAX], *rest;
    snprintf(names, sizeof names, "%s", parcel->mount_point);
    snprintf(path, sizeof path, ".%s/%s", parcel->mount_point, parcel->file);
    int folder = top;
    for (const char *name = strtok_r(names, "/", &rest); name && folder >= 0;
         name = strtok_r(NULL, "/", &rest))
        folder = mkdirat(folder, name, 0755) == 0 ? openat(folder, name, O_PATH | O_CLOEXEC) : -1;
    return folder >= 0 && copy_into(folder, parcel, 0444) && symlinkat(path, top, parcel->file) == 0;
}

static bool lend_at(struct courier *courier, struct parcel *parcel, const char *mount_point,
                    struct error *why_not) {
    const int folder = rootfs_find(parcel->visit->root, mount_point, S_IFDIR);
    parcel->mount_point = mount_point;
    const bool lent =
        folder >= 0 ? loan_begin(&courier->loan, parcel->visit->process, folder, fill_loan, parcel, why_not)
                    : fail(why_not, "it has no empty folder");
    close(folder);
    snprintf(courier->name, sizeof courier->name, "%s/%s", mount_point, parcel->file);
    return lent;
}

static bool send_by_loan(struct courier *courier, struct parcel *parcel) {
    static const char *const often_empty[] = {"/mnt", "/media", "/srv", "/boot"};
    const struct visit *visit = parcel->visit;
    struct guise guise;
    struct error why_not;
    char made[64];
    snprintf(courier->entry, sizeof courier->entry, ".sonde-%s", parcel->id.text);
    snprintf(made, sizeof made, "/tmp/%s", courier->entry);
    courier->route = ROUTE_LOAN;
    if (guise_assume(&guise, visit->process, &why_not)) {
        if (mkdirat(visit->tmp, courier->entry, 0700) == 0)
            courier->folder = fcntl(visit->tmp, F_DUPFD_CLOEXEC, 0);
        guise_drop(&guise);
    }
    bool lent = courier->folder >= 0 && lend_at(courier, parcel, made, &why_not);
    for (size_t i = 0; i < COUNT_OF(often_empty) && courier->folder < 0 && !lent; i++)
        lent = lend_at(courier, parcel, often_empty[i], &why_not);
    return lent || note_obstacle(parcel, "a mount of ours", why_not.text);
}

static bool bring_in(struct courier *courier, const struct visit *visit, const char *hindrance,
                     struct error *error) {
    struct parcel parcel = {visit, .source = open(courier->library, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (parcel.source < 0)
        return fail_errno(error, "JVM %d cannot load %s: %s, and sonde cannot read it to bring it in",
                          visit->process->pid, courier->library, hindrance);
    bool brought = library_fits(parcel.source, courier->library, visit->process->has_musl, error) &&
                   secret_new(&parcel.id, error);
    snprintf(parcel.file, sizeof parcel.file, LOADED_FILE_PREFIX "-%.16s.so", parcel.id.text);
    brought =
        brought &&
        (send_by_memory(courier, &parcel) || send_by_copy(courier, &parcel) ||
         send_by_loan(courier, &parcel) ||
         fail(error,
              "JVM %d cannot load %s: %s. It cannot be brought in either (%s). Put it where the JVM may read "
              "and run it, and name it with --libpath",
              visit->process->pid, courier->library, hindrance, parcel.obstacles.text));
    close(parcel.source);
    return brought;
}

/* Sets `hindrance` to NULL if the JVM can load the library by its path. Only a file that the user has named
 * may be other than the one that we see there. */
static bool look_from_inside(const struct courier *courier, const struct visit *visit, bool given,
                             const char **hindrance, struct error *error) {
    struct guise guise;
    if (!guise_assume(&guise, visit->process, error))
        return false;
    const int file = rootfs_read(visit->root, courier->library);
    guise_drop(&guise);
    *hindrance = file < 0 && errno == EACCES ? "its user may not read that file"
                 : file < 0 || !(given || descriptor_is(file, courier->library))
                     ? "that file does not exist in its file system"
                 : descriptor_has_mount_flag(file, ST_NOEXEC) ? "that file is on a noexec mount"
                                                              : NULL;
    const bool fits = *hindrance || library_fits(file, courier->library, visit->process->has_musl, error);
    close(file);
    return fits;
}

bool courier_deliver(struct courier *courier, const struct visit *visit, const char *given,
                     struct error *error) {
    *courier = (struct courier){.route = ROUTE_LOADED, .memory = -1, .folder = -1};
    const bool is_loaded = loaded_agent_name(visit->process, courier->name);
    const char *hindrance = "";
    if (given || !is_loaded) {
        if (!library_for_libc(given, visit->process->has_musl, courier->library, error) ||
            !look_from_inside(courier, visit, given, &hindrance, error))
            return false;
    }
    if (!hindrance) {
        courier->route = ROUTE_SEEN;
        memcpy(courier->name, courier->library, PATH_MAX);
    } else if (is_loaded) {
        memcpy(courier->library, courier->name, PATH_MAX);
    }
    return !hindrance || is_loaded || bring_in(courier, visit, hindrance, error);
}

void courier_leave(struct courier *courier, const struct visit *visit) {
    loan_end(&courier->loan);
    struct guise guise;
    struct error ignored;
    if (courier->folder >= 0 && guise_assume(&guise, visit->process, &ignored)) {
        unlinkat(courier->folder, courier->entry, courier->route == ROUTE_LOAN ? AT_REMOVEDIR : 0);
        guise_drop(&guise);
    }
    close(courier->folder);
    close(courier->memory);
}

const char *route_description(enum route route) {
    static const char *const descriptions[] = {
        [ROUTE_LOADED] = "loaded already",
        [ROUTE_SEEN] = "loaded by its own path",
        [ROUTE_MEMORY] = "brought in through memory",
        [ROUTE_COPY] = "brought in as a copy, which is removed once loaded",
        [ROUTE_LOAN] = "brought in on a mount, which is removed once it is loaded",
    };
    return descriptions[route];
}
