/* Small helpers for file descriptors. */
#pragma once
#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Use it to clean up after a failure whose errno has yet to be reported. */
static inline void close_keeping_errno(int fd) {
    const int cause = errno;
    close(fd);
    errno = cause;
}

static inline bool write_whole(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

/* A descriptor that the program may close, and whose number may then be given to another file. */
struct watched_descriptor {
    int fd;
    dev_t device;
    ino_t inode;
};

/* The result's `fd` is -1 if the descriptor is not open. */
static inline struct watched_descriptor descriptor_watch(int fd) {
    struct stat file;
    return fstat(fd, &file) == 0 ? (struct watched_descriptor){fd, file.st_dev, file.st_ino}
                                 : (struct watched_descriptor){.fd = -1};
}

static inline bool descriptor_is_unchanged(struct watched_descriptor watched) {
    const struct watched_descriptor now = descriptor_watch(watched.fd);
    return now.fd >= 0 && now.device == watched.device && now.inode == watched.inode;
}
