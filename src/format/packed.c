#include "format/packed.h"

#include "base/hash_table.h"
#include "profile/frame_name.h"
#include "profile/selection.h"

#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

const uint8_t packed_columns[PACKED_TABLES] = {7, 1, 7, 1, 2, 3, 3, 6, 10, 1, 9, 6, 3, 5};
const char base64_digits[65] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct packer {
    const struct profile *profile;
    struct name_style style;
    struct {
        uint32_t rows;
        struct bytes columns[PACKED_MAX_COLUMNS];
    } tables[PACKED_TABLES];
    struct strings strings;
    uint32_t *frames, *stacks, *threads, *labels; /* their new numbers; 0 while unused */
    uint32_t *callee_counts;                      /* by the profile's frame */
    struct idmap callees;
    bool failed;
};

/* Rows count from 1. */
static uint32_t add_row(struct packer *packer, enum packed_table table, const uint64_t *values) {
    for (unsigned i = 0; i < packed_columns[table]; i++)
        bytes_add_varint(&packer->tables[table].columns[i], values[i]);
    return ++packer->tables[table].rows;
}

#define ADD_ROW(packer, table, ...) add_row(packer, table, (const uint64_t[PACKED_MAX_COLUMNS]){__VA_ARGS__})

static uint32_t text(struct packer *packer, uint32_t id) {
    return strings_add(&packer->strings, profile_text(packer->profile, id));
}

static uint32_t owned_text(struct packer *packer, char *name_or_null) {
    packer->failed |= !name_or_null;
    const uint32_t id = name_or_null ? strings_add(&packer->strings, name_or_null) : 0;
    free(name_or_null);
    return id;
}

/* 0 for the caption that the page would make by itself. */
static uint32_t caption(struct packer *packer, const struct frame *frame) {
    const struct name_style *style = &packer->style;
    const bool is_plain = !kind_is_class(frame->kind) && !style->signatures && !style->bytecode_indexes &&
                          (kind_is_java(frame->kind)
                               ? !style->simple && !style->dotted && !style->normalised && !style->comparable
                               : !style->libraries);
    return is_plain ? 0 : owned_text(packer, frame_name(packer->profile, frame, style));
}

static uint32_t frame_number(struct packer *packer, uint32_t row) {
    const struct frame *frame = &packer->profile->frames.items[row];
    if (!packer->frames[row]) {
        const uint32_t owner = text(packer, frame->owner), name = text(packer, frame->name),
                       signature = text(packer, frame->signature), shown = caption(packer, frame);
        packer->frames[row] = ADD_ROW(packer, PACKED_FRAMES, frame->kind, owner, name, signature, frame->line,
                                      frame->bci, shown);
    }
    return packer->frames[row];
}

/* A frame calls only a few others, so a callee's position among those takes far fewer bits than its frame
 * number. */
static uint32_t callee_code(struct packer *packer, uint32_t caller_frame, uint32_t frame) {
    const uint64_t pair = (uint64_t)caller_frame << 32 | frame;
    uint32_t place;
    if (idmap_get(&packer->callees, pair, &place))
        return place;
    packer->failed |= !idmap_put(&packer->callees, pair, ++packer->callee_counts[caller_frame]);
    ADD_ROW(packer, PACKED_CALLEES, packer->frames[frame]);
    frame_number(packer, frame);
    return 0;
}

static void add_stacks(struct packer *packer) {
    const struct profile *profile = packer->profile;
    const struct stack *stacks = profile->stacks.items;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        packer->stacks[profile->samples.items[i].stack] = 1;
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        packer->stacks[profile->intervals.items[i].stack] = 1;
    for (uint32_t i = profile->stacks.count; i-- > 1;)
        packer->stacks[stacks[i].caller] |= packer->stacks[i];
    packer->stacks[0] = 0;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        if (!packer->stacks[i])
            continue;
        const uint32_t caller = stacks[i].caller,
                       code = callee_code(packer, caller ? stacks[caller].frame : profile->frames.count,
                                          stacks[i].frame);
        packer->stacks[i] =
            ADD_ROW(packer, PACKED_STACKS, packer->tables[PACKED_STACKS].rows - packer->stacks[caller], code);
    }
}

