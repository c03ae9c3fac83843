#include "outside/rings.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "source/perf_ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    MAX_RECORD_BYTES = 1 << 16,
    SMALLEST_RING_BYTES = 2 * MAX_RECORD_BYTES,
    ALL_RINGS_BYTES = 128 << 20,
    MAX_BACKLOG_BYTES = 64 << 20,
};
#define RING_SPAN (100 * MILLISECOND)
#define SHORTEST_STANDBY_DELAY (5 * MILLISECOND)
#define LONGEST_STANDBY_DELAY (75 * MILLISECOND)

struct ring {
    int fd, cpu;
    struct perf_event_mmap_page *page;
    uint64_t head; /* as far as this drain goes */
};

struct rings {
    struct perf_event_attr attributes;
    size_t page_bytes, ring_bytes;
    ARRAY(struct ring) all;
    struct idmap event_by_id;                             /* for records_read */
    uint64_t joined[MAX_RECORD_BYTES / sizeof(uint64_t)]; /* a record that wraps around, made whole */

    pthread_t standby;
    int timer;              /* wakes the standby; -1 if there is none */
    uint64_t standby_delay; /* how long after a drain the standby wakes */
    pthread_mutex_t lock;   /* for reading the rings, changing the map, and the next two */
    struct bytes backlog;
    bool is_closing;
};

struct event_set *event_set_new(void) {
    struct event_set *set = malloc(sizeof *set);
    if (set)
        *set = (struct event_set){.first_id = UINT64_MAX, .users = 1};
    return set;
}

void event_set_release(struct event_set *set_or_null) {
    struct event_set *set = set_or_null;
    if (!set || --set->users)
        return;
    while (set->descriptors.count)
        close(set->descriptors.items[--set->descriptors.count]);
    free(set->descriptors.items);
    free(set);
}

static void start_standby(struct rings *rings, uint64_t period);
static void stop_standby(struct rings *rings);

static int open_event(const struct perf_event_attr *attributes, pid_t tid, int cpu, int group) {
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct rings *rings) {
    for (const struct ring *ring = rings->all.items; rings->all.count; ring++, rings->all.count--) {
        munmap(ring->page, rings->page_bytes + rings->ring_bytes);
        close(ring->fd);
    }
}

/* Each ring belongs to an idle event of our own, so it outlives any thread that writes to it. */
static bool open_rings(struct rings *rings, int cpus, int epoll) {
    const struct perf_event_attr idle = {.size = sizeof idle,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .use_clockid = true,
                                         .clockid = CLOCK_MONOTONIC,
                                         .watermark = true,
                                         .wakeup_watermark = (uint32_t)(rings->ring_bytes / 4)};
    const size_t size = rings->page_bytes + rings->ring_bytes;
    for (int cpu = 0; cpu < cpus; cpu++) {
        const int fd = open_event(&idle, 0, cpu, -1);
        if (fd < 0 && errno == ENODEV)
            continue;
        void *page = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (page != MAP_FAILED &&
            epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0 &&
            ARRAY_PUSH(&rings->all, (struct ring){fd, cpu, page, 0}))
            continue;
        const int cause = errno;
        if (page != MAP_FAILED)
            munmap(page, size);
        close(fd);
        close_rings(rings);
        errno = cause;
        return false;
    }
    return true;
}

struct rings *rings_new(struct ring_plan *plan, int epoll, struct error *error) {
    struct rings *rings = calloc(1, sizeof *rings);
    if (!rings || !records_choose_clock(&rings->attributes, plan, error)) {
        if (!rings)
            fail_memory(error);
        free(rings);
        return NULL;
    }
    const int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    rings->timer = -1;
    pthread_mutex_init(&rings->lock, NULL);
    rings->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    rings->ring_bytes = 8UL * SMALLEST_RING_BYTES;
    while ((plan->with_counters || rings->ring_bytes < RING_SPAN / plan->period.real * MAX_RECORD_BYTES) &&
           2 * rings->ring_bytes * (size_t)cpus <= ALL_RINGS_BYTES)
        rings->ring_bytes *= 2;
    for (; rings->ring_bytes >= SMALLEST_RING_BYTES; rings->ring_bytes /= 2) {
        if (open_rings(rings, cpus, epoll)) {
            start_standby(rings, plan->with_counters ? 0 : plan->period.real);
            return rings;
        }
    }
    fail_errno(error, "Cannot lock memory for perf's rings (sysctl kernel.perf_event_mlock_kb allows more)");
    rings_free(rings);
    return NULL;
}

