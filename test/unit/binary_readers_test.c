/* The converter's readers of other tools' JFR, pprof and OTLP, on files that are made here byte by byte. */
#include "base/array.h"
#include "base/clock.h"
#include "format/jfr/schema.h"
#include "format/proto/protobuf.h"
#include "unit/read_file.h"
#include "unit/scratch.h"

#include <stdio.h>

#define NO_FRAME "[no_Java_frame] "
#define START (1700000000 * SECOND)

static const char *converted_file(const char *flags, const struct bytes *file) {
    return converted_bytes(flags, file->data, file->size);
}

/* Each type has its place as its id. A field is its name, and the id of its type if that is not long. */
enum {
    LONG = 2,
    STRING,
    STATE,
    RECORDING,
    SETTING,
    EXECUTION,
    SLEEPING,
    CPU_TIME,
    IN_TLAB,
    OUTSIDE_TLAB,
    ALLOCATION,
    CUSTOM,
    TYPES
};
static const struct {
    const char *name;
    struct {
        const char *name;
        unsigned type;
    } fields[4];
} types[TYPES] = {
    [LONG] = {.name = "long"},
    [STRING] = {.name = "java.lang.String"},
    [STATE] = {"jdk.types.ThreadState", {{"name", STRING}}},
    [RECORDING] = {"jdk.ActiveRecording", {{"startTime", LONG}}},
    [SETTING] = {"jdk.ActiveSetting",
                 {{"startTime", LONG}, {"id", LONG}, {"name", STRING}, {"value", STRING}}},
    [EXECUTION] = {"jdk.ExecutionSample", {{"startTime", LONG}, {"state", STATE}}},
    [SLEEPING] = {"profiler.WallClockSleeping", {{"startTime", LONG}, {"samplesCount", LONG}}},
    [CPU_TIME] = {"jdk.CPUTimeSample", {{"startTime", LONG}, {"samplingPeriod", LONG}}},
    [IN_TLAB] = {"jdk.ObjectAllocationInNewTLAB", {{"startTime", LONG}, {"tlabSize", LONG}}},
    [OUTSIDE_TLAB] = {"jdk.ObjectAllocationOutsideTLAB", {{"startTime", LONG}, {"allocationSize", LONG}}},
    [ALLOCATION] = {"jdk.ObjectAllocationSample", {{"startTime", LONG}, {"weight", LONG}}},
    [CUSTOM] = {"shop.BufferUse", {{"startTime", LONG}}},
};
enum { RUNNABLE = 1, ASLEEP };

/* A setting of the type `number`, or an event with that one value. */
struct made_event {
    unsigned type;
    uint64_t number;
    const char *name, *value;
    uint64_t second;
};

static void add_string(struct bytes *out, const char *text) {
    bytes_add_varint(out, JFR_UTF8);
    bytes_add_varint(out, strlen(text));
    bytes_add(out, text, strlen(text));
}

#define ADD_NUMBERS(out, ...)                                                                                \
    add_numbers(out, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))
static void add_numbers(struct bytes *out, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        bytes_add_varint(out, numbers[i]);
}

/* Puts its size before the event, in two bytes. */
static void end_event(struct bytes *out, size_t start) {
    const size_t size = out->size - start + 2;
    bytes_add(out, "  ", 2);
    memmove(out->data + start + 2, out->data + start, size - 2);
    memcpy(out->data + start, (uint8_t[]){(uint8_t)(size | 0x80), (uint8_t)(size >> 7)}, 2);
}

struct words {
    struct bytes texts;
    uint64_t count;
};

static uint64_t word(struct words *words, const char *text) {
    add_string(&words->texts, text);
    return words->count++;
}