static uint32_t thread_number(struct packer *packer, uint32_t row) {
    const struct thread *thread = &packer->profile->threads.items[row];
    if (row && !packer->threads[row]) {
        const uint32_t name = text(packer, thread->name),
                       shown = owned_text(packer, thread_name(packer->profile, thread, ""));
        packer->threads[row] = ADD_ROW(packer, PACKED_THREADS, thread->id, name, shown);
    }
    return packer->threads[row];
}

static void add_labels(struct packer *packer) {
    const struct profile *profile = packer->profile;
    const struct label *labels = profile->labels.items;
#define MARK_LABELS(table)                                                                                   \
    for (uint32_t i = 0; i < profile->table.count; i++)                                                      \
    packer->labels[profile->table.items[i].labels] = 1
    MARK_LABELS(samples);
    MARK_LABELS(intervals);
    MARK_LABELS(series);
    MARK_LABELS(facts);
    for (uint32_t i = profile->labels.count; i-- > 1;)
        packer->labels[labels[i].previous] |= packer->labels[i];
    packer->labels[0] = 0;
    for (uint32_t i = 1; i < profile->labels.count; i++) {
        if (!packer->labels[i])
            continue;
        const uint32_t key = text(packer, labels[i].key), value = text(packer, labels[i].value);
        packer->labels[i] = ADD_ROW(packer, PACKED_LABELS, packer->labels[labels[i].previous], key, value);
    }
}

static void add_samples(struct packer *packer, uint64_t time) {
    uint64_t last_stack = 0;
    for (uint32_t i = 0; i < packer->profile->samples.count; i++) {
        const struct sample *sample = &packer->profile->samples.items[i];
        const uint32_t thread = thread_number(packer, sample->thread),
                       holder = thread_number(packer, sample->holder);
        ADD_ROW(packer, PACKED_SAMPLES, sample->event, thread, packer->labels[sample->labels],
                zigzag(packer->stacks[sample->stack] - last_stack), sample->state, holder,
                sample->time ? 1 + zigzag(sample->time - time) : 0, sample->count, sample->value,
                sample->object_size);
        last_stack = packer->stacks[sample->stack];
        time = sample->time ? sample->time : time;
    }
}

static void add_intervals(struct packer *packer, uint64_t time) {
    for (uint32_t i = 0; i < packer->profile->intervals.count; i++) {
        const struct interval *row = &packer->profile->intervals.items[i];
        const uint32_t kind = text(packer, row->kind), name = text(packer, row->name),
                       thread = thread_number(packer, row->thread),
                       holder = thread_number(packer, row->holder);
        ADD_ROW(packer, PACKED_INTERVALS, kind, name, thread, holder, packer->labels[row->labels],
                packer->stacks[row->stack], zigzag(row->start - time), row->duration, row->cpu);
        time = row->start;
    }
}

static void add_durations(struct packer *packer) {
    for (uint32_t i = 0; i < packer->profile->durations.count; i++) {
        const struct duration_count *row = &packer->profile->durations.items[i];
        const uint32_t kind = text(packer, row->kind), name = text(packer, row->name);
        ADD_ROW(packer, PACKED_DURATIONS, kind, name, row->outcome, row->duration, row->count);
    }
}

static void add_series(struct packer *packer, uint64_t time) {
    for (uint32_t i = 0; i < packer->profile->series.count; i++) {
        const struct series_point *row = &packer->profile->series.items[i];
        const uint32_t name = text(packer, row->name), unit = text(packer, row->unit),
                       thread = thread_number(packer, row->thread);
        ADD_ROW(packer, PACKED_SERIES, name, unit, thread, packer->labels[row->labels],
                zigzag(row->time - time), row->value);
        time = row->time;
    }
}

