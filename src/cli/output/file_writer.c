#include "cli/output/file_writer.h"

#include "base/output.h"
#include "base/rootfs.h"
#include "base/text.h"
#include "cli/output/saving.h"
#include "cli/target/impersonate.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct folder_view {
    bool has_folder, is_ours, may_write;
};

static struct folder_view view_from_inside(const struct process *process, const char *path) {
    struct folder_view view = {0};
    struct impersonation impersonation;
    struct error ignored;
    char *name = strndup(path, (size_t)(file_name_of(path) - path));
    const int root = process_open_root(process);
    if (name && impersonate(&impersonation, process, &ignored)) {
        const int folder = rootfs_find(root, name, S_IFDIR);
        const bool exists = faccessat(folder, file_name_of(path), F_OK, AT_EACCESS) == 0;
        view.may_write = faccessat(folder, exists ? file_name_of(path) : ".", W_OK, AT_EACCESS) == 0;
        impersonation_end(&impersonation);
        view.has_folder = folder >= 0;
        view.is_ours = descriptor_is(folder, name);
        close(folder);
    }
    close(root);
    free(name);
    return view;
}

/* Paths such as /dev/stdout are the target's own streams. */
static bool is_plain_file(const char *path) {
    struct stat file;
    return !starts_with(path, "/dev/std") && !starts_with(path, "/dev/fd/") &&
           !starts_with(path, "/proc/self/") && (stat(path, &file) != 0 || S_ISREG(file.st_mode));
}

enum file_writer choose_file_writer(const char *pattern, pid_t pid) {
    struct process process;
    struct error ignored;
    char *path = process_read(&process, pid, &ignored) ? file_name_now(pattern, pid, &ignored) : NULL;
    enum file_writer writer = WRITTEN_BY_TARGET;
    if (path && *path == '/' && is_plain_file(path)) {
        const struct folder_view view = view_from_inside(&process, path);
        const bool names_it_alike = process.inner_pid == pid || !strstr(pattern, "%p");
        if (!(view.is_ours && view.may_write && names_it_alike))
            writer = output_check(path, &ignored)       ? WRITTEN_BY_RELAY
                     : view.has_folder && !view.is_ours ? WRITTEN_IN_TARGETS_FOLDER
                                                        : WRITTEN_BY_TARGET;
    }
    free(path);
    return writer;
}