static void add_metadata(struct bytes *out) {
    struct words words = {0};
    struct bytes tree = {0};
    const uint64_t name = word(&words, "name"), id = word(&words, "id"), class = word(&words, "class"),
                   field = word(&words, "field"), pooled = word(&words, "constantPool"),
                   yes = word(&words, "true"), metadata = word(&words, "metadata"), zero = words.count;
    for (unsigned type = 0; type < TYPES; type++) {
        char number[12];
        snprintf(number, sizeof number, "%u", type);
        word(&words, number);
    }
    ADD_NUMBERS(&tree, word(&words, "root"), 0, 1, metadata, 0, TYPES - LONG);
    for (unsigned type = LONG; type < TYPES; type++) {
        unsigned count = 0;
        while (count < COUNT_OF(types->fields) && types[type].fields[count].name)
            count++;
        ADD_NUMBERS(&tree, class, 2, name, word(&words, types[type].name), id, zero + type, count);
        for (unsigned i = 0; i < count; i++) {
            const bool is_pooled = types[type].fields[i].type == STATE;
            ADD_NUMBERS(&tree, field, 2U + is_pooled, name, word(&words, types[type].fields[i].name), class,
                        zero + types[type].fields[i].type);
            if (is_pooled)
                ADD_NUMBERS(&tree, pooled, yes);
            ADD_NUMBERS(&tree, 0);
        }
    }
    const size_t start = out->size;
    ADD_NUMBERS(out, 0, 0, 0, 0, words.count);
    bytes_add(out, words.texts.data, words.texts.size);
    bytes_add(out, tree.data, tree.size);
    end_event(out, start);
    free(words.texts.data);
    free(tree.data);
}

