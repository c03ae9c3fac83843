/* The engine that limits sampling to the time between the calls of two native functions. Only the function
 * that is awaited has a trap. The handler removes that trap and sets the other, so no instruction has to be
 * emulated. */
#include "base/proc.h"
#include "base/text.h"
#include "native/definitions.h"
#include "native/loader.h"
#include "native/symbols.h"
#include "source/source.h"
#include "source/traps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum side { BEGIN, END, SIDES };
enum phase { AWAITS_BEGIN, AWAITS_END, CHANGING, IDLE };

/* The sites outlive the run, since a thread may have hit a trap whose signal is not delivered yet. */
static uintptr_t sites[SIDES];
static trap_code displaced[SIDES];
static _Atomic enum phase phase = IDLE;
static struct gate gate;
static struct windows {
    struct source source;
    struct recorder *recorder;
    uint64_t opened_at;
    bool was_open;                /* at a pause */
    _Atomic uint64_t count, time; /* of the present recording */
} running;

static bool is_open(void) {
    return phase == AWAITS_END;
}

static void record_window(struct windows *windows) {
    const uint64_t duration = clock_now() - windows->opened_at;
    windows->time += duration;
    const struct hotspot *vm = windows->recorder->vm;
    struct capture capture;
    if (!windows->recorder->settings.timed ||
        !capture_thread(&capture, windows->recorder, EVENT_WINDOW, hotspot_current_thread(vm), 0, 0))
        return;
    if (!journal_is_half_full(&capture.recording->store->journal))
        capture_count_as(&capture,
                         &(raw_frame){capture_name(&capture, windows->recorder->settings.windows.begin)}, 1,
                         (struct timed_amount){windows->opened_at, 0, duration, .is_duration = true});
    capture_end(&capture);
}

/* A thread that is not the first to come goes back to the instruction, until the trap is gone. */
static bool window_on_signal(uintptr_t pc, ucontext_t *context) {
    (void)context;
    const enum side side = pc == sites[END] ? END : BEGIN, other = side == END ? BEGIN : END;
    if (pc != sites[side])
        return false;
    if (!atomic_compare_exchange_strong(&phase, &(enum phase){side == END ? AWAITS_END : AWAITS_BEGIN},
                                        CHANGING))
        return true;
    trap_write(sites[side], displaced[side]);
    struct windows *windows = gate_enter(&gate);
    if (windows && side == END)
        record_window(windows);
    if (windows) {
        windows->opened_at = clock_now();
        windows->count += side == BEGIN;
        gate_leave(&gate);
    }
    if (sites[other])
        trap_write(sites[other], TRAP_UNDEFINED);
    phase = side == END ? AWAITS_BEGIN : AWAITS_END;
    return true;
}

/* Finding the functions */

struct search {
    char pattern[2 * sizeof(struct window_settings)];
    struct modules *modules;
    ARRAY(uintptr_t) addresses; /* one within each module */
};

/* Writes the pattern for symbols_find_function. A name with :: becomes the start of a mangled C++ name. */
static void mangle_pattern(const char *name, char *out) {
    if (!strstr(name, "::")) {
        sprintf(out, "%.*s%s", (int)strcspn(name, "*"), name, strchr(name, '*') ? "" : "$");
        return;
    }
    out = stpcpy(out, "_ZN");
    for (size_t size; *(name += strspn(name, ":*")); name += size) {
        size = strcspn(name, ":*");
        out += sprintf(out, "%zu%.*s", size, (int)size, name);
    }
    stpcpy(out, name[-1] == '*' ? "" : "E");
}

static int list_module(struct dl_phdr_info *module, size_t size, void *search) {
    (void)size;
    return !ARRAY_PUSH(&((struct search *)search)->addresses, (uintptr_t)module->dlpi_phdr);
}

/* The C library calls its own functions with every signal blocked, where a trap would end the process. */
static uintptr_t find_function(struct recording *scratch, const char *name) {
    struct search search = {.modules = scratch->modules};
    char workspace[MODULE_HEAD_BYTES];
    const uintptr_t excluded[] = {(uintptr_t)own_code_begin, definition_of("getpid").address,
                                  definition_of("pthread_kill").address};
    uintptr_t found = 0;
    mangle_pattern(name, search.pattern);
    loader_each_module(list_module, &search);
    for (uint32_t i = 0; i < search.addresses.count && !found; i++) {
        const struct module *module = modules_find(search.modules, search.addresses.items[i], workspace);
        for (size_t at = 0; module && at < COUNT_OF(excluded); at++)
            module = module_holds(module, excluded[at]) ? NULL : module;
        const struct key path = module && module->real_path
                                    ? table_key(&scratch->store->names, module->real_path)
                                    : (struct key){0};
        char *text = path.size ? strndup(path.bytes, path.size) : NULL;
        found = text ? symbols_find_function(module, text, search.pattern) : 0;
        free(text);
    }
    ARRAY_FREE(&search.addresses);
    return found;
}