void rings_free(struct rings *rings_or_null) {
    if (!rings_or_null)
        return;
    stop_standby(rings_or_null);
    close_rings(rings_or_null);
    free(rings_or_null->backlog.data);
    free(rings_or_null->all.items);
    idmap_clear(&rings_or_null->event_by_id);
    free(rings_or_null);
}

static bool name_event(struct rings *rings, uint64_t id, uint32_t event) {
    pthread_mutex_lock(&rings->lock);
    const bool named = idmap_put(&rings->event_by_id, id, event);
    pthread_mutex_unlock(&rings->lock);
    return named;
}

static bool add_event(struct rings *rings, const struct ring *ring, const struct perf_event_attr *attributes,
                      pid_t tid, int group, uint32_t event, struct event_set *set) {
    const int fd = open_event(attributes, tid, ring->cpu, group);
    uint64_t id;
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 && (!event || name_event(rings, id, event)) &&
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 && ARRAY_PUSH(&set->descriptors, fd)) {
        set->first_id = id < set->first_id ? id : set->first_id;
        set->last_id = id;
        return true;
    }
    close_keeping_errno(fd);
    return false;
}

static bool watch_on(struct rings *rings, const struct ring *ring, const struct perf_event_attr *clock,
                     pid_t tid, const struct perf_settings *counters_or_null, struct event_set *set) {
    bool added = add_event(rings, ring, clock, tid, -1, 0, set);
    const uint32_t first = set->descriptors.count;
    for (uint32_t place = 0; added && counters_or_null && place < counters_or_null->count; place++) {
        const uint32_t i = perf_kernel_order(counters_or_null, place);
        const struct perf_spec *spec = &counters_or_null->events[i];
        const struct perf_event_attr attributes = records_counter_attributes(clock, spec, spec->leader == i);
        added =
            add_event(rings, ring, &attributes, tid,
                      spec->leader == i
                          ? -1
                          : set->descriptors.items[first + perf_kernel_order(counters_or_null, spec->leader)],
                      (i + 1) | (spec->leader_samples ? HAS_GROUP_COUNTS : 0), set);
    }
    return added;
}

bool rings_watch(struct rings *rings, pid_t tid, unsigned how, const struct perf_settings *counters_or_null,
                 struct event_set *set) {
    struct perf_event_attr attributes = rings->attributes;
    attributes.config = how & WATCH_SAMPLES ? attributes.config : PERF_COUNT_SW_DUMMY;
    attributes.disabled = attributes.enable_on_exec = (how & WATCH_FROM_EXEC) != 0;
    const uint32_t before = set->descriptors.count;
    for (const struct ring *ring = rings->all.items; ring < rings->all.items + rings->all.count; ring++) {
        if (watch_on(rings, ring, &attributes, tid, counters_or_null, set))
            continue;
        while (set->descriptors.count > before)
            close_keeping_errno(set->descriptors.items[--set->descriptors.count]);
        return false;
    }
    return true;
}

/* Reading */

static const void *at_position(const struct rings *rings, const struct ring *ring, uint64_t position) {
    return (const char *)ring->page + rings->page_bytes + position % rings->ring_bytes;
}

/* Records are whole words, so no word wraps around. */
static uint64_t next_time(const struct rings *rings, const struct ring *ring) {
    const uint64_t tail = ring->page->data_tail;
    if (tail == ring->head)
        return UINT64_MAX;
    const struct perf_event_header *header = at_position(rings, ring, tail);
    const size_t stamp =
        header->type == PERF_RECORD_SAMPLE ? sizeof *header : header->size - sizeof(struct stamp);
    return *(const uint64_t *)at_position(rings, ring, tail + stamp + offsetof(struct stamp, time));
}

static const struct perf_event_header *next_record(struct rings *rings, const struct ring *ring) {
    const uint64_t tail = ring->page->data_tail, room = rings->ring_bytes - tail % rings->ring_bytes;
    const struct perf_event_header *header = at_position(rings, ring, tail);
    if (header->size <= room)
        return header;
    memcpy(mempcpy(rings->joined, header, room), at_position(rings, ring, 0), header->size - room);
    return (const struct perf_event_header *)rings->joined;
}

