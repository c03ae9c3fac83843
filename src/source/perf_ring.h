/* Reads the records in a perf event's ring. They are whole words, and may wrap around. Signal-safe. */
#pragma once
#include "perf/counter.h"
#include "sigsafe/trace.h"

enum { MAX_KERNEL_FRAMES = 127 };

static inline uint64_t ring_head(const struct perf_counter *counter) {
    return __atomic_load_n(&counter->ring->data_head, __ATOMIC_ACQUIRE);
}

static inline void ring_release(const struct perf_counter *counter, uint64_t head) {
    __atomic_store_n(&counter->ring->data_tail, head, __ATOMIC_RELEASE);
}

/* A signalled thread's ring is one page, after the page that describes it. */
static inline uint64_t ring_bytes(const struct perf_counter *counter) {
    return counter->mapped / 2;
}

static inline uint64_t record_word(const struct perf_counter *counter, uint64_t record, uint64_t index) {
    const uint64_t *words = (const uint64_t *)((const char *)counter->ring + ring_bytes(counter));
    return words[(record / sizeof *words + index) & (ring_bytes(counter) / sizeof *words - 1)];
}

static inline uint32_t record_type(const struct perf_counter *counter, uint64_t record) {
    return (uint32_t)record_word(counter, record, 0);
}

static inline uint64_t record_after(const struct perf_counter *counter, uint64_t record) {
    const uint64_t size = record_word(counter, record, 0) >> 48;
    return record + (size < sizeof size ? sizeof size : size);
}

/* From the call chain that begins at this word. Gives their number. */
static inline size_t record_kernel_frames(const struct perf_counter *counter, uint64_t record, uint64_t index,
                                          raw_frame frames[MAX_KERNEL_FRAMES]) {
    size_t depth = 0;
    const uint64_t listed = record_word(counter, record, index);
    for (uint64_t i = 1; i <= listed && depth < MAX_KERNEL_FRAMES; i++)
        depth = raw_add_kernel_frame(frames, depth, record_word(counter, record, index + i));
    return depth;
}
