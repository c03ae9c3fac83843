/* Preloaded as the native half of Ledger.java, and by fail_native. It counts the memory that the agent holds,
 * and can fail one of the agent's calls. What libc allocates on the agent's behalf is the agent's too. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name) */

/* The function that this library hides, which may be another allocator's. */
#define NEXT(name)                                                                                           \
    __extension__({                                                                                          \
        static __typeof__(name) *_Atomic next;                                                               \
        if (!next)                                                                                           \
            next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                              \
        atomic_load(&next);                                                                                  \
    })

struct range {
    const char *name;
    _Atomic uintptr_t low, high;
};

static struct range agent = {.name = "libsonde"}, libc = {.name = "libc.so"}, self = {.name = "libledger"};
static _Atomic int64_t blocks, bytes, mapped;
static _Atomic uint32_t most_repeats; /* 0 while nothing is to fail */
static _Atomic bool keeps_failing;
static uint32_t one_in = 1; /* of the sites */
static _Thread_local bool unwinding __attribute__((tls_model("initial-exec")));

static bool is_in(const struct range *range, uintptr_t address) {
    return address >= range->low && address < range->high;
}

struct origin {
    unsigned agent_frames; /* in a row */
    bool is_agent;
};

/* One frame of the agent's, called by another library, is a hook that passes the program's call on. */
static _Unwind_Reason_Code find_origin(struct _Unwind_Context *frame, void *result) {
    struct origin *origin = result;
    const uintptr_t address = _Unwind_GetIP(frame);
    if (is_in(&agent, address)) {
        origin->is_agent = true;
        return ++origin->agent_frames == 1 ? _URC_NO_REASON : _URC_END_OF_STACK;
    }
    origin->is_agent &= !_Unwind_FindEnclosingFunction((void *)address); /* Java code has no function */
    origin->agent_frames = 0;
    return is_in(&libc, address) || is_in(&self, address) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void follow_environment(void);

static bool is_agent(const void *caller) {
    follow_environment();
    struct origin origin = {0};
    if ((is_in(&libc, (uintptr_t)caller) || is_in(&agent, (uintptr_t)caller)) && !unwinding) {
        unwinding = true;
        _Unwind_Backtrace(find_origin, &origin);
        unwinding = false;
    }
    return origin.is_agent;
}
#define FROM_AGENT is_agent(__builtin_return_address(0))

/* A site is the calls that have one stack. A command makes thousands of calls, from a few hundred sites. */
enum { SITES = 1 << 14, SHOWN_FRAMES = 16 };
static struct site {
    _Atomic uint64_t stack;
    _Atomic uint32_t failures[2]; /* in all rounds, by keeps_failing */
} own_sites[SITES], *sites = own_sites;

/* One command, or one run of a native program. fail_native reads the first two fields. */
static struct round {
    _Atomic bool has_failed;
    uint64_t failed_at[SHOWN_FRAMES];
    _Atomic uint32_t calls[SITES];
} own_round, *this_round = &own_round;

struct stack {
    uint64_t hash, agent_offsets[SHOWN_FRAMES];
    size_t agent_frames;
};

/* By offsets, which are the same in every process. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *result) {
    struct stack *stack = result;
    const uintptr_t address = _Unwind_GetIP(frame);
    const struct range *range = is_in(&agent, address) ? &agent : is_in(&libc, address) ? &libc : &self;
    if (!is_in(range, address))
        return _URC_END_OF_STACK;
    if (range == &agent && stack->agent_frames < SHOWN_FRAMES)
        stack->agent_offsets[stack->agent_frames++] = address - agent.low;
    stack->hash = (stack->hash ^ (address - range->low)) * 0x9e3779b97f4a7c15;
    return _URC_NO_REASON;
}

static size_t site_of(uint64_t hash) {
    for (size_t probes = 0; probes < SITES; probes++) {
        const size_t index = ((hash >> 32) + probes) % SITES;
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&sites[index].stack, &found, hash) || found == hash)
            return index;
    }
    __builtin_trap();
}

static bool is_next_to_fail(void) {
    struct stack stack = {.hash = 1};
    unwinding = true;
    _Unwind_Backtrace(add_frame, &stack);
    unwinding = false;
    const size_t index = site_of(stack.hash);
    const uint32_t call = ++this_round->calls[index];
    if (call <= sites[index].failures[keeps_failing] || call > most_repeats || (stack.hash >> 48) % one_in ||
        atomic_exchange(&this_round->has_failed, true))
        return false;
    sites[index].failures[keeps_failing] = call;
    memcpy(this_round->failed_at, stack.agent_offsets, sizeof stack.agent_offsets);
    return true;
}

static bool fails(int cause) {
    const bool failing = most_repeats && (this_round->has_failed ? keeps_failing : is_next_to_fail());
    if (failing)
        errno = cause;
    return failing;
}

/* The last word of one of the agent's blocks is its address, inverted. */
static uintptr_t *tag_of(void *block) {
    return (uintptr_t *)((char *)block + malloc_usable_size(block)) - 1;
}

static void *enter(void *block) {
    if (block) {
        *tag_of(block) = ~(uintptr_t)block;
        blocks++;
        bytes += (int64_t)malloc_usable_size(block);
    }
    return block;
}

static bool strike(void *block) {
    if (!block || *tag_of(block) != ~(uintptr_t)block)
        return false;
    *tag_of(block) = 0;
    blocks--;
    bytes -= (int64_t)malloc_usable_size(block);
    return true;
}

void *malloc(size_t size) {
    if (!FROM_AGENT)
        return NEXT(malloc)(size);
    return fails(ENOMEM) ? NULL : enter(NEXT(malloc)(size + sizeof(uintptr_t)));
}

void *calloc(size_t count, size_t size) {
    if (!FROM_AGENT)
        return NEXT(calloc)(count, size);
    return fails(ENOMEM) ? NULL : enter(NEXT(calloc)(1, count * size + sizeof(uintptr_t)));
}

void *realloc(void *block, size_t size) {
    const bool from_agent = FROM_AGENT;
    if (from_agent && fails(ENOMEM))
        return NULL;
    return strike(block) || from_agent ? enter(NEXT(realloc)(block, size + sizeof(uintptr_t)))
                                       : NEXT(realloc)(block, size);
}

void free(void *block) {
    strike(block);
    NEXT(free)(block);
}

static int64_t pages(size_t size) {
    return (int64_t)((size + (size_t)getpagesize() - 1) / (size_t)getpagesize());
}

/* The agent opens its perf events and timers this way. */
long syscall(long number, ...) {
    if ((number == SYS_perf_event_open || number == SYS_timer_create) && FROM_AGENT && fails(EMFILE))
        return -1;
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    const bool from_agent = FROM_AGENT;
    if (from_agent && fails(ENOMEM))
        return MAP_FAILED;
    void *result = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    if (from_agent && result != MAP_FAILED && !(flags & MAP_FIXED))
        mapped += pages(size);
    return result;
}

int munmap(void *address, size_t size) {
    const int result = (int)syscall(SYS_munmap, address, size);
    if (result == 0 && FROM_AGENT)
        mapped -= pages(size);
    return result;
}

int socket(int domain, int type, int protocol) {
    return FROM_AGENT && fails(EMFILE) ? -1 : NEXT(socket)(domain, type, protocol);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
    return FROM_AGENT && fails(EAGAIN) ? EAGAIN : NEXT(pthread_create)(thread, attributes, routine, argument);
}

static int open_in(bool from_agent, int folder, const char *path, int flags, va_list rest) {
    const mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    return from_agent && fails(EMFILE) ? -1 : (int)syscall(SYS_openat, folder, path, flags, mode);
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int fd = open_in(FROM_AGENT, AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}

int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int fd = open_in(FROM_AGENT, folder, path, flags, rest);
    va_end(rest);
    return fd;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name) */

static int find_range(struct dl_phdr_info *module, size_t size, void *wanted) {
    (void)size;
    struct range *range = wanted;
    if (!strstr(module->dlpi_name, range->name))
        return 0;
    range->low = module->dlpi_addr;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD)
            range->high = module->dlpi_addr + part->p_vaddr + part->p_memsz;
    return 1;
}

