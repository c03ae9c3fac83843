#include "format/jfr/informational.h"

#include "base/clock.h"
#include "base/gauges.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/version.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

static void add_float(struct jfr_chunk *chunk, uint64_t amount, uint64_t unit) {
    const float value = (float)((double)amount / (double)unit);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htobe32(bits);
    bytes_add(&chunk->out, &bits, sizeof bits);
}

static const char *fact(const struct jfr_chunk *chunk, const char *key) {
    const char *value = profile_fact(chunk->profile, key);
    return value ? value : "";
}

void jfr_add_active_recording(struct jfr_chunk *chunk) {
    const size_t start = begin_event(chunk, JFR_RECORDING, chunk->start);
    ADD_NUMBERS(chunk, 1);
    add_text(chunk, "sonde " SONDE_VERSION);
    add_text(chunk, "sonde.jfr");
    ADD_NUMBERS(chunk, INT64_MAX, 0, chunk->start / MILLISECOND, INT64_MAX);
    jfr_end_event(&chunk->out, start);
}

static void add_system(struct jfr_chunk *chunk) {
    char system[512];
    snprintf(system, sizeof system, "uname: %s", fact(chunk, FACT_SYSTEM));
    size_t start = begin_event(chunk, JFR_OS_INFORMATION, chunk->start);
    add_text(chunk, system);
    jfr_end_event(&chunk->out, start);
    const uint16_t processors = (uint16_t)strtoul(fact(chunk, FACT_PROCESSORS), NULL, 10);
    start = begin_event(chunk, JFR_CPU_INFORMATION, chunk->start);
    add_text(chunk, fact(chunk, FACT_ARCHITECTURE));
    add_text(chunk, fact(chunk, FACT_PROCESSOR));
    ADD_NUMBERS(chunk, 1, processors, processors);
    jfr_end_event(&chunk->out, start);
    if (!*fact(chunk, FACT_JVM))
        return;
    start = begin_event(chunk, JFR_JVM_INFORMATION, chunk->start);
    add_text(chunk, fact(chunk, FACT_JVM_NAME));
    add_text(chunk, fact(chunk, *fact(chunk, FACT_JVM_VERSION) ? FACT_JVM_VERSION : FACT_JVM));
    add_text(chunk, fact(chunk, FACT_JVM_ARGUMENTS));
    add_text(chunk, fact(chunk, FACT_JVM_FLAGS));
    add_text(chunk, fact(chunk, FACT_JAVA_ARGUMENTS));
    ADD_NUMBERS(chunk, strtoull(fact(chunk, FACT_JVM_START), NULL, 10), chunk->profile->pid);
    jfr_end_event(&chunk->out, start);
}

/* The facts may come later than the chunk's first piece. */
static void add_information_once(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    if (chunk->has_information)
        return;
    chunk->has_information = *fact(chunk, FACT_SYSTEM);
    if (chunk->has_information && !(chunk->omissions & JFR_NO_SYSTEM_INFO))
        add_system(chunk);
    for (uint32_t i = 0; i < profile->facts.count && !(chunk->omissions & JFR_NO_PROPERTIES); i++) {
        const char *key = profile_text(profile, profile->facts.items[i].key);
        if (!starts_with(key, FACT_PROPERTY))
            continue;
        const size_t start = begin_event(chunk, JFR_PROPERTY, chunk->start);
        add_text(chunk, key + strlen(FACT_PROPERTY));
        add_text(chunk, profile_text(profile, profile->facts.items[i].value));
        jfr_end_event(&chunk->out, start);
        chunk->has_information = true;
    }
}

static void add_libraries(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (; chunk->libraries < profile->files.count && !(chunk->omissions & JFR_NO_LIBRARIES);
         chunk->libraries++) {
        const struct native_file *file = &profile->files.items[chunk->libraries];
        const size_t start = begin_event(chunk, JFR_LIBRARY, chunk->start);
        add_text(chunk, profile_text(profile, file->path));
        ADD_NUMBERS(chunk, file->low, file->end);
        jfr_end_event(&chunk->out, start);
    }
}

