#include "unit/every_event.h"

#include "base/clock.h"
#include "profile/frame_name.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

#include <inttypes.h>

static uint32_t add_event(struct profile *profile, const char *name, enum unit unit, uint64_t interval) {
    struct event event = {.unit = unit, .asked_interval = interval, .interval = interval};
    event.name = strings_add(&profile->strings, name);
    event.engine = strings_add(&profile->strings, "made-up");
    return PROFILE_ADD(profile, events, event);
}

static uint32_t call(struct profile *profile, uint32_t caller, enum frame_kind kind, const char *owner,
                     const char *name, uint32_t line) {
    const uint32_t frame = add_frame(profile, kind, owner, name, kind_is_java(kind) ? "(I)V" : "");
    profile->frames.items[frame].line = line;
    profile->frames.items[frame].bci = line / 2;
    return PROFILE_ADD(profile, stacks, (struct stack){caller, frame});
}

static uint32_t add_label(struct profile *profile, uint32_t previous, const char *key, const char *value) {
    const struct label label = {previous, strings_add(&profile->strings, key),
                                strings_add(&profile->strings, value)};
    return PROFILE_ADD(profile, labels, label);
}

static uint64_t at(uint64_t milliseconds) {
    return EXAMPLE_START + milliseconds * MILLISECOND;
}

struct profile *every_event(void) {
    struct profile *profile = made_profile();
    profile->times = (struct profile_times){EXAMPLE_START, 2 * SECOND, .cpu = SECOND};
    profile->events.items[0].lost = 2;
    profile_add_note(profile, "A note");
    const uint32_t cpu = 0, wall = add_event(profile, "wall", UNIT_NANOSECONDS, 50 * MILLISECOND),
                   alloc = add_event(profile, "alloc", UNIT_BYTES, 524287),
                   live = add_event(profile, "live", UNIT_BYTES, 524287),
                   lock = add_event(profile, "lock", UNIT_NANOSECONDS, 10 * MICROSECOND);
    const uint32_t first = add_thread(profile, 12, "main"), other = add_thread(profile, 13, AWKWARD_NAME),
                   reused = add_thread(profile, 13, "later"), virtual = add_thread(profile, 0, "task");
    const uint32_t labels = add_label(profile, add_label(profile, 0, "cpu", "CPU-3"), "sched", "SCHED_IDLE");