static bool find_ranges(void) {
    return dl_iterate_phdr(find_range, &self) && dl_iterate_phdr(find_range, &agent) &&
           dl_iterate_phdr(find_range, &libc);
}

static void *map_shared(const char *folder, const char *name, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    const int fd = open(path, O_RDWR | O_CREAT, 0600);
    void *shared = ftruncate(fd, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (shared == MAP_FAILED)
        __builtin_trap();
    close(fd);
    return shared;
}

static uint32_t number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (uint32_t)strtoul(text, NULL, 10) : 1;
}

/* For fail_native. Files hold the state, for all processes of a round and for the next round. This is no
 * constructor, since the agent's runs first. */
static void follow_environment(void) {
    static _Atomic bool has_looked;
    if (has_looked || !environ || atomic_exchange(&has_looked, true))
        return;
    const char *folder = getenv("FAILING_FOLDER");
    if (!folder || !find_ranges())
        return;
    sites = map_shared(folder, "failed_sites", sizeof own_sites);
    this_round = map_shared(folder, "this_round", sizeof own_round);
    keeps_failing = getenv("FAILING_AND_LATER");
    one_in = number_in("FAILING_ONE_IN");
    most_repeats = number_in("FAILING_REPEATS");
}

JNIEXPORT jboolean JNICALL Java_Ledger_watch(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    return find_ranges();
}

JNIEXPORT jlong JNICALL Java_Ledger_held(JNIEnv *jni, jclass type, jint kind) {
    (void)jni, (void)type;
    return (int64_t[]){blocks, bytes, mapped}[kind];
}

JNIEXPORT void JNICALL Java_Ledger_failNext(JNIEnv *jni, jclass type, jint repeats, jboolean and_later) {
    (void)jni, (void)type;
    for (size_t i = 0; i < SITES; i++)
        this_round->calls[i] = 0;
    keeps_failing = and_later;
    this_round->has_failed = false;
    most_repeats = (uint32_t)repeats;
}

JNIEXPORT jboolean JNICALL Java_Ledger_stopFailing(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    most_repeats = 0;
    return this_round->has_failed;
}
