/* The engine for nativemem, for the part of it that is still held, and for rss. They share one set of hooks.
 */
#include "base/clock.h"
#include "base/proc.h"
#include "base/watcher.h"
#include "native/imports.h"
#include "source/memory/blocks.h"
#include "source/memory/malloc_hooks.h"
#include "source/memory/mmap_hooks.h"
#include "source/memory/regions.h"
#include "source/memory/rss.h"
#include "source/memory/site.h"
#include "source/memory/tracker.h"
#include "source/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Going over the blocks between dumps takes at most this share of one core. */
enum { REST_FACTOR = 50 };

/* A forked child has all its parent's pages to read, and most soon end or run another program. */
#define WAIT_IN_FORKED_CHILD (200 * MILLISECOND)

static bool is_forked_child;

struct memory {
    struct source source;
    struct recorder *recorder;
    struct allocator allocator;
    struct tracking tracking;
    bool with_live;
    struct growth growth;
    uint64_t live_due, live_bytes, most_live_bytes;
    struct rss rss;
    struct error rss_error; /* of the latest update of rss */
    uint64_t generation;    /* of the modules that `gaps` is about */
    char gaps[256];
    uint64_t anonymous_at_start;
};

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    (void)java;
    event_set wanted = 0;
    for (enum event_id event = EVENT_NATIVEMEM; event <= EVENT_RSS; event++)
        wanted |= settings->events[event].is_wanted ? EVENT_BIT(event) : 0;
    return wanted;
}

static bool check(const struct java *java, const struct sampling_settings *settings, struct source_info *info,
                  struct error *error) {
    const uint64_t asked = settings->events[EVENT_NATIVEMEM].interval;
    const uint64_t interval = events(java, settings) == EVENT_BIT(EVENT_RSS)
                                  ? event_types[EVENT_RSS].default_interval
                              : asked > 1 ? asked
                                          : 0;
    *info = (struct source_info){.engine = "malloc_hooks", .asked_interval = interval, .interval = interval};
    return !settings->events[EVENT_RSS].is_wanted || resident_check(PROC_SELF, error);
}

struct summing {
    holding_list held;
    struct idmap places; /* by entry */
    bool failed;
};

static void add_block(const struct block *block, uint64_t bytes, void *context) {
    struct summing *sums = context;
    const uint32_t entry = handle_entry(block->sample);
    uint32_t place = sums->held.count;
    if (!idmap_get(&sums->places, entry, &place)) {
        const struct holding fresh = {.id = entry};
        sums->failed =
            sums->failed || !ARRAY_PUSH(&sums->held, fresh) || !idmap_put(&sums->places, entry, place);
    }
    if (sums->failed)
        return;
    sums->held.items[place].count++;
    sums->held.items[place].value += bytes;
}

