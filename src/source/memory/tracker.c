#include "source/memory/tracker.h"

#include "base/clock.h"
#include "base/sanitizers.h"
#include "base/watcher.h"
#include "source/alloc/weight.h"
#include "source/caller.h"
#include "source/memory/blocks.h"
#include "source/memory/regions.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Cells that are a terabyte apart share a bit. */
enum { CELL_BITS = 1 << 20, MOST_CELLS_PER_BLOCK = 1 << 14 };

/* At longer intervals, a stack seldom recurs before the cache expires. */
enum { SHORTEST_WITHOUT_CACHE = 16 << 10 };

/* The state with a recorder, and without. */
static struct tracker {
    struct tracking tracking;
    struct recorder *recorder;
} states[2];

static struct gate gate;
static struct stack_cache *stack_cache;
static _Atomic uint64_t *cells;
static _Atomic uint64_t bytes_allocated;
static _Atomic uint64_t gap_interval = UINT64_MAX; /* the gap outside a run */

void tracker_open(const struct tracking *tracking, struct recorder *recorder) {
    states[0] = (struct tracker){*tracking, NULL};
    states[1] = (struct tracker){*tracking, recorder};
    cells = tracking->for_rss ? pages_reserve(CELL_BITS / 8) : NULL;
    stack_cache = tracking->interval < SHORTEST_WITHOUT_CACHE ? stack_cache_new() : NULL;
    bytes_allocated = 0;
    gap_interval = tracking->interval;
    blocks_open(recorder->settings.memory_limit);
    regions_open();
    gate_open(&gate, &states[1]);
}

bool tracker_use(struct recorder *recorder_or_null) {
    if (!recorder_or_null)
        return gate_replace(&gate, &states[0]);
    states[1].recorder = recorder_or_null;
    gate_open(&gate, &states[1]);
    return true;
}

bool tracker_close(void) {
    gap_interval = UINT64_MAX;
    if (!gate_replace(&gate, NULL))
        return false;
    blocks_close();
    regions_close();
    pages_release(cells, CELL_BITS / 8);
    cells = NULL;
    stack_cache_free(stack_cache);
    return true;
}

bool tracker_after_fork(void) {
    gap_interval = UINT64_MAX;
    return atomic_exchange(&gate.state, NULL) != NULL;
}

bool tracker_saw_block_near(uintptr_t address) {
    const uintptr_t cell = address / CELL_BYTES % CELL_BITS;
    return cells && cells[cell / 64] >> cell % 64 & 1;
}

static void mark_cells(uintptr_t address, size_t size) {
    const uintptr_t first = address / CELL_BYTES, last = (address + size - 1) / CELL_BYTES;
    for (uintptr_t cell = first; cells && cell <= last && cell - first < MOST_CELLS_PER_BLOCK; cell++)
        if (!tracker_saw_block_near(cell * CELL_BYTES))
            cells[cell % CELL_BITS / 64] |= UINT64_C(1) << cell % 64;
}

uint64_t tracker_bytes_allocated(void) {
    return bytes_allocated;
}

uint64_t tracker_draw_gap(void) {
    const uint64_t interval = atomic_load_explicit(&gap_interval, memory_order_relaxed);
    return interval && interval != UINT64_MAX ? weight_draw_gap(interval) : interval;
}

static unsigned event_of(const struct tracking *tracking) {
    return tracking->counts ? EVENT_NATIVEMEM : tracking->for_rss ? EVENT_RSS : EVENT_NATIVELIVE;
}

static sample_handle sample_call(const struct tracker *tracker, enum marker leaf, uintptr_t caller,
                                 uint64_t time) {
    return caller_sample(&(struct hooked_call){tracker->recorder, stack_cache, event_of(&tracker->tracking),
                                               leaf, caller, tracker->tracking.libc, .time = time});
}

/* glibc keeps a size word before each block, which counts as slack too. */
static uint32_t slack_of(const struct tracking *tracking, uintptr_t address, size_t size) {
    enum { HEADER_BYTES = 8 };
    size_t usable = tracking->usable_size ? tracking->usable_size((void *)address) : size;
    usable += usable % 16 == HEADER_BYTES && usable > HEADER_BYTES ? HEADER_BYTES : 0;
    return usable > size && usable - size < UINT32_MAX ? (uint32_t)(usable - size) : 0;
}

