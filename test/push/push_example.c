/* Pushes a made-up period as the CLI would, and prints the stacks that add_stack gave it.
 *   push_example OPTIONS KIND */
#include "base/clock.h"
#include "cli/push/push.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

#include <inttypes.h>

static struct sample *add_stack(struct profile *profile, const char *path, uint64_t value) {
    struct sample *sample = add_samples(profile, path, 1);
    sample->value = value;
    printf("%s %" PRIu64 "\n", path, value);
    return sample;
}

/* Event number N has two samples that add up to 1000 N, but for cpu's. The first lies in a span. */
static void add_events(struct profile *profile) {
    static const char *const perf[] = {"page-faults", "page_faults", "sched:sched_switch", "cpu-clock",
                                       "alloc_pages"};
    const uint32_t thread = add_thread(profile, 12, "main");
    const uint64_t start = profile->times.start;
    for (uint32_t i = 0; i < EVENT_SPAN + COUNT_OF(perf); i++) {
        const char *name = i < EVENT_SPAN ? event_types[i].name : perf[i - EVENT_SPAN];
        const struct event_type *type = &event_types[event_named(name)];
        const struct event event = {.name = strings_add(&profile->strings, name),
                                    .unit = strcmp(name, "cpu-clock") == 0 ? UNIT_NANOSECONDS : type->unit,
                                    .interval = type->default_interval};
        if (i)
            PROFILE_ADD(profile, events, event);
        struct sample *first = add_stack(profile, "p/A.run;read", i ? 500 * (i + 1ULL) : SAMPLE_VALUE);
        first->event = i;
        first->thread = thread;
        first->time = start + 200 * MILLISECOND;
        struct sample second = *first;
        second.time += SECOND;
        second.value *= i ? 1 : 2;
        PROFILE_ADD(profile, samples, second);
    }
    const uint32_t span = strings_add(&profile->strings, "span");
    PROFILE_ADD(profile, intervals, (struct interval){span, span, thread, .start = start, SECOND / 2});
}

static void add_many(struct profile *profile) {
    for (unsigned i = 0; i < 16001; i++) {
        char path[32];
        snprintf(path, sizeof path, "a%u;b%u", i / 100, i % 100);
        add_stack(profile, path, (i % 7 + 1ULL) * SAMPLE_VALUE);
    }
}

/* 4.5 MB of names, of which the later ones are longer. */
static void add_long(struct profile *profile) {
    for (int i = 0; i < 300; i++) {
        char path[1 << 15];
        snprintf(path, sizeof path, "main;f%0*d", 100 * i, i);
        add_stack(profile, path, (i % 7 + 1ULL) * SAMPLE_VALUE);
    }
}

/* Under 1 MB as pprof, but over 2 MB once Pyroscope has converted it from OTLP. */
static void add_libraries(struct profile *profile) {
    enum { LIBRARIES = 60 };
    char name[16], path[LIBRARIES * 2 + 1] = "";
    uint32_t caller = 0;
    for (unsigned i = 0; i < LIBRARIES; i++) {
        snprintf(name, sizeof name, "lib%u.so", i);
        const uint32_t frame = add_frame(profile, KIND_NATIVE, name, "f", "");
        caller = PROFILE_ADD(profile, stacks, (struct stack){caller, frame});
        memcpy(path + (size_t)2 * i, "f;", sizeof "f;");
    }
    for (unsigned i = 0; i < 3000; i++) {
        snprintf(name, sizeof name, "leaf%u", i);
        printf("%s", path);
        const uint32_t leaf = add_stack(profile, name, SAMPLE_VALUE)->stack;
        profile->stacks.items[leaf].caller = caller;
    }
}

/* As a rate limit leaves them. */
static void add_uneven(struct profile *profile) {
    static const char *const paths[] = {"a", "b", "c", "d", "e"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        add_stack(profile, paths[i], SAMPLE_VALUE * 7 / 5);
}

static void add_labels(struct profile *profile) {
    struct sample *sample = add_stack(profile, "main", SAMPLE_VALUE);
    sample->thread = add_thread(profile, 12, "main");
    for (unsigned i = 0; i < 40; i++) {
        char key[16];
        snprintf(key, sizeof key, "key%u", i);
        const uint32_t text = strings_add(&profile->strings, key);
        sample->labels = PROFILE_ADD(profile, labels, (struct label){sample->labels, text, text});
    }
}

static struct profile *example(const char *kind, uint64_t start) {
    static const struct {
        const char *name;
        void (*add)(struct profile *profile);
    } kinds[] = {{"events", add_events}, {"twice", add_uneven},        {"many", add_many},
                 {"long", add_long},     {"libraries", add_libraries}, {"uneven", add_uneven},
                 {"labels", add_labels}};
    struct profile *profile = made_profile();
    profile->times.start = start;
    profile->threads_asked = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kind, kinds[i].name) == 0)
            kinds[i].add(profile);
    assert_true(profile->samples.count);
    return profile;
}

int main(int count, char **words) {
    struct options options;
    struct error error;
    options_init(&options);
    assert_true(count == 3 && options_parse(&options, words[1], &error) && options_finish(&options, &error));
    struct push *push = push_start(&options, &error);
    assert_non_null(push);
    const uint64_t start = clock_read(CLOCK_REALTIME) - 2 * SECOND;
    for (int left = strcmp(words[2], "twice") == 0 ? 2 : 1; left > 0; left--)
        push_add(push, example(words[2], start));
    const bool whole = push_finish(push, &error);
    if (!whole)
        fprintf(stderr, "%s\n", error.text);
    options_clear(&options);
    return !whole;
}
