#include "cli/attach/agent_install.h"

#include "base/array.h"
#include "base/proc.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "cli/attach/listener.h"
#include "cli/target/impersonate.h"
#include "cli/target/library.h"
#include "cli/target/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* How the name of a loaded agent's file begins. The file may have gone since. */
#define LOADED_FILE_PREFIX "libsonde"
/* The name of an agent in a memfd. The path by which it was opened follows this prefix. */
#define LOADED_MEMORY_LABEL LOADED_FILE_PREFIX "@"

#define MEMORY_PREFIX "/memfd:" LOADED_MEMORY_LABEL

/* `path` is as /proc shows it. Its suffix " (deleted)" is removed in place. */
static bool is_agent(char *path) {
    path[mapping_path_size(path)] = '\0';
    const char *file = file_name_of(path);
    return starts_with(path, MEMORY_PREFIX) || strcmp(file, LOADED_FILE_PREFIX ".so") == 0 ||
           (starts_with(file, LOADED_FILE_PREFIX "-") && ends_with(file, ".so"));
}

/* glibc's loader compares names before it opens anything. musl's compares files, so there the agent keeps its
 * own open. */
static bool find_descriptor(const struct process *process, char name[PATH_MAX]) {
    pid_list descriptors = {0};
    proc_list_ids(proc_path(process->pid, "fd").text, &descriptors);
    bool found = false;
    for (uint32_t i = 0; i < descriptors.count && !found; i++) {
        char entry[32], path[PATH_MAX] = "";
        snprintf(entry, sizeof entry, "fd/%d", descriptors.items[i]);
        found = readlink(proc_path(process->pid, entry).text, path, sizeof path - 1) > 0 && is_agent(path);
        if (found)
            snprintf(name, PATH_MAX, "%s", proc_path(PROC_SELF, entry).text);
    }
    free(descriptors.items);
    return found;
}

/* Finds the name under which the process's loader returns the copy that is already loaded. False if there is
 * none. */
static bool loaded_agent_name(const struct process *process, char name[PATH_MAX]) {
    if (process->has_musl && find_descriptor(process, name))
        return true;
    struct maps maps;
    maps_open(&maps, process->pid);
    char path[PATH_MAX];
    bool found = false;
    for (struct mapping mapping; !found && maps_next(&maps, &mapping);)
        found = mapping.is_code && snprintf(path, sizeof path, "%s", mapping.path) > 0 && is_agent(path);
    maps_close(&maps);
    if (found)
        snprintf(name, PATH_MAX, "%s",
                 starts_with(path, MEMORY_PREFIX) ? path + strlen(MEMORY_PREFIX)
                                                  : process_inner_path(process, path));
    return found;
}

struct agent_upload {
    const struct attach_context *attach;
    int source;
    struct secret id;
    char file[64];
    const char *mount_point;
    struct error obstacles; /* a list of clauses */
};

static bool note_obstacle(struct agent_upload *upload, const char *place, const char *cause) {
    char *text = upload->obstacles.text;
    const size_t used = strlen(text);
    snprintf(text + used, sizeof upload->obstacles.text - used, "%s%s: %.200s", used ? "; " : "", place,
             cause);
    return false;
}

static bool copy_bytes(int from, int to) {
    ssize_t sent;
    for (off_t done = 0; (sent = sendfile(to, from, &done, INT32_MAX)) > 0;) {
    }
    return sent == 0;
}

static bool copy_into(int folder, const struct agent_upload *upload, mode_t mode) {
    const int fd = openat(folder, upload->file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return false;
    const bool copied = fchmod(fd, mode) == 0 && copy_bytes(upload->source, fd);
    const int cause = errno;
    close(fd);
    if (!copied)
        unlinkat(folder, upload->file, 0);
    errno = cause;
    return copied;
}

/* Installing through a memfd */

/* The kernel lets a process open our descriptors only if it could trace us. */
static bool can_open_our_descriptors(const struct attach_context *attach) {
    const struct process *process = attach->process;
    struct process own;
    struct error ignored;
    const int proc = rootfs_find(attach->root, "/proc", S_IFDIR);
    const bool can = descriptor_is(proc, "/proc") && process_shares(process, "ns/user") &&
                     process_shares(process, "ns/pid") && process_read(&own, getpid(), &ignored) &&
                     own.user.uid == process->user.uid && own.user.gid == process->user.gid &&
                     !(own.capabilities & ~process->capabilities);
    close(proc);
    return can;
}

/* The descriptor's number is part of the file's name, so it is reserved first. */
static bool install_by_memfd(struct agent_install *install, struct agent_upload *upload) {
    if (!can_open_our_descriptors(upload->attach))
        return false;
    char label[96];
    install->memory = fcntl(upload->source, F_DUPFD_CLOEXEC, 0);
    snprintf(install->name, sizeof install->name, "/proc/%d/fd/%d", getpid(), install->memory);
    snprintf(label, sizeof label, LOADED_MEMORY_LABEL "%.48s", install->name);
    const int fd = memfd_create(label, MFD_CLOEXEC);
    const bool sent =
        (fd >= 0 && copy_bytes(upload->source, fd) && dup3(fd, install->memory, O_CLOEXEC) >= 0) ||
        note_obstacle(upload, "memory", strerror(errno));
    close(fd);
    install->route = ROUTE_MEMORY;
    return sent;
}

/* Installing a copy, made as the JVM's user */

static const char *why_unusable(int folder) {
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0)
        return strerror(errno);
    if (descriptor_has_mount_flag(folder, ST_RDONLY))
        return "read-only";
    if (descriptor_has_mount_flag(folder, ST_NOEXEC))
        return "mounted noexec";
    return status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX) ? "anyone could replace the file" : NULL;
}