/* A walk by CFI shows that the C library allocates for us. The other kinds do not. */
static bool is_for_own_thread(const struct tracker *tracker) {
    const enum cstack cstack = tracker->recorder->settings.cstack;
    return (cstack == CSTACK_NONE || cstack == CSTACK_FRAME_POINTER) && watcher_has_thread(gettid());
}

/* The recorder may have switched once since we entered its gate, but not twice. */
static void record_block(const struct tracker *tracker, const struct recording *entered, struct block block,
                         enum marker leaf, uintptr_t caller) {
    const struct tracking *tracking = &tracker->tracking;
    if (is_for_own_thread(tracker) || !(block.sample = sample_call(tracker, leaf, caller, block.time)))
        return;
    block.weight = weight_of_sample(block.size, tracking->interval);
    block.is_counted = !tracking->with_addresses;
    if (tracking->counts && block.is_counted)
        store_count(
            (handle_is_of(block.sample, entered->serial) ? entered : recorder_recording(tracker->recorder))
                ->store,
            EVENT_NATIVEMEM, handle_entry(block.sample),
            (struct timed_amount){.time = block.time, 1, block.weight});
    if (tracking->for_rss) {
        block.slack = slack_of(tracking, block.address, block.size);
        mark_cells(block.address, block.size);
        bytes_allocated += block.weight + block.slack * (block.weight / block.size);
    } else {
        atomic_store_explicit(&bytes_allocated,
                              atomic_load_explicit(&bytes_allocated, memory_order_relaxed) + block.weight,
                              memory_order_relaxed);
    }
    if (tracking->follows && !blocks_add(block, tracker->recorder))
        recorder_lose(tracker->recorder, event_of(tracking), 1);
}

/* The program's thread is inside our code from here to leave_hook. */
struct hook_call {
    const struct tracker *tracker;
    int saved_errno;
};

static bool enter_hook(struct hook_call *call) {
    if (!atomic_load_explicit(&gate.state, memory_order_relaxed))
        return false;
    call->saved_errno = errno;
    gate_give_way(&gate);
    call->tracker = gate_enter(&gate);
    if (!call->tracker) {
        errno = call->saved_errno;
        return false;
    }
    if (call->tracker->recorder)
        gate_give_way(&call->tracker->recorder->recording);
    sanitizer_pause();
    return true;
}

static void leave_hook(const struct hook_call *call) {
    sanitizer_resume();
    gate_leave(&gate);
    errno = call->saved_errno;
}

/* A switch of recordings waits for those inside the recorder's gate, so what they add to a table is carried
 * over. */
static const struct recording *enter_recording(const struct hook_call *call) {
    return call->tracker->recorder ? gate_enter(&call->tracker->recorder->recording) : NULL;
}

void tracker_on_block(uintptr_t address, size_t size, enum marker leaf, uintptr_t caller) {
    struct hook_call call;
    if (!enter_hook(&call))
        return;
    const struct recording *recording = enter_recording(&call);
    if (recording) {
        record_block(call.tracker, recording, (struct block){address, size, .time = clock_now()}, leaf,
                     caller);
        gate_leave(&call.tracker->recorder->recording);
    }
    leave_hook(&call);
}

void tracker_on_free(uintptr_t address, uint64_t before) {
    struct hook_call call;
    if (!enter_hook(&call))
        return;
    blocks_end(address, before, call.tracker->recorder);
    leave_hook(&call);
}

static struct region whole_pages(uintptr_t address, size_t size) {
    const uintptr_t page = getauxval(AT_PAGESZ);
    return (struct region){address, (address + size + page - 1) & -page, 0};
}

void tracker_on_map(uintptr_t address, size_t size, uintptr_t caller) {
    struct hook_call call;
    if (!enter_hook(&call))
        return;
    struct region region = whole_pages(address, size);
    const bool has_entered = call.tracker->tracking.for_rss && enter_recording(&call);
    region.sample = has_entered ? sample_call(call.tracker, MARKER_MMAP, caller, clock_now()) : 0;
    regions_set(region);
    if (has_entered)
        gate_leave(&call.tracker->recorder->recording);
    leave_hook(&call);
}

void tracker_on_unmap(uintptr_t address, size_t size) {
    struct hook_call call;
    if (!enter_hook(&call))
        return;
    regions_set(whole_pages(address, size));
    leave_hook(&call);
}
