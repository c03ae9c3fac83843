/* What we ask the kernel to write about other processes, and how that is read. */
#pragma once
#include "base/error.h"
#include "base/hash_table.h"
#include "base/perf_settings.h"
#include "base/proc.h"
#include "native/registers.h"
#include "source/period.h"

#include <linux/perf_event.h>

struct ring_plan {
    struct period period;
    bool user_only, kernel_only, kernel_frames;
    bool with_counters; /* which may come far more often than the period says */
};

enum record_kind {
    RECORD_SAMPLE,
    RECORD_MAPPING,
    RECORD_FORK,
    RECORD_THREAD,
    RECORD_THREAD_END,
    RECORD_NAME,
    RECORD_EXEC,
    RECORD_LOSS
};

/* Its pointers are valid only during the call that delivers it. */
struct perf_record {
    enum record_kind kind;
    pid_t pid, tid;
    uint64_t time; /* by clock_now */
    uint64_t id;   /* of the event that we opened, also if a copy of it wrote the record */
    uint32_t cpu;
    uint32_t event; /* which of the counters wrote it, plus one; 0 for the clock */
    union {
        struct {
            const uint64_t *counts; /* of a group for which its leader samples, or NULL */
            uint64_t group_size;
            const uint64_t *kernel; /* a call chain as the kernel gives it */
            uint64_t kernel_depth;
            struct registers registers; /* zeros for a 32-bit program */
            struct stack_memory stack;
            bool stack_goes_on; /* beyond the copy */
        } sample;
        struct mapping mapping; /* executable */
        pid_t parent_tid;
        pid_t child; /* the process that this thread has forked */
        const char *name;
        uint64_t lost;
    };
};

/* Every record but a sample ends with these, and a sample begins with them. */
struct stamp {
    int32_t pid, tid;
    uint64_t time, id;
    uint32_t cpu, reserved;
};

/* Chooses the clock event, which also delivers all the other records. If we may not sample the kernel, the
 * plan becomes `user_only`. */
bool records_choose_clock(struct perf_event_attr *clock, struct ring_plan *plan, struct error *error);

/* A counter's records have the same layout as the clock's. */
struct perf_event_attr records_counter_attributes(const struct perf_event_attr *clock,
                                                  const struct perf_spec *spec, bool leads);

/* Whether a sample of an inherited event can have its group's counts. */
bool records_can_count_groups(void);

enum { HAS_GROUP_COUNTS = 1 << 8 };

/* The map gives each counter's `event` as the record has it, perhaps with HAS_GROUP_COUNTS. False for a
 * record of no interest. */
bool records_read(const struct idmap *event_by_id, const struct perf_event_header *header,
                  struct perf_record *record);

/* Appends a record that has been read, without the room that its stack did not need. */
void records_append(struct bytes *to, const struct perf_event_header *header,
                    const struct perf_record *record);