/* The name must contain no symbolic link, so that it equals the path of the mapping. */
static bool copy_to(struct agent_install *install, struct agent_upload *upload, const char *place,
                    int folder) {
    const char *reason = why_unusable(folder);
    char path[PATH_MAX - sizeof upload->file] = "";
    if (!reason && (readlink(descriptor_path(folder, NULL).text, path, sizeof path - 1) < 0 ||
                    !copy_into(folder, upload, 0400)))
        reason = strerror(errno);
    if (reason) {
        close(folder);
        return note_obstacle(upload, place, reason);
    }
    const char *inner = process_inner_path(upload->attach->process, path);
    snprintf(install->name, sizeof install->name, "%s/%s", strcmp(inner, "/") == 0 ? "" : inner,
             upload->file);
    snprintf(install->entry, sizeof install->entry, "%.47s", upload->file);
    install->folder = folder;
    install->route = ROUTE_COPY;
    return true;
}

static bool install_by_copy(struct agent_install *install, struct agent_upload *upload) {
    static const char *const places[] = {"/tmp", "/dev/shm", "/var/tmp", "/run"};
    const struct attach_context *attach = upload->attach;
    struct impersonation impersonation;
    if (!impersonate(&impersonation, attach->process, &upload->obstacles))
        return false;
    bool sent = false;
    for (size_t i = 0; i < COUNT_OF(places) && !sent; i++)
        sent = copy_to(install, upload, places[i], rootfs_find(attach->root, places[i], S_IFDIR));
    sent = sent || copy_to(install, upload, "its working folder", fcntl(attach->working, F_DUPFD_CLOEXEC, 0));
    impersonation_end(&impersonation);
    return sent;
}

/* Installing in a tmpfs that we mount in the target */

/* Once the tmpfs has gone, the mapping shows the file's path within it. So the file is at a path like the
 * mount point's, and is loaded through a link at the top. */
static bool fill_tmpfs(int top, const void *context) {
    const struct agent_upload *upload = context;
    char names[PATH_MAX], path[PATH_MAX], *rest;
    snprintf(names, sizeof names, "%s", upload->mount_point);
    snprintf(path, sizeof path, ".%s/%s", upload->mount_point, upload->file);
    int folder = top;
    for (const char *name = strtok_r(names, "/", &rest); name && folder >= 0;
         name = strtok_r(NULL, "/", &rest))
        folder = mkdirat(folder, name, 0755) == 0 ? openat(folder, name, O_PATH | O_CLOEXEC) : -1;
    return folder >= 0 && copy_into(folder, upload, 0444) && symlinkat(path, top, upload->file) == 0;
}

static bool mount_at(struct agent_install *install, struct agent_upload *upload, const char *mount_point,
                     struct error *why_not) {
    const int folder = rootfs_find(upload->attach->root, mount_point, S_IFDIR);
    upload->mount_point = mount_point;
    const bool mounted = folder >= 0 ? tmpfs_mount_begin(&install->tmpfs, upload->attach->process, folder,
                                                         fill_tmpfs, upload, why_not)
                                     : fail(why_not, "it has no empty folder");
    close(folder);
    snprintf(install->name, sizeof install->name, "%s/%s", mount_point, upload->file);
    return mounted;
}