    const uint32_t root = call(profile, 0, KIND_INTERPRETED, "p/App", "main", 10),
                   work = call(profile, root, KIND_COMPILED, "p/App", "work", 20),
                   inlined = call(profile, work, KIND_INLINED, "java/util/HashMap", "hash", 339),
                   stub = call(profile, call(profile, root, KIND_C1, "p/App", "copy", 30), KIND_STUB, "",
                               "arraycopy", 0),
                   kernel = call(profile, call(profile, work, KIND_NATIVE, "libc.so.6", "read", 0),
                                 KIND_KERNEL, "", "vfs_read", 0),
                   cut = call(profile, call(profile, 0, KIND_MARKER, "", NAME_TRUNCATED, 0), KIND_CPP,
                              "libjvm.so", "Monitor::wait", 0),
                   awkward = call(profile, root, KIND_NATIVE, "", AWKWARD_NAME, 0),
                   array = call(profile, work, KIND_CLASS, "[Ljava/lang/String;", "", 0),
                   large = call(profile, work, KIND_CLASS_OUTSIDE_TLAB, "[I", "", 0),
                   monitor = call(profile, work, KIND_CLASS, "java/lang/Object", "", 0),
                   parked = call(profile, work, KIND_CLASS,
                                 "java/util/concurrent/locks/ReentrantLock$NonfairSync", "", 0);
    const struct sample samples[] = {
        {cpu, first, 0, inlined, STATE_NONE, 0, at(100), 0, 1, 10000000, 0},
        {cpu, first, 0, inlined, STATE_NONE, 0, at(1100), 0, 2, 20000000, 0},
        {cpu, first, labels, kernel, STATE_NONE, 0, at(1200), 0, 1, 10000000, 0},
        {cpu, other, 0, stub, STATE_NONE, 0, at(1500), 0, 3, 35000001, 0},
        {cpu, reused, 0, awkward, STATE_NONE, 0, at(1900), 0, 1, 10000000, 0},
        {cpu, 0, 0, cut, STATE_NONE, 0, 0, 0, 5, 50000000, 0},
        {wall, first, 0, work, STATE_RUNNING, 0, at(50), 0, 1, 50000000, 0},
        {wall, virtual, 0, work, STATE_PARK, 0, at(60), 0, 6, 300000000, 0},
        {wall, other, 0, kernel, STATE_OTHER, 0, at(70), 0, 2, 100000000, 0},
        {alloc, first, 0, array, STATE_NONE, 0, at(300), 0, 3, 1500001, 48},
        {alloc, first, 0, large, STATE_NONE, 0, at(400), 0, 1, 600000, 0},
        {live, first, 0, array, STATE_NONE, 0, at(300), 0, 1, 530000, 48},
        {lock, first, 0, monitor, STATE_NONE, other, at(500), 0, 2, 5000001, 0},
        {lock, other, 0, parked, STATE_NONE, first, at(600), 0, 1, 2000000, 0},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        assert_true(ARRAY_PUSH(&profile->samples, samples[i]));
    struct strings *strings = &profile->strings;
    const struct interval wait = {strings_add(strings, "lock"),
                                  strings_add(strings, "java/lang/Object"),
                                  first,
                                  other,
                                  labels,
                                  work,
                                  at(500),
                                  .duration = 3000000},
                          pause = {.kind = strings_add(strings, "pause"), .start = at(200), .duration = 7};
    const struct series_point
        heap = {strings_add(strings, "heap"), strings_add(strings, "bytes"), .time = at(900), 1 << 20},
        load = {strings_add(strings, "load"), strings_add(strings, "%"), other, labels, at(800), 99};
    assert_true(ARRAY_PUSH(&profile->intervals, wait) && ARRAY_PUSH(&profile->intervals, pause) &&
                ARRAY_PUSH(&profile->series, heap) && ARRAY_PUSH(&profile->series, load));
    profile_add_fact(profile, "command", AWKWARD_NAME);
    profile_add_fact(profile, "host", "a host");
    profile->facts.items[1].labels = labels;
    return profile;
}

static void print_owned(char *text, FILE *out) {
    fprintf(out, " %s", text);
    free(text);
}

static char *describe(const struct profile *profile, const struct sample *sample) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "%s %" PRIu64 " %" PRIu64 " %s at %" PRIu64 " size %" PRIu64 " %s",
            profile_text(profile, profile->events.items[sample->event].name), sample->count, sample->value,
            unit_name(profile, sample->event), sample->time, sample->object_size, state_name(sample->state));
    if (sample->thread)
        print_owned(thread_name(profile, &profile->threads.items[sample->thread], ""), out);
    if (sample->holder)
        print_owned(thread_name(profile, &profile->threads.items[sample->holder], "held by "), out);
    for (uint32_t i = sample->labels; i; i = profile->labels.items[i].previous)
        fprintf(out, " %s=%s", profile_text(profile, profile->labels.items[i].key),
                profile_text(profile, profile->labels.items[i].value));
    for (uint32_t i = sample->stack; i; i = profile->stacks.items[i].caller) {
        const struct frame *frame = &profile->frames.items[profile->stacks.items[i].frame];
        print_owned(frame_name(profile, frame,
                               &(struct name_style){.signatures = true, .libraries = true, .lines = true}),
                    out);
        fprintf(out, "@%u/%u", frame->bci, frame->kind);
    }
    fclose(out);
    return text;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *describe_samples(const struct profile *profile) {
    assert_true(profile_is_sound(profile));
    char **lines = calloc(profile->samples.count + 1, sizeof *lines), *text;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        lines[i] = describe(profile, &profile->samples.items[i]);
    qsort(lines, profile->samples.count, sizeof *lines, by_text);
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        fprintf(out, "%s\n", lines[i]);
        free(lines[i]);
    }
    fclose(out);
    free(lines);
    return text;
}

static void print_place(const struct profile *profile, struct sample place, FILE *out) {
    print_owned(describe(profile, &place), out);
    fputc('\n', out);
}

char *describe_intervals_series_and_facts(const struct profile *profile) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0; i < profile->intervals.count; i++) {
        const struct interval *row = &profile->intervals.items[i];
        fprintf(out, "interval %s %s", profile_text(profile, row->kind), profile_text(profile, row->name));
        print_place(profile,
                    (struct sample){0, row->thread, row->labels, row->stack, .holder = row->holder,
                                    row->start, .value = row->duration},
                    out);
    }
    for (uint32_t i = 0; i < profile->series.count; i++) {
        const struct series_point *row = &profile->series.items[i];
        fprintf(out, "point %s %s", profile_text(profile, row->name), profile_text(profile, row->unit));
        print_place(profile,
                    (struct sample){0, row->thread, row->labels, .time = row->time, .value = row->value},
                    out);
    }
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const struct fact *row = &profile->facts.items[i];
        fprintf(out, "fact %s %s", profile_text(profile, row->key), profile_text(profile, row->value));
        print_place(profile, (struct sample){.labels = row->labels}, out);
    }
    fclose(out);
    return text;
}
