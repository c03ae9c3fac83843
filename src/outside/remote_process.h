/* One process that is sampled from outside, and its samples so far. Needs the peek guard. */
#pragma once
#include "base/cgroup.h"
#include "base/hash_table.h"
#include "outside/address_space.h"
#include "outside/rings.h"
#include "resolve/segment.h"
#include "resolve/timeline.h"
#include "source/environment/gauge_reader.h"
#include "source/environment/processes.h"
#include "source/memory/rss.h"
#include "source/recorder.h"
#include "source/ticker.h"
#include "source/wall/pending_samples.h"
#include "source/wall/thread_events.h"

struct remote_thread {
    pid_t tid, own_id;
    char name[16];
    uint64_t *counts; /* owned: of its groups so far, by processor and event; or NULL */
    /* For the wall clock */
    uint64_t progress;     /* changes when it runs */
    sample_handle blocked; /* where it is blocked, if it is */
    struct last_stop {
        uintptr_t pc, sp;
        sample_handle sample;
    } last_stops[2]; /* where it last waited for a processor, and was last blocked */
    bool has_run;
    struct switch_log switches;
    struct pending_samples pending;
    struct unseen_work unseen;
};

struct remote_counters {
    struct perf_settings settings;     /* with the real periods */
    uint64_t indexes[MAX_PERF_EVENTS]; /* see period.h */
    char note[256];
};

struct tick_times {
    uint64_t all, kernel, cpu;
};

struct remote_process {
    pid_t pid;
    char name[16];
    char cgroup[CGROUP_NAME_BYTES];
    const struct sampling_settings *settings;
    struct remote_counters *counters; /* owned; NULL if only the clock is wanted */
    struct event_set *events;
    uint64_t clock_index; /* see period.h */
    ARRAY(struct remote_thread) threads;
    struct idmap thread_by_tid;
    struct space space;
    bool is_nested; /* in another PID namespace */
    bool is_forked; /* during the run, by a process whose events it has inherited */
    bool has_ended;
    bool is_left; /* to its agent, or no longer wanted */
    uint64_t sampled_time;
    struct process_clocks latest;
    struct tick_times at_last_tick;
    uint32_t unwatched; /* threads for which no event could be opened */
    bool hides_blocked_threads;
    bool has_nameless_code; /* in a sample, and written by a JIT */

    bool awaits_exec; /* until then its command line is that of its launcher */
    struct process_facts facts;
    struct rss rss;
    struct gauge_reader gauges;
    struct process_lister processes;
    struct error rss_error;
    struct segment *segment;
    struct recorder *recorder; /* made at the first sample */
};

/* The caller owns the result, if not NULL. It borrows the settings. */
struct remote_process *remote_new(pid_t pid, const struct sampling_settings *settings);

/* Like remote_new, for a child that a thread forked at that time. The child may have ended already. */
struct remote_process *remote_new_forked(pid_t pid, struct remote_process *parent, pid_t parent_tid,
                                         uint64_t time);
void remote_free(struct remote_process *process_or_null);

/* Returns a thread's id in the process's own PID namespace. Outputs and filters use that id. */
pid_t remote_own_id(const struct remote_process *process, pid_t tid);

/* The result is valid until the next thread is added or removed. Both functions may return NULL. */
struct remote_thread *remote_thread(const struct remote_process *process, pid_t tid);
struct remote_thread *remote_add_thread(struct remote_process *process, pid_t tid, const char *name);
void remote_remove_thread(struct remote_process *process, pid_t tid);

/* Reads the command and the cgroup, if the command is not known. Call it repeatedly: the kernel reports an
 * exec before the new command can be read. */
void remote_read_facts(struct remote_process *process);

/* Reads the resident memory if rss is being recorded, and a reading is due or `now` is set. */
void remote_update_rss(struct remote_process *process, bool now);

/* Also notices that the process is gone. */
void remote_read_clocks(struct remote_process *process);

/* NULL when memory runs out. */
struct recorder *remote_recorder(struct remote_process *process);

/* Begins a capture for the thread. After success, call capture_end. */
bool remote_capture(struct remote_process *process, struct capture *capture, unsigned event,
                    const struct remote_thread *thread);

/* Gives the capture the stack in a copy. `goes_on` says that the real one is deeper. */
void remote_walk(struct remote_process *process, struct capture *capture, struct registers registers,
                 const struct stack_memory *stack, bool goes_on);

/* Call after the samples have been handed over. Replaces the store if it has grown large, since old stacks
 * would fill it in the end. */
void remote_renew(struct remote_process *process);

/* Brings a process up to date with what the kernel has reported of it. Needs the peek guard. `period` is the
 * clock's, and the name is as for outside_new. True if that has counted a sample. */
bool remote_apply_record(const struct perf_record *record, struct remote_process *process,
                         struct period period, const char *agent_name_or_null);

/* Makes a profile of what a process has collected, and says what it lacks. Needs the peek guard. The process
 * goes on with no samples. The caller owns the result, which is NULL when memory runs out. */
struct profile *remote_take_profile(struct remote_process *process, const struct ring_plan *plan);

/* Reads the gauges, and the machine's processes if they were asked for, when either is due. */
void remote_read_environment(struct remote_process *process);