typedef void record_taker(const struct perf_record *record, void *context);

/* Once the backlog is full the rings fill, and the kernel counts what is lost. */
static bool backlog_has_room(struct bytes *backlog) {
    return backlog->size + MAX_RECORD_BYTES <= MAX_BACKLOG_BYTES && bytes_reserve(backlog, MAX_RECORD_BYTES);
}

/* Call with the lock. Without `take`, the records go to the backlog. Records that are written meanwhile wait
 * for the next call, since another ring may not yet show what came before them. */
static void read_rings(struct rings *rings, record_taker *take_or_null, void *context) {
    const uint64_t until = clock_now();
    struct ring *const first = rings->all.items, *const end = first + rings->all.count;
    for (struct ring *ring = first; ring < end; ring++)
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    for (;;) {
        struct ring *earliest = NULL;
        uint64_t earliest_time = until;
        for (struct ring *ring = first; ring < end; ring++) {
            const uint64_t time = next_time(rings, ring);
            earliest = time < earliest_time ? ring : earliest;
            earliest_time = time < earliest_time ? time : earliest_time;
        }
        if (!earliest || (!take_or_null && !backlog_has_room(&rings->backlog)))
            return;
        const struct perf_event_header *header = next_record(rings, earliest);
        struct perf_record record;
        const bool is_wanted = records_read(&rings->event_by_id, header, &record);
        if (is_wanted && take_or_null)
            take_or_null(&record, context);
        else if (is_wanted)
            records_append(&rings->backlog, header, &record);
        __atomic_store_n(&earliest->page->data_tail, earliest->page->data_tail + header->size,
                         __ATOMIC_RELEASE);
    }
}

static void wake_standby_after(const struct rings *rings, uint64_t time) {
    timerfd_settime(rings->timer, 0, &(struct itimerspec){to_timespec(time), to_timespec(time)}, NULL);
}

/* Call with the lock held. It is released in between, so the standby can go on. The backlog is empty
 * afterwards. */
static void read_backlog(struct rings *rings, record_taker *take, void *context) {
    while (rings->backlog.capacity) {
        const struct bytes held = rings->backlog;
        rings->backlog = (struct bytes){0};
        pthread_mutex_unlock(&rings->lock);
        for (size_t at = 0; at < held.size;) {
            const struct perf_event_header *header = (const void *)(held.data + at);
            struct perf_record record;
            records_read(&rings->event_by_id, header, &record);
            take(&record, context);
            at += header->size;
        }
        free(held.data);
        pthread_mutex_lock(&rings->lock);
    }
}

void rings_drain(struct rings *rings, record_taker *take, void *context) {
    pthread_mutex_lock(&rings->lock);
    read_backlog(rings, take, context);
    read_rings(rings, take, context);
    wake_standby_after(rings, rings->standby_delay);
    pthread_mutex_unlock(&rings->lock);
}

static void *stand_by(void *context) {
    struct rings *rings = context;
    uint64_t expirations;
    for (bool is_closing = false;
         !is_closing && TEMP_FAILURE_RETRY(read(rings->timer, &expirations, sizeof expirations)) > 0;) {
        pthread_mutex_lock(&rings->lock);
        is_closing = rings->is_closing;
        read_rings(rings, NULL, NULL);
        pthread_mutex_unlock(&rings->lock);
    }
    return NULL;
}

/* It wakes before a ring is half full. Without it, a delay costs samples, which are counted as lost. */
static void start_standby(struct rings *rings, uint64_t period) {
    const uint64_t half_full = rings->ring_bytes / MAX_RECORD_BYTES / 2 * period;
    rings->standby_delay = half_full < SHORTEST_STANDBY_DELAY  ? SHORTEST_STANDBY_DELAY
                           : half_full > LONGEST_STANDBY_DELAY ? LONGEST_STANDBY_DELAY
                                                               : half_full;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    rings->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (rings->timer >= 0 && pthread_create(&rings->standby, NULL, stand_by, rings) != 0) {
        close(rings->timer);
        rings->timer = -1;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void stop_standby(struct rings *rings) {
    if (rings->timer < 0)
        return;
    pthread_mutex_lock(&rings->lock);
    rings->is_closing = true;
    wake_standby_after(rings, MILLISECOND);
    pthread_mutex_unlock(&rings->lock);
    pthread_join(rings->standby, NULL);
    close(rings->timer);
}