static void update_live(struct memory *memory) {
    const uint64_t now = clock_now(), cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct recording *recording = recorder_recording(memory->recorder);
    struct summing sums = {0};
    blocks_each(add_block, &sums);
    for (uint32_t i = 0; i < sums.held.count; i++)
        sums.held.items[i].site = site_of_entry(recording, sums.held.items[i].id);
    holding_list *snapshot = &recording->snapshots[EVENT_NATIVELIVE];
    snapshot->count = 0;
    if (sums.failed || !growth_note(&memory->growth, &sums.held, now) ||
        !growth_date(&memory->growth, &sums.held, snapshot))
        recorder_lose(memory->recorder, EVENT_NATIVELIVE, 1);
    free(sums.held.items);
    idmap_clear(&sums.places);
    memory->live_bytes = 0;
    for (uint32_t i = 0; i < snapshot->count; i++)
        memory->live_bytes += snapshot->items[i].value;
    memory->most_live_bytes =
        memory->live_bytes > memory->most_live_bytes ? memory->live_bytes : memory->most_live_bytes;
    memory->live_due = now + (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * REST_FACTOR;
}

/* A native program may count on the lowest free descriptor. */
static void with_own_descriptors(struct memory *memory, void (*work)(void *memory)) {
    if (!hotspot_is_present(memory->recorder->vm) && watcher_has_thread(gettid()))
        watcher_run_with_own_descriptors(work, memory);
    else
        work(memory);
}

static void update_rss(void *context) {
    struct memory *memory = context;
    if (rss_update(&memory->rss, recorder_recording(memory->recorder), &memory->rss_error))
        memory->rss_error = (struct error){0};
}

/* The resident bytes that are of no file. */
static uint64_t anonymous_bytes(void) {
    char *sizes = read_whole_file(proc_path(PROC_SELF, "statm").text, NULL),
         *at = sizes ? strchr(sizes, ' ') : NULL;
    const uint64_t resident = at ? strtoull(at, &at, 10) : 0, of_files = at ? strtoull(at, NULL, 10) : 0;
    free(sizes);
    return resident > of_files ? (resident - of_files) * getauxval(AT_PAGESZ) : 0;
}

/* A private allocator, as in Go, shows only by memory that malloc cannot account for. In a JVM that is usual.
 */
static void explain_gaps(void *context) {
    enum { LEAST_UNSEEN = 64 << 20, LEAST_PEAK = 8 << 20 };
    struct memory *memory = context;
    struct source_info *info = &memory->source.info;
    const uint64_t anonymous = anonymous_bytes(),
                   own = arena_bytes_used(&recorder_recording(memory->recorder)->store->arena);
    const uint64_t grown =
        anonymous > memory->anonymous_at_start + own ? anonymous - memory->anonymous_at_start - own : 0;
    *info->shortfall = '\0';
    if (memory->rss_error.code)
        snprintf(info->shortfall, sizeof info->shortfall, "rss is not up to date: %.200s",
                 memory->rss_error.text);
    else if (*memory->gaps)
        snprintf(info->shortfall, sizeof info->shortfall, "%s", memory->gaps);
    else if (blocks_were_thinned())
        snprintf(info->shortfall, sizeof info->shortfall, NOTE_OF_THINNED_BLOCKS);
    else if (memory->most_live_bytes > 2 * memory->live_bytes + LEAST_PEAK)
        snprintf(info->shortfall, sizeof info->shortfall,
                 "Earlier, %" PRIu64
                 " MB were held. To see those, end the run before the program frees them, as with -d",
                 memory->most_live_bytes >> 20);
    else if (!memory->tracking.for_rss && !memory->recorder->settings.everything &&
             !memory->recorder->settings.filter.active &&
             grown > LEAST_UNSEEN + 2 * tracker_bytes_allocated())
        snprintf(info->shortfall, sizeof info->shortfall,
                 "The process grew by %" PRIu64 " MB, mostly not through malloc; -e rss shows how",
                 grown >> 20);
}

static void refresh_hooks(struct memory *memory) {
    import_hooks_refresh();
    const uint64_t generation = imports_generation();
    if (generation != memory->generation)
        malloc_hooks_explain_gaps(&memory->allocator, memory->gaps, sizeof memory->gaps);
    memory->generation = generation;
}

static void maintain(struct source *source) {
    struct memory *memory = (struct memory *)source;
    import_hooks_refresh();
    if (memory->tracking.with_addresses)
        blocks_list(memory->recorder);
    if (memory->with_live && clock_now() >= memory->live_due)
        update_live(memory);
    if (memory->tracking.for_rss && clock_now() >= memory->rss.due)
        with_own_descriptors(memory, update_rss);
}

static void flush(struct source *source) {
    struct memory *memory = (struct memory *)source;
    memory->live_due = 0;
    memory->rss.due = memory->rss.started ? 0 : memory->rss.due;
    maintain(source);
    refresh_hooks(memory);
    with_own_descriptors(memory, explain_gaps);
}

/* The memory that is already held gets no time in the new recording. */
static void carry_over(struct source *source, const struct recording *past) {
    struct memory *memory = (struct memory *)source;
    struct entry_copier copier = {past, .to = recorder_recording(memory->recorder)};
    blocks_carry_over(&copier);
    regions_carry_over(&copier);
    idmap_clear(&copier.copies);
    growth_clear(&memory->growth);
    if (memory->with_live)
        update_live(memory);
    memory->most_live_bytes = memory->live_bytes;
    if (memory->rss.started)
        with_own_descriptors(memory, update_rss);
}

static bool pause_tracker(struct source *source) {
    ((struct memory *)source)->recorder = NULL;
    return tracker_use(NULL);
}

static void resume_tracker(struct source *source, struct recorder *recorder) {
    ((struct memory *)source)->recorder = recorder;
    tracker_use(recorder);
    import_hooks_refresh();
}

/* The allocations since the last flush are counted, but the snapshots stay as they were then. */
static bool stop(struct source *source) {
    struct memory *memory = (struct memory *)source;
    import_hooks_remove(HOOKS_FOR_MEMORY);
    const bool is_idle = tracker_use(NULL);
    if (memory->recorder && memory->tracking.with_addresses)
        blocks_list(memory->recorder);
    const bool closed = tracker_close() && is_idle;
    if (closed)
        peek_guard_release();
    growth_clear(&memory->growth);
    rss_clear(&memory->rss);
    free(memory);
    return closed;
}

static void after_fork(void) {
    is_forked_child = tracker_after_fork();
    import_hooks_after_fork();
}

static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)java;
    static bool watches_forks;
    watches_forks = watches_forks || pthread_atfork(NULL, NULL, after_fork) == 0;
    struct memory *memory = watches_forks ? malloc(sizeof *memory) : NULL;
    if (!memory) {
        fail_memory(error);
        return NULL;
    }
    const struct sampling_settings *settings = &recorder->settings;
    const struct allocator allocator = allocator_find();
    *memory = (struct memory){{*info, maintain, flush, stop, pause_tracker, resume_tracker, carry_over},
                              recorder,
                              allocator,
                              {.interval = info->interval,
                               .counts = settings->events[EVENT_NATIVEMEM].is_wanted,
                               .with_addresses = settings->with_addresses,
                               .follows = settings->with_addresses || sampling_watches_growth(settings),
                               .for_rss = settings->events[EVENT_RSS].is_wanted,
                               .libc = allocator.libc,
                               .usable_size = allocator.usable_size},
                              .with_live = settings->events[EVENT_NATIVELIVE].is_wanted,
                              .rss = {PROC_SELF, .has_hooks = true},
                              .anonymous_at_start = anonymous_bytes()};
    peek_guard_acquire(); /* the hooks outlast a pause */
    tracker_open(&memory->tracking, recorder);
    if (memory->with_live)
        update_live(memory);
    if (is_forked_child)
        memory->rss.due = clock_now() + WAIT_IN_FORKED_CHILD;
    else if (memory->tracking.for_rss)
        update_rss(memory);
    malloc_hooks_add(&allocator, memory->tracking.follows);
    if (memory->tracking.for_rss)
        mmap_hooks_add();
    import_hooks_install(allocator.module == allocator.libc ? 0 : allocator.module);
    return &memory->source;
}

const struct source_kind memory_source = {events, check, start};
