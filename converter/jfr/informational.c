#include "converter/jfr/informational.h"

#include "base/gauges.h"
#include "base/secrets.h"
#include "format/jfr/schema.h"

#include <endian.h>
#include <stdlib.h>

static const enum jfr_type read_types[] = {JFR_JVM_INFORMATION, JFR_OS_INFORMATION, JFR_GC_PAUSE,
                                           JFR_WINDOW,          JFR_CPU_LOAD,       JFR_HEAP_SUMMARY};
enum { TYPES_OF_FACTS = 2 };

void informational_mark_types(struct chunk_types *types, unsigned first_use, bool only_facts) {
    for (unsigned i = 0; i < (only_facts ? TYPES_OF_FACTS : COUNT_OF(read_types)); i++) {
        struct chunk_type *type = type_named(types, jfr_type_name(read_types[i]));
        if (type)
            type->use = first_use + i;
    }
}

/* The JDK records arguments with their secrets, so remove those: our output gets shared. */
static void add_fact(struct events *events, const char *key, const struct record *record, enum role role) {
    struct merger *merger = &events->loader->merger;
    const uint32_t given = constant_text(events->constants, record, role);
    char text[COMMAND_BYTES];
    line_without_secrets(profile_text(merger->profile, given), text);
    text[strcspn(text, "\n")] = '\0';
    const uint32_t name = *text ? merge_text(merger, key) : 0;
    if (name)
        merge_fact(merger, (struct fact){0, name, merge_text(merger, text)});
}

static void add_point(struct merger *merger, enum gauge gauge, uint64_t time, uint64_t value) {
    const uint32_t name = merge_text(merger, gauge_types[gauge].name);
    PROFILE_ADD(
        merger->profile, series,
        (struct series_point){name, merge_text(merger, gauge_types[gauge].unit), .time = time, value});
}

static uint64_t share_in(const struct events *events, const struct record *record, enum role role) {
    const struct slot *slot = &record->slots[role];
    uint32_t bits = 0;
    if (record_has(record, role) && !slot->field->is_pooled && !slot->field->is_list &&
        events->constants->types->list.items[slot->field->type].shape == SHAPE_FLOAT)
        memcpy(&bits, slot->at, sizeof bits);
    bits = be32toh(bits);
    float share;
    memcpy(&share, &bits, sizeof share);
    return share > 0 && share <= 1 ? (uint64_t)((double)share * PARTS_PER_MILLION) : 0;
}

void informational_read(struct events *events, unsigned use, const struct record *record) {
    struct merger *merger = &events->loader->merger;
    const enum jfr_type type = read_types[use];
    const uint64_t time = chunk_time(&events->clock, record_number(record, ROLE_TIME));
    if (type == JFR_JVM_INFORMATION) {
        add_fact(events, FACT_JVM, record, ROLE_JVM_VERSION);
        add_fact(events, FACT_JVM_ARGUMENTS, record, ROLE_JVM_ARGUMENTS);
        add_fact(events, FACT_JAVA_ARGUMENTS, record, ROLE_JAVA_ARGUMENTS);
        merger->profile->pid =
            record_has(record, ROLE_PID) ? (uint32_t)record_number(record, ROLE_PID) : merger->profile->pid;
    } else if (type == JFR_OS_INFORMATION) {
        add_fact(events, FACT_SYSTEM, record, ROLE_OS_VERSION);
    } else if (type == JFR_CPU_LOAD) {
        for (enum gauge load = 0; load <= GAUGE_MACHINE_LOAD; load++)
            add_point(merger, load, time, share_in(events, record, ROLE_USER_LOAD + load));
    } else if (type == JFR_HEAP_SUMMARY) {
        add_point(merger, GAUGE_HEAP_USED, time, record_number(record, ROLE_HEAP_USED));
    } else {
        const uint32_t kind =
            merge_text(merger, event_types[type == JFR_WINDOW ? EVENT_WINDOW : EVENT_GC].name);
        loader_add_interval(
            events->loader,
            (struct interval){kind, constant_text(events->constants, record, ROLE_NAME), .start = time,
                              .duration =
                                  chunk_nanoseconds(&events->clock, record_number(record, ROLE_DURATION))});
    }
}
