/* Perf events on other processes' threads, and what they report, in order of time. There is one ring for each
 * processor, since only then do new threads inherit an event. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "base/maps.h"
#include "base/perf_settings.h"
#include "native/registers.h"

#include <sys/types.h>

struct rings;

struct ring_plan {
    uint64_t period;
    bool user_only, kernel_only, kernel_frames;
    bool with_counters; /* which may come far more often than the period says */
};

enum news_kind { NEWS_SAMPLE, NEWS_MAPPING, NEWS_THREAD, NEWS_THREAD_END, NEWS_NAME, NEWS_EXEC, NEWS_LOSS };

/* What it points to lasts as long as the call that brings it. */
struct news {
    enum news_kind kind;
    pid_t pid, tid;
    uint64_t time; /* by clock_now */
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
        const char *name;
        uint64_t lost;
    };
};

typedef ARRAY(int) descriptor_list;

/* The caller owns the result, if not NULL. `waiting_room` is an epoll descriptor that is to wake when a ring
 * fills. Where the kernel may not be watched, the plan becomes `user_only`. */
struct rings *rings_new(struct ring_plan *plan, int waiting_room, struct error *error);
void rings_free(struct rings *rings_or_null);

enum { WATCH_SAMPLES = 1, WATCH_FROM_EXEC = 2 };

/* Watches a thread and those that it starts, until the caller closes the descriptors that this adds. Without
 * WATCH_SAMPLES the clock brings only the other news. Sets errno on failure, and adds none. */
bool rings_watch(struct rings *rings, pid_t tid, unsigned how, const struct perf_settings *counters_or_null,
                 descriptor_list *descriptors);

/* Whether a sample of an inherited event can have its group's counts. */
bool rings_can_count_groups(void);

void rings_drain(struct rings *rings, void (*take)(const struct news *news, void *context), void *context);
