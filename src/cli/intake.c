#include "cli/intake.h"

#include "base/clock.h"
#include "cli/target/process.h"
#include "cli/target/readiness.h"
#include "cli/terminal/interrupt.h"

#include <stdlib.h>

#define SHORTEST_SEARCH_GAP (100 * MILLISECOND)

/* The gap after a search is this many times its CPU time. */
enum { SEARCH_GAP_FACTOR = 100 };

enum { MAX_LATE_NOTES = 20 };

/* Any other verdict means that the process was refused, and is the process_program that it ran then. After an
 * exec it is tried again. */
#define ATTACHED UINT32_MAX

struct outside *intake_outside(const struct intake *intake) {
    for (uint32_t i = 0; i < intake->collection->collectors.count; i++) {
        const struct collector *collector = intake->collection->collectors.items[i];
        if (collector && collector->has_rings && !collector->ending)
            return from_outside_sampler(collector);
    }
    return NULL;
}

static bool add_from_outside(const struct intake *intake, pid_t pid, struct error *error) {
    struct outside *outside = intake_outside(intake);
    if (outside)
        return outside_add(outside, pid, false, error);
    struct collector *collector =
        from_outside_start(&intake->selector->arguments->options.sampling, NULL, error);
    if (collector && outside_add(from_outside_sampler(collector), pid, false, error))
        return collection_add(intake->collection, collector, error);
    if (collector)
        collector->release(collector);
    return false;
}

static bool attach(struct intake *intake, pid_t pid, struct error *error) {
    const struct arguments *arguments = intake->selector->arguments;
    const bool attached = collection_add(
        intake->collection, attached_start(pid, arguments->library, &arguments->options, error), error);
    if (attached)
        idmap_put(&intake->verdicts, (uint64_t)pid, ATTACHED);
    return attached;
}

static void refuse(struct intake *intake, pid_t pid, const struct error *cause_or_null) {
    idmap_put(&intake->verdicts, (uint64_t)pid, process_program(pid));
    if (cause_or_null)
        merged_profile_note(&intake->collection->merged, "Left out: %s pid=%d. %s", origin_of(pid).name, pid,
                            cause_or_null->text);
}

/* A process that has merely ended since it was listed needs no note, unless the user named it. */
static bool needs_note(const struct intake *intake, pid_t pid) {
    const pid_list *named = &intake->selector->named;
    bool is_named = false;
    for (uint32_t i = 0; i < named->count; i++)
        is_named |= named->items[i] == pid;
    return intake->collection->merged.by_process && (is_named || !process_has_ended(pid));
}

/* Attaching takes time, so the JVMs come first. Otherwise the other processes would be sampled for longer. */
bool intake_begin(struct intake *intake, const pid_list *pids, struct error *error) {
    pid_list native = {0};
    bool has_any = false;
    for (uint32_t i = 0; i < pids->count; i++) {
        const pid_t pid = pids->items[i];
        const bool is_native = readiness_is_native(pid);
        if (is_native ? ARRAY_PUSH(&native, pid) || fail_memory(error) : attach(intake, pid, error))
            has_any |= !is_native;
        else
            refuse(intake, pid, needs_note(intake, pid) ? error : NULL);
    }
    for (uint32_t i = 0; i < native.count; i++) {
        if (add_from_outside(intake, native.items[i], error))
            has_any = true;
        else
            refuse(intake, native.items[i], needs_note(intake, native.items[i]) ? error : NULL);
    }
    free(native.items);
    return has_any;
}

/* Limits the notes, since a machine may start thousands of processes that we cannot sample. */
static bool may_note(struct intake *intake, pid_t pid) {
    if (process_has_ended(pid) || interrupt_was_taken())
        return false;
    if (intake->late_notes == MAX_LATE_NOTES)
        merged_profile_note(&intake->collection->merged, "More processes that started later were left out");
    return intake->late_notes++ < MAX_LATE_NOTES;
}

