/* blocks SCENE [ARGUMENT]: allocates known amounts in functions whose names say what. */
#include "memory/site.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI): the leaks are the point

enum { ROUNDS = 100, MOST_TRADERS = 32 };

/* Each frees one block and keeps another. */
#define FREES_ONE_OF_TWO(name, call)                                                                         \
    SITE static void by_##name(void) {                                                                       \
        for (unsigned i = 0; i < 2; i++) {                                                                   \
            void *block = NULL;                                                                              \
            block = used(call);                                                                              \
            if (i)                                                                                           \
                free(block);                                                                                 \
        }                                                                                                    \
    }

FREES_ONE_OF_TWO(malloc, malloc(1001))
FREES_ONE_OF_TWO(calloc, calloc(2, 501))
FREES_ONE_OF_TWO(realloc, realloc(used(block), 1003))
FREES_ONE_OF_TWO(posix_memalign, posix_memalign(&block, 64, 1004) == 0 ? block : NULL)
FREES_ONE_OF_TWO(aligned_alloc, aligned_alloc(64, 1024))
FREES_ONE_OF_TWO(memalign, memalign(64, 1006))
FREES_ONE_OF_TWO(valloc, valloc(1007))
FREES_ONE_OF_TWO(reallocarray, reallocarray(used(block), 2, 504))
FREES_ONE_OF_TWO(strdup, strdup(used("123456789")))

static void *(*volatile allocate)(size_t size) = malloc;
FREES_ONE_OF_TWO(pointer, allocate(1010))

static void family(void) {
    for (unsigned i = 0; i < ROUNDS; i++) {
        by_malloc(), by_calloc(), by_realloc(), by_posix_memalign(), by_aligned_alloc(), by_memalign(),
            by_valloc();
        by_reallocarray(), by_strdup(), by_pointer();
    }
}

SITE static void in_small_blocks(void) {
    for (unsigned i = 0; i < 256 * KB / 64; i++)
        free(used(malloc(64)));
}

SITE static void in_a_large_block(void) {
    free(used(malloc(256 * KB)));
}

/* A gigabyte in each way, in step with each other. */
static void sizes(void) {
    for (unsigned i = 0; i < 4 * KB; i++)
        in_small_blocks(), in_a_large_block();
}

SITE static void *first_size(void) {
    return used(malloc(100));
}

SITE static void *resized(void *block, size_t size) {
    return used(realloc(block, size));
}

/* Leaves 100 bytes of first_size, and 5,050 of resized. */
static bool reallocs(void) {
    resized(first_size(), 5000);
    resized(first_size(), 50);
    errno = 0;
    const bool failed = !resized(first_size(), PTRDIFF_MAX) && errno == ENOMEM;
    free(resized(first_size(), 0));
    errno = EDOM;
    free(used(malloc(10)));
    return failed && errno == EDOM;
}

SITE static void fill_pool(void **slot) {
    free(*slot);
    *slot = used(malloc(64 * KB));
}

SITE static void keep_growing(void) {
    memset(used(malloc(32 * KB)), 1, 32 * KB);
}

SITE static void churn(void) {
    for (unsigned i = 0; i < 16; i++)
        free(used(malloc(64 * KB)));
}

SITE static void use_at_the_end(void) {
    used(malloc(40 * MB));
}

/* A pool of 64 MB that replaces its blocks, beside a smaller leak. */
static void leaks(long steps) {
    static void *pool[KB];
    for (unsigned i = 0; i < KB; i++)
        fill_pool(&pool[i]);
    puts("ready");
    fflush(stdout);
    for (long step = 0; step < steps; step++) {
        keep_growing(), churn();
        for (unsigned i = 0; i < 8; i++)
            fill_pool(&pool[random() % KB]);
        rest(5);
    }
    use_at_the_end();
}

static void *_Atomic mailboxes[16];
static _Atomic bool is_over;

SITE static void *passed_on(size_t size) {
    return memset(used(malloc(size)), 1, size);
}

SITE static void left_behind(void) {
    used(malloc(48));
}

/* Threads free each other's blocks, so addresses are used again at once. Workers often block every signal. */
static void *trade(void *rounds) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (uintptr_t i = 0; rounds ? i < (uintptr_t)rounds : !is_over; i++) {
        void *block = atomic_exchange(&mailboxes[i % 16], passed_on(48));
        free(i % 3 ? block : used(realloc(block, 48 + i % 2 * 200)));
        if (rounds && i % 100 == 0)
            left_behind();
    }
    sigset_t after;
    pthread_sigmask(SIG_BLOCK, NULL, &after);
    if (!sigismember(&after, SIGSEGV))
        abort();
    return NULL;
}

static bool with_traders(unsigned count, uintptr_t rounds, bool (*meanwhile)(const char *),
                         const char *argument) {
    pthread_t threads[MOST_TRADERS];
    for (unsigned i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, trade, (void *)rounds);
    const bool done = !meanwhile || meanwhile(argument);
    is_over = true;
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (unsigned i = 0; i < 16; i++)
        free(mailboxes[i]);
    return done;
}