/* It lasts ten seconds. */
#define ADD_CHUNK(out, second, ...) add_chunk(out, second, (struct made_event[]){__VA_ARGS__, {0}})
static void add_chunk(struct bytes *out, uint64_t second, const struct made_event *events) {
    const size_t begin = out->size;
    bytes_add(out, (uint8_t[JFR_HEADER_SIZE]){'F', 'L', 'R', 0, 0, 2}, JFR_HEADER_SIZE);
    add_metadata(out);
    for (; events->type; events++) {
        const size_t start = out->size;
        ADD_NUMBERS(out, events->type, events->second * SECOND, events->number);
        if (events->name) {
            add_string(out, events->name);
            add_string(out, events->value);
        }
        end_event(out, start);
    }
    const size_t pools = out->size;
    ADD_NUMBERS(out, JFR_CHECKPOINT, 0, 0, 0, 0, 1, STATE, 2, RUNNABLE);
    add_string(out, "STATE_RUNNABLE");
    ADD_NUMBERS(out, ASLEEP);
    add_string(out, "STATE_SLEEPING");
    end_event(out, pools);
    const uint64_t fields[][2] = {{JFR_AT_SIZE, out->size - begin},   {JFR_AT_POOLS, pools - begin},
                                  {JFR_AT_METADATA, JFR_HEADER_SIZE}, {JFR_AT_START, START + second * SECOND},
                                  {JFR_AT_DURATION, 10 * SECOND},     {JFR_AT_TICK_RATE, SECOND}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        memcpy(out->data + begin + fields[i][0], &(uint64_t){htobe64(fields[i][1])}, sizeof(uint64_t));
}

#define EVENT(kind, value)                                                                                   \
    { .type = (kind), .number = (value) }
#define SET(about, key, text)                                                                                \
    { .type = SETTING, .number = (about), .name = (key), .value = (text) }

TEST(two_kinds_of_allocation_event_count_once) {
    struct bytes file = {0};
    ADD_CHUNK(&file, 0, EVENT(ALLOCATION, 990), EVENT(IN_TLAB, 900), EVENT(OUTSIDE_TLAB, 100));
    assert_string_equal(converted_file("--alloc --total", &file), NO_FRAME "1000\n");
    ADD_CHUNK(&file, 10, EVENT(OUTSIDE_TLAB, 5), EVENT(ALLOCATION, 20));
    ADD_CHUNK(&file, 20, EVENT(IN_TLAB, 3), EVENT(ALLOCATION, 2));
    assert_string_equal(converted_file("--alloc --total", &file), NO_FRAME "1023\n");
    free(file.data);
}

TEST(each_chunk_has_its_own_period_and_other_settings_are_not_it) {
    struct bytes file = {0};
    ADD_CHUNK(&file, 0, EVENT(EXECUTION, RUNNABLE), SET(EXECUTION, "period", "20 ms"),
              SET(CUSTOM, "interval", "4096"), SET(CUSTOM, "event", "wall"));
    assert_string_equal(converted_file("--cpu --total", &file), NO_FRAME "20000000\n");
    ADD_CHUNK(&file, 10, SET(EXECUTION, "period", "1 ms"), EVENT(EXECUTION, RUNNABLE));
    assert_string_equal(converted_file("--cpu --total", &file), NO_FRAME "21000000\n");
    free(file.data);
}

TEST(old_wall_recordings_of_async_profiler_are_wall) {
    struct bytes file = {0};
    ADD_CHUNK(&file, 0, SET(RECORDING, "event", "wall"), SET(EXECUTION, "interval", "0"),
              EVENT(EXECUTION, RUNNABLE));
    ADD_CHUNK(&file, 10, EVENT(EXECUTION, ASLEEP), EVENT(SLEEPING, 4));
    assert_contains(converted_file("--cpu", &file), "input holds wall (6 samples)");
    assert_string_equal(converted_file("--state sleeping --total", &file), NO_FRAME "250000000\n");
    free(file.data);
}

TEST(cpu_time_samples_stand_in_where_there_are_no_others) {
    struct bytes file = {0};
    ADD_CHUNK(&file, 0, EVENT(CPU_TIME, 7), EVENT(CPU_TIME, 7));
    assert_string_equal(converted_file("", &file), NO_FRAME "2\n");
    assert_string_equal(converted_file("--cpu", &file), NO_FRAME "2\n");
    ADD_CHUNK(&file, 10, EVENT(EXECUTION, RUNNABLE));
    assert_string_equal(converted_file("", &file), NO_FRAME "1\n");
    assert_string_equal(converted_file("--cpu-time", &file), NO_FRAME "2\n");
    free(file.data);
}

TEST(a_range_counts_on_the_common_time_of_all_inputs) {
    for (unsigned i = 0; i < 3; i++) {
        struct bytes file = {0};
        ADD_CHUNK(&file, 10UL * i, {.type = IN_TLAB, .number = 1U << 2 * i, .second = 2},
                  {.type = IN_TLAB, .number = 2U << 2 * i, .second = 7});
        scratch_write((char[]){(char)('a' + i), '\0'}, file.data, file.size);
        free(file.data);
    }
    assert_string_equal(converted_files("--alloc --total --from -15s c a b"), NO_FRAME "56\n");
    assert_string_equal(converted_files("--alloc --total --from 5s --to 15s c a b"), NO_FRAME "6\n");
    assert_contains(converted_files("--alloc -o text --from -15s a b c"), "3 samples in 15.0 s");
    assert_contains(converted_files("--alloc -o text --from 11s --to 14s a b c"), "1 samples in 3.0 s");
    static const char perf[] = "a 1 5.1: cpu-clock: 10 f (/a)\n";
    scratch_write("perf", perf, sizeof perf - 1);
    assert_contains(converted_files("--from -1s a perf"), "no common time");
}

/* A message whose fields are pairs of an id and a number. */
#define ADD_MESSAGE(out, id, ...) add_message(out, id, (uint64_t[]){__VA_ARGS__, 0})
static void add_message(struct bytes *out, unsigned id, const uint64_t *pairs) {
    const size_t start = proto_begin(out, id);
    for (; *pairs; pairs += 2)
        proto_add_number(out, (unsigned)pairs[0], pairs[1]);
    proto_end(out, start);
}

static const char *from_pprof(const char *flags, const char *unit, bool has_counts) {
    const char *const strings[] = {"", "contentions", "count", "delay", unit};
    struct bytes file = {0};
    if (has_counts) {
        ADD_MESSAGE(&file, 1, 1, 1, 2, 2);
        ADD_MESSAGE(&file, 2, 1, 1, 2, 3, 2, 5000);
    } else {
        ADD_MESSAGE(&file, 2, 1, 1, 2, 5000);
    }
    ADD_MESSAGE(&file, 1, 1, 3, 2, 4);
    ADD_MESSAGE(&file, 4, 1, 1, 3, 16);
    ADD_MESSAGE(&file, 11, 1, 1, 2, 2);
    proto_add_number(&file, 12, 100);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        proto_add_text(&file, 6, strings[i]);
    const char *result = converted_file(flags, &file);
    free(file.data);
    return result;
}

TEST(pprof_may_have_any_unit) {
    assert_string_equal(from_pprof("--lock", "microseconds", true), "0x10 3\n");
    assert_string_equal(from_pprof("--lock --total", "microseconds", true), "0x10 5000000\n");
    assert_string_equal(from_pprof("--total", "kB", true), "0x10 5120000\n");
    assert_string_equal(from_pprof("--lock", "ms", false), "0x10 5000\n"); /* its period is not a time */
}

/* Its one stack has 3 samples of 30 ms, as two profiles. `values` and `attributes` are the ids of those
 * fields. */
static const char *from_otlp(const char *flags, unsigned values, unsigned attributes, bool has_stacks,
                             unsigned attribute_count) {
    static const char *const strings[] = {"", "samples", "count", "cpu", "milliseconds", "tenant"};
    struct bytes file = {0};
    const size_t dictionary = proto_begin(&file, 2);
    ADD_MESSAGE(&file, 2, 2, 0);
    ADD_MESSAGE(&file, 2, 2, 16);
    ADD_MESSAGE(&file, 6, 1, 0);
    const size_t attribute = proto_begin(&file, 6);
    proto_add_number(&file, 1, 5);
    ADD_MESSAGE(&file, 2, 8, 3);
    proto_end(&file, attribute);
    for (uint64_t i = 0; has_stacks && i < 2; i++)
        ADD_MESSAGE(&file, 7, 1, i);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        proto_add_text(&file, 5, strings[i]);
    proto_end(&file, dictionary);
    const size_t resource = proto_begin(&file, 1), scope = proto_begin(&file, 2);
    for (uint64_t i = 0; i < 2; i++) {
        const size_t profile = proto_begin(&file, 2);
        ADD_MESSAGE(&file, 1, 1, 1 + 2 * i, 2, 2 + 2 * i);
        const size_t sample = proto_begin(&file, 2);
        proto_add_number(&file, 1, 1);
        proto_add_number(&file, values, i ? 30 : 3);
        const size_t list = proto_begin(&file, attributes);
        for (unsigned left = attribute_count; left; left--)
            proto_add_element(&file, 1);
        proto_end(&file, list);
        proto_end(&file, sample);
        proto_end(&file, profile);
    }
    proto_end(&file, scope);
    proto_end(&file, resource);
    const char *result = converted_file(flags, &file);
    free(file.data);
    return result;
}

TEST(otlp_is_read_in_both_numberings_and_a_pair_of_profiles_counts_once) {
    assert_string_equal(from_otlp("--cpu --group-by tenant", 4, 2, true, 1), "[tenant=cpu];0x10 3\n");
    assert_string_equal(from_otlp("--group-by tenant --total", 2, 3, true, 1),
                        "[tenant=cpu];0x10 30000000\n");
    assert_contains(from_otlp("", 2, 3, false, 1), "from before version 1.8");
    assert_contains(from_otlp("", 4, 2, true, 1000), "too many attributes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(two_kinds_of_allocation_event_count_once),
        scratch_test(each_chunk_has_its_own_period_and_other_settings_are_not_it),
        scratch_test(old_wall_recordings_of_async_profiler_are_wall),
        scratch_test(cpu_time_samples_stand_in_where_there_are_no_others),
        scratch_test(a_range_counts_on_the_common_time_of_all_inputs),
        scratch_test(pprof_may_have_any_unit),
        scratch_test(otlp_is_read_in_both_numberings_and_a_pair_of_profiles_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
