#include "cli/naming/debug_files.h"

#include "base/clock.h"
#include "base/hash_table.h"
#include "base/text.h"
#include "native/binary.h"
#include "native/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define RETRY_TIME (300 * SECOND)

enum { MAX_NOTES = 8, NOTE_BYTES = 256 };

/* We declare libdebuginfod's few functions ourselves. They have not changed since its first release. */
struct client;
typedef int progress_function(struct client *client, long done, long total);

static struct {
    int (*find_debuginfo)(struct client *client, const unsigned char *id, int id_size, char **path);
    struct client *client; /* NULL unless downloads are allowed */
    bool (*is_interrupted)(void);
    bool is_open;
    uint64_t next_try; /* after the servers could not be reached, so that not every file waits for them */
    struct idmap missing;
    char notes[MAX_NOTES][NOTE_BYTES];
    unsigned note_count, notes_given;
} downloads;

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Finds the cache where libdebuginfod keeps it. */
static void find_cache(char folder[PATH_MAX]) {
    const char *chosen = variable("DEBUGINFOD_CACHE_PATH"), *home = variable("HOME"),
               *caches = variable("XDG_CACHE_HOME");
    snprintf(folder, PATH_MAX, "%s%s",
             chosen ? chosen
             : home ? home
                    : "",
             chosen ? "" : "/.debuginfod_client_cache");
    if (!chosen && access(folder, F_OK) != 0)
        snprintf(folder, PATH_MAX, "%s%s/debuginfod_client",
                 caches ? caches
                 : home ? home
                        : "",
                 caches ? "" : "/.cache");
}

/* An empty file records that the servers had none. */
static int open_cached(const struct binary_id *id) {
    char folder[PATH_MAX], digits[2 * BUILD_ID_MAX + 1] = "", path[sizeof folder + sizeof digits + 16];
    find_cache(folder);
    for (size_t i = 0; i < id->build_id_size && i < BUILD_ID_MAX; i++)
        snprintf(digits + 2 * i, 3, "%02x", id->build_id[i]);
    snprintf(path, sizeof path, "%s/%s/debuginfo", folder, digits);
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size ? open(path, O_RDONLY | O_CLOEXEC)
                                                                           : -1;
}

bool debug_files_are_cached(const struct binary_id *id) {
    const int fd = open_cached(id);
    return fd >= 0 && close(fd) == 0;
}

static uint64_t key_of(const struct binary_id *id) {
    return module_hash_head(id->build_id, id->build_id_size);
}

bool debug_files_may_download(const struct binary_id *id) {
    uint32_t ignored;
    return downloads.is_open && clock_now() >= downloads.next_try && id->build_id_size &&
           id->build_id_size <= BUILD_ID_MAX && !idmap_get(&downloads.missing, key_of(id), &ignored);
}

static int download(const struct binary_id *id, const char *path) {
    const int result = downloads.find_debuginfo(downloads.client, id->build_id, (int)id->build_id_size, NULL);
    if (result >= 0)
        return result;
    if (result == -ECONNREFUSED || result == -EHOSTUNREACH || result == -ETIME)
        downloads.next_try = clock_now() + RETRY_TIME;
    else
        idmap_put(&downloads.missing, key_of(id), 0);
    if (downloads.note_count < MAX_NOTES)
        snprintf(downloads.notes[downloads.note_count++], NOTE_BYTES,
                 "The debug file of %.100s was not downloaded: %s", file_name_of(path),
                 downloads.is_interrupted() ? "Interrupted"
                 : result == -ENOENT        ? "No server has it"
                                            : strerror(-result));
    return -1;
}

static int open_debug_file(const struct binary_id *id, const char *path) {
    const int cached = open_cached(id);
    return cached < 0 && debug_files_may_download(id) ? download(id, path) : cached;
}

void debug_files_use_cache(void) {
    binary_set_last_source(open_debug_file);
}

static int on_progress(struct client *client, long done, long total) {
    (void)client, (void)done, (void)total;
    return downloads.is_interrupted();
}

bool debug_files_allow_downloads(bool (*is_interrupted)(void), struct error *error) {
    if (!variable("DEBUGINFOD_URLS"))
        return fail(error, "--debuginfod needs the address of a server in DEBUGINFOD_URLS");
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    struct client *(*begin)(void);
    void (*set_progress)(struct client * client, progress_function * function);
#define FIND(pointer, name) ((pointer) = (__typeof__(pointer))dlsym(library, "debuginfod_" name))
    if (!library || !FIND(begin, "begin") || !FIND(set_progress, "set_progressfn") ||
        !FIND(downloads.find_debuginfo, "find_debuginfo"))
        return fail(error,
                    "--debuginfod needs libdebuginfod (Debian's libdebuginfod1, Fedora's "
                    "elfutils-debuginfod-client): %s",
                    dlerror());
    if (!(downloads.client = begin()))
        return fail(error, "libdebuginfod could not start");
    downloads.is_interrupted = is_interrupted;
    set_progress(downloads.client, on_progress);
    return true;
}

void debug_files_begin_downloads(void) {
    downloads.is_open = downloads.client != NULL;
}

void debug_files_end_downloads(struct profile *profile) {
    downloads.is_open = false;
    while (downloads.notes_given < downloads.note_count)
        profile_add_note(profile, downloads.notes[downloads.notes_given++]);
}