static bool install_in_tmpfs(struct agent_install *install, struct agent_upload *upload) {
    static const char *const often_empty[] = {"/mnt", "/media", "/srv", "/boot"};
    const struct attach_context *attach = upload->attach;
    struct impersonation impersonation;
    struct error why_not;
    char made[64];
    snprintf(install->entry, sizeof install->entry, ".sonde-%s", upload->id.text);
    snprintf(made, sizeof made, "/tmp/%s", install->entry);
    install->route = ROUTE_TMPFS;
    if (impersonate(&impersonation, attach->process, &why_not)) {
        if (mkdirat(attach->tmp, install->entry, 0700) == 0)
            install->folder = fcntl(attach->tmp, F_DUPFD_CLOEXEC, 0);
        impersonation_end(&impersonation);
    }
    bool mounted = install->folder >= 0 && mount_at(install, upload, made, &why_not);
    for (size_t i = 0; i < COUNT_OF(often_empty) && install->folder < 0 && !mounted; i++)
        mounted = mount_at(install, upload, often_empty[i], &why_not);
    return mounted || note_obstacle(upload, "a mount of ours", why_not.text);
}

static bool bring_in(struct agent_install *install, const struct attach_context *attach,
                     const char *path_problem, struct error *error) {
    struct agent_upload upload = {attach,
                                  .source = open(install->library, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (upload.source < 0)
        return fail_errno(error, "JVM %d cannot load %s: %s, and sonde cannot read it to bring it in",
                          attach->process->pid, install->library, path_problem);
    bool brought = library_fits(upload.source, install->library, attach->process->has_musl, error) &&
                   secret_new(&upload.id, error);
    snprintf(upload.file, sizeof upload.file, LOADED_FILE_PREFIX "-%.16s.so", upload.id.text);
    brought =
        brought &&
        (install_by_memfd(install, &upload) || install_by_copy(install, &upload) ||
         install_in_tmpfs(install, &upload) ||
         fail(error,
              "JVM %d cannot load %s: %s. It cannot be brought in either (%s). Put it where the JVM may read "
              "and run it, and name it with --libpath",
              attach->process->pid, install->library, path_problem, upload.obstacles.text));
    close(upload.source);
    return brought;
}

/* Sets `path_problem` to NULL if the JVM can load the library by its path. Only a file that the user has
 * named may be other than the one that we see there. */
static bool look_from_inside(const struct agent_install *install, const struct attach_context *attach,
                             bool given, const char **path_problem, struct error *error) {
    struct impersonation impersonation;
    if (!impersonate(&impersonation, attach->process, error))
        return false;
    const int file = rootfs_read(attach->root, install->library);
    impersonation_end(&impersonation);
    *path_problem = file < 0 && errno == EACCES ? "its user may not read that file"
                    : file < 0 || !(given || descriptor_is(file, install->library))
                        ? "that file does not exist in its file system"
                    : descriptor_has_mount_flag(file, ST_NOEXEC) ? "that file is on a noexec mount"
                                                                 : NULL;
    const bool fits = *path_problem || library_fits(file, install->library, attach->process->has_musl, error);
    close(file);
    return fits;
}

bool agent_install(struct agent_install *install, const struct attach_context *attach, const char *given,
                   struct error *error) {
    *install = (struct agent_install){.route = ROUTE_LOADED, .memory = -1, .folder = -1};
    const bool is_loaded = loaded_agent_name(attach->process, install->name);
    const char *path_problem = "";
    if (given || !is_loaded) {
        if (!library_for_libc(given, attach->process->has_musl, install->library, error) ||
            !look_from_inside(install, attach, given, &path_problem, error))
            return false;
    }
    if (!path_problem) {
        install->route = ROUTE_SEEN;
        memcpy(install->name, install->library, PATH_MAX);
    } else if (is_loaded) {
        memcpy(install->library, install->name, PATH_MAX);
    }
    return !path_problem || is_loaded || bring_in(install, attach, path_problem, error);
}

void agent_install_end(struct agent_install *install, const struct attach_context *attach) {
    tmpfs_mount_end(&install->tmpfs);
    struct impersonation impersonation;
    struct error ignored;
    if (install->folder >= 0 && impersonate(&impersonation, attach->process, &ignored)) {
        unlinkat(install->folder, install->entry, install->route == ROUTE_TMPFS ? AT_REMOVEDIR : 0);
        impersonation_end(&impersonation);
    }
    close(install->folder);
    close(install->memory);
}

const char *route_description(enum route route) {
    static const char *const descriptions[] = {
        [ROUTE_LOADED] = "loaded already",
        [ROUTE_SEEN] = "loaded by its own path",
        [ROUTE_MEMORY] = "brought in through memory",
        [ROUTE_COPY] = "brought in as a copy, which is removed once loaded",
        [ROUTE_TMPFS] = "brought in on a mount, which is removed once it is loaded",
    };
    return descriptions[route];
}
