#include "resolve/environment.h"

static void add_point(struct profile *profile, struct gauge_type type, uint64_t time, uint64_t value) {
    const uint32_t name = strings_add(&profile->strings, type.name);
    PROFILE_ADD(profile, series,
                (struct series_point){name, strings_add(&profile->strings, type.unit),
                                      .time = time > profile->times.start ? time : profile->times.start,
                                      value});
}

static uint64_t load_of(const struct gauge_reading *reading, uint64_t time) {
    const double load = (double)time / (double)(reading->time - reading[-1].time) / reading->processors;
    return load < 1 ? (uint64_t)(load * PARTS_PER_MILLION) : PARTS_PER_MILLION;
}

/* A first reading has no earlier one to subtract, so it gives only sizes. The kernel counts the machine's
 * time more coarsely than the process's. */
static void add_reading(struct profile *profile, const struct gauge_reading *reading, uint64_t epoch) {
    uint64_t own_time = 0;
    for (enum gauge gauge = reading->is_first ? GAUGE_QUOTA : 0; gauge < GAUGES; gauge++) {
        const uint64_t now = reading->values[gauge],
                       before = gauge < GAUGE_QUOTA ? reading[-1].values[gauge] : 0;
        uint64_t value = now > before ? now - before : 0;
        if (!(reading->known >> gauge & 1) && (gauge >= GAUGE_QUOTA || !value))
            continue;
        own_time += gauge < GAUGE_MACHINE_LOAD ? value : 0;
        value = gauge == GAUGE_MACHINE_LOAD && value < own_time ? own_time : value;
        if (gauge > GAUGE_MACHINE_LOAD || reading->processors)
            add_point(profile, gauge_types[gauge], reading->time + epoch,
                      gauge > GAUGE_MACHINE_LOAD ? value : load_of(reading, value));
    }
}

static void add_series(struct environment_mark *mark, const struct recording *recording,
                       struct profile *profile, uint64_t epoch) {
    const uint64_t since = mark->series_until;
    for (uint32_t i = 0; i < recording->series.count; i++) {
        const struct byte_reading *reading = &recording->series.items[i];
        if (reading->time > since)
            add_point(profile, (struct gauge_type){reading->name, "bytes"}, reading->time + epoch,
                      reading->value);
        mark->series_until = reading->time;
    }
    for (uint32_t i = 0; i < recording->readings.count; i++) {
        if (recording->readings.items[i].time <= mark->readings_until)
            continue;
        add_reading(profile, &recording->readings.items[i], epoch);
        mark->readings_until = recording->readings.items[i].time;
    }
}

void environment_add(struct environment_mark *mark, struct raw_names *names, uint64_t epoch, bool is_last) {
    const struct recording *recording = names->recording;
    struct profile *profile = names->profile;
    add_series(mark, recording, profile, epoch);
    for (; mark->processes < recording->processes.count; mark->processes++) {
        struct process_sample process = recording->processes.items[mark->processes];
        process.time += epoch;
        process.name = raw_names_string(names, process.name);
        process.command = raw_names_string(names, process.command);
        PROFILE_ADD(profile, processes, process);
    }
    for (uint32_t i = 0; i < recording->facts.count; i++) {
        const uint32_t key = raw_names_string(names, recording->facts.items[i].key),
                       value = raw_names_string(names, recording->facts.items[i].value);
        if (key && value)
            PROFILE_ADD(profile, facts, (struct fact){0, key, value});
    }
    if (is_last && recording->jdk_recording.size > mark->jdk_bytes) {
        profile_add_jdk_recording(profile, recording->jdk_recording.data + mark->jdk_bytes,
                                  recording->jdk_recording.size - mark->jdk_bytes);
        mark->jdk_bytes = recording->jdk_recording.size;
    }
}