/* A process that may yet become a JVM is sampled from outside meanwhile. */
static void admit(struct intake *intake, pid_t pid) {
    if (!select_is_program(pid)) {
        refuse(intake, pid, NULL);
        return;
    }
    const enum readiness readiness = readiness_now(pid);
    struct error error;
    if (!(readiness == READINESS_ATTACH ? attach(intake, pid, &error)
                                        : add_from_outside(intake, pid, &error)) &&
        readiness != READINESS_TOO_EARLY)
        refuse(intake, pid, may_note(intake, pid) ? &error : NULL);
}

static void attach_to_started_jvms(struct intake *intake) {
    struct outside *outside = intake_outside(intake);
    pid_list *jvms = &intake->starting_jvms;
    if (outside)
        outside_list_new_jvms(outside, jvms);
    for (uint32_t i = jvms->count; i-- > 0 && !interrupt_was_taken();) {
        const pid_t pid = jvms->items[i];
        const enum readiness readiness =
            outside && outside_has(outside, pid) ? readiness_now(pid) : READINESS_NATIVE;
        struct error error;
        if (readiness == READINESS_TOO_EARLY)
            continue;
        jvms->items[i] = jvms->items[--jvms->count];
        if (readiness == READINESS_ATTACH && attach(intake, pid, &error))
            outside_leave(outside, pid);
        else if (readiness == READINESS_ATTACH && may_note(intake, pid))
            merged_profile_note(&intake->collection->merged,
                                "%s pid=%d is sampled from outside, without Java frames. %s",
                                origin_of(pid).name, pid, error.text);
    }
}

/* A child inherits the events, but may then become another user's, or move to another cgroup. */
static void drop_unselected(struct outside *outside, const pid_list *selected) {
    pid_list forked = {0};
    struct idmap is_selected = {0};
    outside_list_forked(outside, &forked);
    bool is_whole = true;
    for (uint32_t i = 0; forked.count && i < selected->count; i++)
        is_whole &= idmap_put(&is_selected, (uint64_t)selected->items[i], 0);
    for (uint32_t i = 0, ignored; is_whole && i < forked.count; i++)
        if (!idmap_get(&is_selected, (uint64_t)forked.items[i], &ignored))
            outside_leave(outside, forked.items[i]);
    idmap_clear(&is_selected);
    free(forked.items);
}

/* Keeps the verdicts that still hold, and lists the processes that have none. */
static void find_new(struct intake *intake, pid_list *selected) {
    const struct outside *outside = intake_outside(intake);
    struct idmap kept = {0};
    uint32_t count = 0;
    for (uint32_t i = 0, verdict; i < selected->count; i++) {
        const pid_t pid = selected->items[i];
        if (idmap_get(&intake->verdicts, (uint64_t)pid, &verdict) &&
            (verdict == ATTACHED || verdict == process_program(pid)))
            idmap_put(&kept, (uint64_t)pid, verdict);
        else if (!outside || !outside_has(outside, pid))
            selected->items[count++] = pid;
    }
    selected->count = count;
    idmap_clear(&intake->verdicts);
    intake->verdicts = kept;
}

/* A cgroup may be gone for a while, as when its service restarts. */
static void search(struct intake *intake) {
    const struct arguments *arguments = intake->selector->arguments;
    const uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct outside *outside = intake_outside(intake);
    pid_list pids = {0};
    struct error ignored;
    if (select_again(intake->selector, &pids, &ignored)) {
        if (outside && !arguments->targets.count && !arguments->with_children)
            drop_unselected(outside, &pids);
        find_new(intake, &pids);
    } else {
        pids.count = 0;
    }
    const uint64_t gap = (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * SEARCH_GAP_FACTOR;
    intake->next_search = clock_now() + (gap > SHORTEST_SEARCH_GAP ? gap : SHORTEST_SEARCH_GAP);
    for (uint32_t i = 0; i < pids.count && !interrupt_was_taken(); i++)
        admit(intake, pids.items[i]);
    free(pids.items);
}

void intake_go_on(struct intake *intake) {
    const struct arguments *arguments = intake->selector->arguments;
    attach_to_started_jvms(intake);
    if ((arguments_select(arguments) || arguments->with_children) && clock_now() >= intake->next_search)
        search(intake);
}

void intake_clear(struct intake *intake) {
    idmap_clear(&intake->verdicts);
    free(intake->starting_jvms.items);
}