/* Blocks cross the edges of the runs in both directions. The last run's profile is kept. */
static bool start_and_stop(const char *agent) {
    void *library = dlopen(agent, RTLD_NOW), *earlier = NULL;
    const char *(*execute)(const char *, void *) = library ? dlsym(library, "sonde_execute") : NULL;
    for (unsigned i = 0; execute && i < 50; i++) {
        void *before = passed_on(3000), *(*const unhooked)(size_t) = allocate;
        if (execute(i % 2 ? "start,nativemem,live" : "start,nativemem=4k,event=rss", NULL))
            return false;
        free(before), free(earlier);
        earlier = passed_on(3000);
        left_behind();
        rest(2);
        if (allocate == unhooked || execute("stop,file=out.collapsed", NULL) || allocate != unhooked)
            return false;
    }
    free(earlier);
    return execute != NULL;
}

static bool fork_often(const char *unused) {
    (void)unused;
    for (int i = 0, status; i < 30; i++) {
        if (fork() == 0) {
            trade((void *)1000);
            _exit(0);
        }
        if (wait(&status) < 0 || status)
            return false;
    }
    return true;
}

static _Atomic bool is_in_loader;

static int stay_in_loader(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)module, (void)size, (void)unused;
    for (is_in_loader = true; !is_over;)
        rest(1);
    return 1;
}

static void *enter_loader(void *unused) {
    dl_iterate_phdr(stay_in_loader, NULL);
    return unused;
}

static bool leak_in_child(unsigned blocks) {
    const char *(*execute)(const char *, void *) =
        getenv("CHILD_COMMAND") ? dlsym(RTLD_DEFAULT, "sonde_execute") : NULL;
    if (fork() == 0) {
        alarm(20);
        if (execute && execute(getenv("CHILD_COMMAND"), NULL))
            _exit(1);
        while (blocks--)
            left_behind();
        _exit(0);
    }
    int status;
    return wait(&status) > 0 && !status;
}

static bool fork_beside_loader(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, enter_loader, NULL);
    while (!is_in_loader)
        rest(1);
    const bool went_well = leak_in_child(10);
    is_over = true;
    return pthread_join(thread, NULL) == 0 && went_well;
}

static bool fork_equal_children(void) {
    bool went_well = true;
    for (int i = 0; i < 40; i++)
        went_well &= leak_in_child(1000);
    return went_well;
}

static void *look_up_often(void *unused) {
    while (!is_over)
        used(dlsym(RTLD_DEFAULT, "puts"));
    return unused;
}

static bool open_in_children(const char *path) {
    pthread_t thread;
    pthread_create(&thread, NULL, look_up_often, NULL);
    int status = 0;
    for (int i = 0; i < 200 && !status; i++) {
        if (fork() == 0) {
            alarm(20);
            _exit(!dlopen(path, RTLD_NOW));
        }
        wait(&status);
    }
    is_over = true;
    return pthread_join(thread, NULL) == 0 && !status;
}

/* As a foreign function interface does. */
SITE static bool call_by_name(void) {
    void *library = dlopen("libc.so.6", RTLD_LAZY);
    void *(*allocate_by_name)(size_t) = dlsym(library, "malloc");
    void (*free_by_name)(void *) = dlsym(library, "free");
    free_by_name(used(malloc(500)));
    return used(allocate_by_name(77)) != NULL;
}

/* The second time, it may get the same addresses. */
SITE static bool use_plugin(const char *path, int flags) {
    for (unsigned i = 0; i < 2; i++) {
        void *library = dlopen(path, RTLD_LAZY | flags);
        void (*work)(void) = library ? dlsym(library, "plugin_work") : NULL;
        if (!work)
            return false;
        work();
        dlclose(library);
    }
    rest(400); /* for a loop to come round */
    return true;
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "0";
    void (*volatile release)(void *) =
        free; /* at a fixed address, this makes the program's stub stand for it */
    release(NULL);
    if (strcmp(scene, "family") == 0)
        return family(), 0;
    if (strcmp(scene, "sizes") == 0)
        return sizes(), 0;
    if (strcmp(scene, "leaks") == 0)
        return leaks(strtol(argument, NULL, 10)), 0;
    if (strcmp(scene, "reallocs") == 0)
        return !reallocs();
    if (strcmp(scene, "trade") == 0 || strcmp(scene, "crowd") == 0)
        return !with_traders(*scene == 't' ? 2 : MOST_TRADERS, 100000, NULL, NULL);
    if (strcmp(scene, "cycles") == 0 || strcmp(scene, "forks") == 0)
        return !with_traders(2, 0, *scene == 'c' ? start_and_stop : fork_often, argument);
    if (strcmp(scene, "children") == 0)
        return !open_in_children(argument);
    if (strcmp(scene, "beside_loader") == 0)
        return !fork_beside_loader();
    if (strcmp(scene, "equal_children") == 0)
        return !fork_equal_children();
    if (strcmp(scene, "by_name") == 0)
        return !call_by_name();
#ifdef RTLD_DEEPBIND
    if (strcmp(scene, "deep_plugin") == 0)
        return !use_plugin(argument, RTLD_DEEPBIND);
#endif
    return strcmp(scene, "plugin") != 0 || !use_plugin(argument, 0);
}
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-optin.portability.UnixAPI)