/* The points of one time lie together, in the order of enum gauge. */
static void add_loads_and_heap(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    uint64_t values[GAUGES + 1] = {0};
    for (uint32_t i = 0; i < profile->series.count; i++) {
        const struct series_point *point = &profile->series.items[i];
        const enum gauge gauge = gauge_named(profile_text(profile, point->name));
        values[gauge] = point->value;
        if (gauge == GAUGE_MACHINE_LOAD && !(chunk->omissions & JFR_NO_CPU_LOAD)) {
            const size_t start = begin_event(chunk, JFR_CPU_LOAD, point->time);
            for (enum gauge load = 0; load <= GAUGE_MACHINE_LOAD; load++)
                add_float(chunk, values[load], PARTS_PER_MILLION);
            jfr_end_event(&chunk->out, start);
        } else if (gauge == GAUGE_HEAP_USED && !(chunk->omissions & JFR_NO_HEAP_SUMMARY)) {
            const uint64_t committed = values[GAUGE_HEAP_COMMITTED];
            const size_t start = begin_event(chunk, JFR_HEAP_SUMMARY, point->time);
            ADD_NUMBERS(chunk, chunk->pauses, JFR_AFTER_GC, 0, committed, committed, committed, committed,
                        point->value);
            jfr_end_event(&chunk->out, start);
        }
    }
}

static void add_pauses_and_windows(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *interval = &profile->intervals.items[i];
        const enum event_id event = interval_event(profile, interval);
        const bool is_pause = event == EVENT_GC && !(chunk->omissions & JFR_NO_PAUSES);
        if (!is_pause && event != EVENT_TTSP && event != EVENT_WINDOW)
            continue;
        const size_t start = begin_event(chunk, is_pause ? JFR_GC_PAUSE : JFR_WINDOW, interval->start);
        ADD_NUMBERS(chunk, interval->duration, jfr_thread_key(&chunk->pools, interval->thread));
        if (is_pause) {
            ADD_NUMBERS(chunk, ++chunk->pauses);
            add_text(chunk, profile_text(profile, interval->name));
        }
        jfr_end_event(&chunk->out, start);
    }
}

/* async-profiler's reader accepts these strings only in Latin-1. */
static void add_latin1(struct jfr_chunk *chunk, uint32_t string) {
    const char *text = profile_text(chunk->profile, string);
    ADD_NUMBERS(chunk, JFR_LATIN1, strlen(text));
    bytes_add(&chunk->out, text, strlen(text));
}

static void add_processes(struct jfr_chunk *chunk) {
    for (uint32_t i = 0; i < chunk->profile->processes.count; i++) {
        const struct process_sample *process = &chunk->profile->processes.items[i];
        const size_t start = begin_event(chunk, JFR_PROCESS_SAMPLE, process->time);
        ADD_NUMBERS(chunk, process->pid, process->parent);
        add_latin1(chunk, process->name);
        add_latin1(chunk, process->command);
        ADD_NUMBERS(chunk, process->user, process->state % 128, process->start / MILLISECOND);
        add_float(chunk, process->user_time, SECOND);
        add_float(chunk, process->system_time, SECOND);
        add_float(chunk, process->load, PARTS_PER_MILLION);
        ADD_NUMBERS(chunk, process->threads, process->size, process->resident, process->anonymous,
                    process->of_files, process->shared, process->minor_faults, process->major_faults,
                    process->read, process->written);
        jfr_end_event(&chunk->out, start);
    }
}

void jfr_add_informational(struct jfr_chunk *chunk) {
    add_information_once(chunk);
    add_libraries(chunk);
    add_pauses_and_windows(chunk);
    add_loads_and_heap(chunk);
    add_processes(chunk);
}

void jfr_add_log(struct jfr_chunk *chunk) {
    const struct profile *profile = chunk->profile;
    for (uint32_t i = 0; i < profile->notes.count; i++) {
        const size_t start = begin_event(chunk, JFR_LOG, chunk->start);
        ADD_NUMBERS(chunk, JFR_LEVEL_INFO);
        add_text(chunk, profile_text(profile, profile->notes.items[i]));
        jfr_end_event(&chunk->out, start);
    }
}
