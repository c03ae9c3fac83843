/* grow WAY...: prints "ready", waits for a file named go, and then grows by 100 MB in each way, beside a
 * decoy that churns 2 GB. It prints the kernel's figure for the growth, and waits until that file is gone. */
#include "memory/site.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point

enum { STEPS = 100 };

static void *touched(void *block, size_t size) {
    return used(memset(used(block), 1, size));
}

static void *map(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* With their headers, they take a megabyte. */
SITE static void in_small_blocks(void) {
    for (size_t i = 0; i < MB / 128; i++)
        touched(malloc(112), 112);
}

SITE static void in_large_blocks(void) {
    touched(malloc(2 * MB), MB);
}

/* Its first part cannot grow in place, since the rest follows it. */
SITE static void in_mappings(void) {
    if (mremap(touched(map(3 * MB), MB), MB, 2 * MB, 0) != MAP_FAILED)
        abort();
}

SITE static void in_a_file(void) {
    static char zeros[MB];
    static off_t end;
    const int fd = open("mapped", O_RDWR | O_CREAT | O_APPEND, 0600);
    if (write(fd, zeros, MB) != (ssize_t)MB)
        abort();
    const volatile char *bytes = mmap(NULL, MB, PROT_READ, MAP_SHARED, fd, end);
    for (size_t i = 0; i < MB; i += 4 * KB)
        (void)bytes[i];
    end += (off_t)MB;
    close(fd);
}

static sem_t deep;

static void *go_deep(void *unused) {
    char frame[MB];
    touched(frame, MB);
    sem_post(&deep);
    for (;;)
        pause();
    return unused;
}

static void in_stacks(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * MB);
    pthread_create(&(pthread_t){0}, &attributes, go_deep, NULL);
    while (sem_wait(&deep) != 0) {
    }
}

static void *to_free[STEPS * 256];
static size_t to_free_count;

/* The small blocks between them keep the allocator from giving the pages back. */
SITE static void in_freed_blocks(void) {
    for (unsigned i = 0; i < 256; i++) {
        to_free[to_free_count++] = touched(malloc(4 * KB - 64), 4 * KB - 64);
        touched(malloc(24), 24);
    }
}

/* None of this stays resident. */
SITE static void in_vain(void) {
    munmap(touched(map(MB), MB), MB);
    madvise(touched(map(MB), MB), MB, MADV_DONTNEED);
    const volatile char *only_read = map(MB);
    for (size_t i = 0; i < MB; i += 4 * KB)
        (void)only_read[i];
    used(malloc(MB));
}

SITE static void decoy(void) {
    for (unsigned i = 0; i < 320; i++)
        free(touched(malloc(64 * KB), 64 * KB));
}

static long resident_bytes(void) {
    char text[128] = "";
    const int fd = open("/proc/self/statm", O_RDONLY);
    const ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    return size > 0 ? strtol(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*step)(void);
    } ways[] = {{"small", in_small_blocks}, {"large", in_large_blocks}, {"mmap", in_mappings},
                {"file", in_a_file},        {"stacks", in_stacks},      {"freed", in_freed_blocks},
                {"vain", in_vain}};
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* or more becomes resident than is touched */
    sem_init(&deep, 0, 0);
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        rest(10);
    const long before = resident_bytes();
    for (unsigned step = 0; step < STEPS; step++) {
        for (int word = 1; word < argc; word++)
            for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
                if (strcmp(argv[word], ways[i].name) == 0)
                    ways[i].step();
        decoy();
    }
    while (to_free_count)
        free(to_free[--to_free_count]);
    printf("fact grown %ld\nfact resident %ld\ndone\n", resident_bytes() - before, resident_bytes());
    fflush(stdout);
    while (access("go", F_OK) == 0)
        rest(10);
}
// NOLINTEND(clang-analyzer-unix.Malloc)
