#include "unit/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

static char *folder;
static int home;

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    home = open(".", O_PATH | O_CLOEXEC);
    if (asprintf(&folder, "%s/sonde-unit-XXXXXX", parent ? parent : "/tmp") < 0 || !mkdtemp(folder))
        return -1;
    return chdir(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int scratch_leave(void **state) {
    (void)state;
    const int result = fchdir(home) || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    close(home);
    free(folder);
    return result;
}

void scratch_write(const char *path, const void *bytes, size_t size) {
    unlink(path);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    assert_int_equal(write(fd, bytes, size), size);
    close(fd);
}

int scratch_count(void) {
    DIR *entries = opendir(".");
    int count = -2;
    while (readdir(entries))
        count++;
    closedir(entries);
    return count;
}