/* 0 if there is none. */
static pid_t thread_that_blocks_traps(void) {
    pid_list threads = {0};
    pid_t found = 0;
    proc_list_ids("/proc/self/task", &threads);
    for (uint32_t i = 0; i < threads.count && !found; i++) {
        char *status = read_whole_file(proc_thread_path(PROC_SELF, threads.items[i], "status").text, NULL);
        const char *mask = status ? proc_status_field(status, "SigBlk") : NULL;
        found = mask && strtoull(mask, NULL, 16) >> (SIGILL - 1) & 1 ? threads.items[i] : 0;
        free(status);
    }
    ARRAY_FREE(&threads);
    return found;
}

static bool find_sites(const struct hotspot *vm, const struct window_settings *settings,
                       struct error *error) {
    struct recording *scratch = recording_new(vm, 1 << 20);
    if (!scratch)
        return fail_memory(error);
    const uintptr_t begin = find_function(scratch, settings->begin),
                    end = *settings->end ? find_function(scratch, settings->end) : 0;
    recording_free(scratch);
    if (!begin || (*settings->end && !end))
        return fail(error, "%s address not found: no loaded library but the C library has a symbol %s",
                    begin ? "End" : "Begin", begin ? settings->end : settings->begin);
    if (begin == end)
        return fail(error, "begin and end symbols should not resolve to the same address");
    const pid_t blocker = thread_that_blocks_traps();
    if (blocker && thread_that_blocks_traps() == blocker)
        return fail(
            error,
            "Cannot install begin breakpoint: thread %d blocks SIGILL, so a breakpoint could end the process",
            blocker);
    sites[BEGIN] = begin;
    sites[END] = end;
    return true;
}

/* The engine */

static void describe(struct source *source) {
    const struct windows *windows = (struct windows *)source;
    const struct window_settings *settings = &windows->recorder->settings.windows;
    const uint64_t time = windows->time + (is_open() ? clock_now() - windows->opened_at : 0);
    if (windows->recorder->settings.window) /* the counts are of its newest slice only */
        snprintf(source->info.shortfall, sizeof source->info.shortfall, "%s windows that began at %s",
                 settings->nostop ? "There may have been" : "Samples were taken only in the",
                 settings->begin);
    else
        snprintf(source->info.shortfall, sizeof source->info.shortfall,
                 "%s %" PRIu64 " windows that began at %s, and lasted %s in all",
                 settings->nostop ? "There were" : "Samples were taken only in the", windows->count,
                 settings->begin, text_of_duration(time).text);
}

static void carry_over(struct source *source, const struct recording *past) {
    (void)past;
    ((struct windows *)source)->count = ((struct windows *)source)->time = 0;
}

static void remove_traps(void) {
    for (enum side side = BEGIN; side < SIDES; side++)
        if (sites[side])
            trap_replace(sites[side], displaced[side]);
    traps_keep_writable(0, 0);
}

static bool stop(struct source *source) {
    (void)source;
    for (enum phase seen = phase; seen == CHANGING || !atomic_compare_exchange_strong(&phase, &seen, IDLE);
         seen = phase)
        clock_sleep(MICROSECOND);
    remove_traps();
    return gate_replace(&gate, NULL);
}

/* The traps stay, so that a window that is open goes on. */
static bool pause_windows(struct source *source) {
    ((struct windows *)source)->was_open = is_open();
    return gate_replace(&gate, NULL);
}

static void resume(struct source *source, struct recorder *recorder) {
    struct windows *windows = (struct windows *)source;
    windows->recorder = recorder;
    windows->opened_at = windows->was_open ? windows->opened_at : clock_now();
    recorder->is_in_window = recorder->settings.windows.nostop ? NULL : is_open;
    gate_open(&gate, windows);
}

/* A thread that was changing the traps does not exist in the child. */
static void after_fork(void) {
    if (atomic_exchange(&phase, IDLE) != IDLE)
        remove_traps();
    gate.state = NULL;
}

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    return *settings->windows.begin ? sampled_events(java, settings) : 0;
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)info;
    static bool watches_forks;
    watches_forks = watches_forks || pthread_atfork(NULL, NULL, after_fork) == 0;
    if (!find_sites(&java->vm, &recorder->settings.windows, error))
        return NULL;
    for (enum side side = BEGIN; side < SIDES && sites[side]; side++)
        displaced[side] = (trap_code)peek32(sites[side]);
    if (!traps_listen(window_on_signal) || !traps_keep_writable(sites[BEGIN], sites[END])) {
        fail_errno(error, "Cannot install begin breakpoint");
        remove_traps();
        return NULL;
    }
    running =
        (struct windows){.source = {.maintain = describe, describe, stop, pause_windows, resume, carry_over}};
    resume(&running.source, recorder);
    phase = AWAITS_BEGIN;
    trap_write(sites[BEGIN], TRAP_UNDEFINED);
    return &running.source;
}

const struct source_kind window_source = {events, NULL, start};