static void add_tables(struct packer *packer) {
    const struct profile *profile = packer->profile;
    const struct profile_times times = profile->times, span = profile_span(profile);
    ADD_ROW(packer, PACKED_HEAD, times.start, times.duration, times.cpu, times.grain, profile->threads_asked,
            span.start, span.duration);
    add_stacks(packer);
    add_labels(packer);
    add_samples(packer, span.start);
    add_intervals(packer, span.start);
    add_series(packer, span.start);
    add_durations(packer);
    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const struct fact *fact = &profile->facts.items[i];
        const uint32_t key = text(packer, fact->key), value = text(packer, fact->value);
        ADD_ROW(packer, PACKED_FACTS, packer->labels[fact->labels], key, value);
    }
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const struct event *event = &profile->events.items[i];
        const uint32_t name = text(packer, event->name), engine = text(packer, event->engine);
        ADD_ROW(packer, PACKED_EVENTS, name, engine, event->unit, event->asked_interval, event->interval,
                event->lost);
    }
    for (uint32_t i = 0; i < profile->notes.count; i++)
        ADD_ROW(packer, PACKED_NOTES, text(packer, profile->notes.items[i]));
    for (uint32_t i = 1; i < strings_end(&packer->strings); i++)
        ADD_ROW(packer, PACKED_STRINGS, strlen(strings_get(&packer->strings, i)));
}

static void join_tables(struct packer *packer, struct bytes *out) {
    bytes_add_varint(out, PACKED_VERSION);
    for (unsigned table = 0; table < PACKED_TABLES; table++) {
        bytes_add_varint(out, packer->tables[table].rows);
        for (struct bytes *column = packer->tables[table].columns;
             column < packer->tables[table].columns + packed_columns[table]; column++) {
            bytes_add(out, column->data, column->size);
            out->out_of_memory |= column->out_of_memory;
            free(column->data);
        }
    }
    for (uint32_t i = 1; i < strings_end(&packer->strings); i++)
        bytes_add(out, strings_get(&packer->strings, i), strlen(strings_get(&packer->strings, i)));
}

static bool add_compressed(const struct bytes *plain, struct bytes *out) {
    enum { QUICK = 3 };
    uLongf size = compressBound(plain->size);
    uint8_t *data = calloc(size + 2, 1);
    const bool compressed = data && compress2(data, &size, plain->data, plain->size, QUICK) == Z_OK;
    for (size_t at = 0; compressed && at < size; at += 3) {
        const uint32_t bits = (uint32_t)(data[at] << 16 | data[at + 1] << 8 | data[at + 2]);
        char digits[4] = {'=', '=', '=', '='};
        for (unsigned i = 0; i < sizeof digits && at + i <= size; i++)
            digits[i] = base64_digits[bits >> (18 - 6 * i) & 63];
        bytes_add(out, digits, sizeof digits);
    }
    free(data);
    return compressed && !out->out_of_memory;
}

bool pack_profile(const struct profile *profile, const struct report_settings *settings, struct bytes *out) {
    struct profile selected;
    struct packer packer = {.profile = &selected, .style = settings->style};
    packer.style.lines = false; /* the page adds them */
    packer.failed = !profile_select(profile, settings, NULL, &selected);
    packer.frames = calloc(2 * (profile->frames.count + 1UL) + profile->stacks.count +
                               profile->threads.count + profile->labels.count,
                           sizeof(uint32_t));
    struct bytes plain = {0};
    if (packer.frames) {
        packer.callee_counts = packer.frames + profile->frames.count + 1;
        packer.stacks = packer.callee_counts + profile->frames.count + 1;
        packer.threads = packer.stacks + profile->stacks.count;
        packer.labels = packer.threads + profile->threads.count;
        add_tables(&packer);
        join_tables(&packer, &plain);
    }
    const bool packed = packer.frames && !packer.failed && !packer.strings.out_of_memory &&
                        !plain.out_of_memory && add_compressed(&plain, out);
    free(plain.data);
    free(packer.frames);
    profile_view_free(&selected);
    idmap_clear(&packer.callees);
    strings_clear(&packer.strings);
    return packed;
}
