#include "outside/rings.h"

#include "base/clock.h"
#include "base/idmap.h"
#include "outside/perf_registers.h"
#include "perf/counter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_RECORD_BYTES = 1 << 16,
    STACK_BYTES = 63 << 10, /* the kernel gives less when the rest of the record needs the room */
    SMALLEST_RING_BYTES = 2 * MAX_RECORD_BYTES,
    ALL_RINGS_BYTES = 128 << 20,
    HAS_GROUP_COUNTS = 1 << 8,
};
#define RING_SPAN (100 * MILLISECOND)

struct ring {
    int fd, cpu;
    struct perf_event_mmap_page *page;
    uint64_t head; /* as far as this drain goes */
};

struct rings {
    struct perf_event_attr attributes;
    size_t page_bytes, ring_bytes;
    ARRAY(struct ring) all;
    struct idmap event_by_id; /* as the news has it, perhaps with HAS_GROUP_COUNTS */
    uint64_t joined[MAX_RECORD_BYTES / sizeof(uint64_t)]; /* a record that wraps around, made whole */
};

/* Every record but a sample ends with these, and a sample begins with them. */
struct stamp {
    int32_t pid, tid;
    uint64_t time, id;
    uint32_t cpu, reserved;
};

static int open_event(const struct perf_event_attr *attributes, pid_t tid, int cpu) {
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool can_open(struct perf_event_attr attributes) {
    attributes.disabled = true;
    const int fd = open_event(&attributes, 0, -1);
    return fd >= 0 && close(fd) == 0;
}

static struct perf_event_attr attributes_for(const struct ring_plan *plan) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = plan->period,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTERS_WANTED,
        .sample_stack_user = STACK_BYTES,
        .exclude_kernel = plan->user_only,
        .exclude_user = plan->kernel_only,
        .exclude_callchain_kernel = !plan->kernel_frames || plan->user_only,
        .exclude_callchain_user = true,
        .inherit = true,
        .inherit_thread = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

/* Before Linux 5.13, child processes inherit the events too, and their news is passed over. */
static bool choose_attributes(struct rings *rings, struct ring_plan *plan, struct error *error) {
    for (;;) {
        rings->attributes = attributes_for(plan);
        if (can_open(rings->attributes))
            return true;
        rings->attributes.inherit_thread = false;
        if (can_open(rings->attributes))
            return true;
        if (errno != EACCES || plan->user_only || plan->kernel_only)
            break;
        plan->user_only = true;
    }
    struct error cause;
    fail_errno(&cause, "they are not available");
    return fail(error,
                "A process that is not a JVM is sampled by perf events, and %s. Run sonde as root, set "
                "sysctl kernel.perf_event_paranoid=%d, or launch the program with: sonde -- COMMAND",
                cause.text, plan->kernel_only ? 1 : 2);
}

static void close_rings(struct rings *rings) {
    for (const struct ring *ring = rings->all.items; rings->all.count; ring++, rings->all.count--) {
        munmap(ring->page, rings->page_bytes + rings->ring_bytes);
        close(ring->fd);
    }
}

/* Each belongs to an idle event of our own, so it outlives any thread that writes to it. */
static bool open_rings(struct rings *rings, int cpus, int waiting_room) {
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
        const int fd = open_event(&idle, 0, cpu);
        if (fd < 0 && errno == ENODEV)
            continue;
        void *page = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (page != MAP_FAILED &&
            epoll_ctl(waiting_room, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0 &&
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

struct rings *rings_new(struct ring_plan *plan, int waiting_room, struct error *error) {
    struct rings *rings = calloc(1, sizeof *rings);
    if (!rings || !choose_attributes(rings, plan, error)) {
        if (!rings)
            fail_memory(error);
        free(rings);
        return NULL;
    }
    const int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    rings->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    rings->ring_bytes = 8UL * SMALLEST_RING_BYTES;
    while ((plan->with_counters || rings->ring_bytes < RING_SPAN / plan->period * MAX_RECORD_BYTES) &&
           2 * rings->ring_bytes * (size_t)cpus <= ALL_RINGS_BYTES)
        rings->ring_bytes *= 2;
    for (; rings->ring_bytes >= SMALLEST_RING_BYTES; rings->ring_bytes /= 2)
        if (open_rings(rings, cpus, waiting_room))
            return rings;
    fail_errno(error, "Cannot lock memory for perf's rings (sysctl kernel.perf_event_mlock_kb allows more)");
    rings_free(rings);
    return NULL;
}

void rings_free(struct rings *rings_or_null) {
    if (!rings_or_null)
        return;
    close_rings(rings_or_null);
    free(rings_or_null->all.items);
    idmap_clear(&rings_or_null->event_by_id);
    free(rings_or_null);
}

bool rings_can_count_groups(void) {
    struct perf_event_attr attributes =
        attributes_for(&(struct ring_plan){.period = SECOND, .user_only = true});
    attributes.sample_type |= PERF_SAMPLE_READ;
    return can_open(attributes);
}

/* Its records have the clock's form. A symbol's address means nothing after an exec. */
static struct perf_event_attr counter_attributes(const struct perf_event_attr *clock,
                                                 const struct perf_spec *spec, bool leads) {
    struct perf_event_attr attributes = perf_attributes(spec);
    attributes.sample_type = clock->sample_type | (spec->leader_samples ? PERF_SAMPLE_READ : 0);
    attributes.read_format = spec->leader_samples ? PERF_FORMAT_GROUP : 0;
    attributes.sample_regs_user = clock->sample_regs_user;
    attributes.sample_stack_user = clock->sample_stack_user;
    attributes.exclude_callchain_kernel = clock->exclude_callchain_kernel || spec->exclude_kernel;
    attributes.exclude_callchain_user = attributes.inherit = attributes.sample_id_all =
        attributes.use_clockid = true;
    attributes.clockid = clock->clockid;
    attributes.inherit_thread = clock->inherit_thread;
    attributes.remove_on_exec = clock->inherit_thread && *spec->symbol;
    attributes.disabled = attributes.enable_on_exec = leads && clock->enable_on_exec;
    return attributes;
}

static bool add_event(struct rings *rings, const struct ring *ring, const struct perf_event_attr *attributes,
                      pid_t tid, int group, uint32_t event, descriptor_list *descriptors) {
    const int fd = (int)syscall(SYS_perf_event_open, attributes, tid, ring->cpu, group, PERF_FLAG_FD_CLOEXEC);
    uint64_t id;
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 &&
        (!event || idmap_put(&rings->event_by_id, id, event)) &&
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 && ARRAY_PUSH(descriptors, fd))
        return true;
    const int cause = errno;
    close(fd);
    errno = cause;
    return false;
}

static bool watch_on(struct rings *rings, const struct ring *ring, const struct perf_event_attr *clock,
                     pid_t tid, const struct perf_settings *counters_or_null, descriptor_list *descriptors) {
    bool added = add_event(rings, ring, clock, tid, -1, 0, descriptors);
    const uint32_t first = descriptors->count;
    for (uint32_t i = 0; added && counters_or_null && i < counters_or_null->count; i++) {
        const struct perf_spec *spec = &counters_or_null->events[i];
        const struct perf_event_attr attributes = counter_attributes(clock, spec, spec->leader == i);
        added = add_event(rings, ring, &attributes, tid,
                          spec->leader == i ? -1 : descriptors->items[first + spec->leader],
                          (i + 1) | (spec->leader_samples ? HAS_GROUP_COUNTS : 0), descriptors);
    }
    return added;
}

bool rings_watch(struct rings *rings, pid_t tid, unsigned how, const struct perf_settings *counters_or_null,
                 descriptor_list *descriptors) {
    struct perf_event_attr attributes = rings->attributes;
    attributes.config = how & WATCH_SAMPLES ? attributes.config : PERF_COUNT_SW_DUMMY;
    attributes.disabled = attributes.enable_on_exec = (how & WATCH_FROM_EXEC) != 0;
    const uint32_t before = descriptors->count;
    for (const struct ring *ring = rings->all.items; ring < rings->all.items + rings->all.count; ring++) {
        if (watch_on(rings, ring, &attributes, tid, counters_or_null, descriptors))
            continue;
        const int cause = errno;
        while (descriptors->count > before)
            close(descriptors->items[--descriptors->count]);
        errno = cause;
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

static void read_sample(const uint64_t *word, bool has_counts, struct news *news) {
    news->sample.group_size = has_counts ? *word++ : 0;
    news->sample.counts = has_counts ? word : NULL;
    word += news->sample.group_size;
    news->sample.kernel_depth = *word++;
    news->sample.kernel = word;
    word += news->sample.kernel_depth;
    const uint64_t abi = *word++;
    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    for (size_t i = 0; i < COUNT_OF(perf_register_order); i++)
        news->sample.registers.value[perf_register_order[i]] = *word++;
    news->sample.registers.interrupted = true;
    const uint64_t room = *word++, copied = room ? word[room / sizeof *word] : 0,
                   sp = news->sample.registers.value[DWARF_SP];
    news->sample.stack = (struct stack_memory){sp, sp + copied, (uintptr_t)word - sp};
    news->sample.stack_goes_on = room && copied == room;
}

static bool read_news(const struct rings *rings, const struct perf_event_header *header, struct news *news) {
    const bool is_sample = header->type == PERF_RECORD_SAMPLE;
    const struct stamp *stamp = is_sample ? (const void *)(header + 1)
                                          : (const struct stamp *)((const char *)header + header->size) - 1;
    *news = (struct news){.pid = stamp->pid, .tid = stamp->tid, .time = stamp->time, .cpu = stamp->cpu};
    uint32_t event = 0;
    idmap_get(&rings->event_by_id, stamp->id, &event);
    news->event = event % HAS_GROUP_COUNTS;
    const uint64_t *word = (const uint64_t *)(header + 1);
    const int32_t *id = (const int32_t *)word;
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        read_sample((const uint64_t *)(stamp + 1), event & HAS_GROUP_COUNTS, news);
        return true;
    case PERF_RECORD_MMAP2: /* ids, address, length, offset, device, inode, generation, flags, path */
        news->kind = NEWS_MAPPING;
        news->mapping =
            (struct mapping){word[1], word[1] + word[2], word[3], word[5], (const char *)&word[8], true};
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: /* pid, its parent, tid, its parent */
        news->kind = header->type == PERF_RECORD_FORK ? NEWS_THREAD : NEWS_THREAD_END;
        news->pid = id[0];
        news->tid = id[2];
        news->parent_tid = id[3];
        return true;
    case PERF_RECORD_COMM:
        news->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? NEWS_EXEC : NEWS_NAME;
        news->tid = id[1];
        news->name = (const char *)&word[1];
        return true;
    case PERF_RECORD_LOST:
        news->kind = NEWS_LOSS;
        news->lost = word[1];
        return true;
    default:
        return false;
    }
}

/* Later records wait for the next drain, since another ring may not show what came before them yet. */
void rings_drain(struct rings *rings, void (*take)(const struct news *news, void *context), void *context) {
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
        if (!earliest)
            return;
        const struct perf_event_header *header = next_record(rings, earliest);
        struct news news;
        if (read_news(rings, header, &news))
            take(&news, context);
        __atomic_store_n(&earliest->page->data_tail, earliest->page->data_tail + header->size,
                         __ATOMIC_RELEASE);
    }
}
