#include "agent/session_profile.h"
#include "base/clock.h"
#include "profile/window.h"
#include "source/copy_entry.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

#include <pthread.h>

/* ASan has it, but GCC lacks its header. */
size_t heap_in_use(void) __asm__("__sanitizer_get_current_allocated_bytes");

static const struct java no_jvm;
static struct error error;

static void *take_sample(void *session) {
    struct capture capture;
    static unsigned serial;
    char name[32];
    const int size = snprintf(name, sizeof name, "Class%u", serial++);
    if (capture_thread(&capture, ((struct session *)session)->recorder, EVENT_CPU, 0, 0, 1)) {
        capture_count(&capture, &(raw_frame){capture_class(&capture, name, (size_t)size, false)}, 1, 1, 7);
        capture_end(&capture);
    }
    return NULL;
}

/* Each sample has a thread and a class that no other has. */
static void churn(struct session *session) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_sample, session), 0);
    pthread_join(thread, NULL);
}

static struct session *start(uint64_t window) {
    const struct sampling_settings settings = {
        .max_depth = 8, .by_thread = true, .timed = true, .memory_limit = 1 << 24, .window = window};
    struct session *session = session_new(&no_jvm, &settings, &error);
    assert_true(session && session_run(session, &settings, &error));
    session->events = EVENT_BIT(EVENT_CPU);
    describe_event(&session->description, EVENT_CPU, "test", 0, 0);
    return session;
}

static void check_samples(struct profile *profile, uint32_t count) {
    assert_non_null(profile);
    assert_int_equal(profile->samples.count, count);
    profile_free(profile);
}

TEST(a_rotation_takes_its_own_sample_and_leaves_not_a_byte) {
    struct session *session = start(0);
    size_t settled = 0;
    for (unsigned rotation = 0; rotation < 1000; rotation++) {
        churn(session);
        struct segment *past = session_rotate(session, &error);
        check_samples(session_profile(session, past, &error), 1);
        segment_free(past);
        settled = rotation == 100 ? heap_in_use() : settled;
    }
    assert_int_equal(heap_in_use(), settled);
    session_pause(session);
    session_free(session);
}

TEST(a_window_drops_its_oldest_slice) {
    struct session *session = start(3600 * SECOND);
    for (unsigned slices = 1; slices < 20; slices++) {
        churn(session);
        session_maintain(session);
        assert_int_equal(session->segment->timeline->rows.samples.count, 1);
        session->segment->used.wall = 3600 * SECOND / EARLIER_SLICES;
        assert_true(session_begin_slice_if_due(session));
        check_samples(session_profile(session, session->segment, &error),
                      slices < EARLIER_SLICES ? slices : EARLIER_SLICES);
    }
    session_pause(session);
    session_free(session);
}

TEST(a_resume_may_ask_for_times) {
    struct sampling_settings settings = {.max_depth = 8, .memory_limit = 1 << 24};
    struct session *session = session_new(&no_jvm, &settings, &error);
    assert_true(session && session_run(session, &settings, &error));
    session_pause(session);
    settings.timed = true;
    assert_true(session_run(session, &settings, &error));
    churn(session);
    session_pause(session);
    assert_int_equal(session->segment->timeline->rows.samples.count, 1);
    assert_true(session->segment->timeline->rows.samples.items[0].time >= session->segment->start);
    session_free(session);
}

TEST(held_samples_keep_any_number_of_ids) {
    struct session *session = start(0);
    struct recording *from = session->segment->recording, *to = recording_new(&no_jvm.vm, 1 << 24);
    struct entry_copier copier = {from, .to = to};
    for (unsigned i = 0; i < 2 * MAX_LABEL_VALUES; i++) {
        const uint32_t labels = labels_add_id(from->store, 0, "trace_id", (const char *)&i, sizeof i);
        const uint32_t entry = store_sample(from->store, &(struct sample_key){.labels = labels});
        const uint32_t copy = handle_entry(copy_sample(&copier, handle_moved(0, from, entry)));
        assert_memory_equal(labels_last(to->store, recording_key(to, copy)->labels).value.bytes, &i,
                            sizeof i);
    }
    idmap_clear(&copier.copies);
    recording_free(to);
    session_pause(session);
    session_free(session);
}

TEST(a_window_says_that_its_counts_of_calls_are_not_cut) {
    for (uint64_t from = 100; from <= 150; from += 50) {
        struct profile *slice = made_profile();
        struct merger sum = {.profile = profile_new()};
        slice->times = (struct profile_times){.start = 100, .duration = 100};
        PROFILE_ADD(slice, durations, (struct duration_count){.duration = 1, .count = 1});
        assert_true(window_add_slice(&sum, slice, from, true));
        assert_int_equal(sum.profile->notes.count, from > 100);
        merger_clear(&sum);
        profile_free(sum.profile);
        profile_free(slice);
    }
}

TEST(the_time_between_a_stop_and_a_resume_is_before_the_end) {
    struct segment *segment = segment_new();
    segment_start_clocks(segment, (struct process_clocks){.wall = 1});
    segment_advance_clocks(segment, (struct process_clocks){.wall = 11});
    segment_start_clocks(segment, (struct process_clocks){.wall = 111});
    segment_advance_clocks(segment, (struct process_clocks){.wall = 116});
    struct profile *slice = made_profile();
    struct merger sum = {.profile = profile_new()};
    segment_resolve(segment, &(struct run_description){.settings = &(struct sampling_settings){0}}, NULL,
                    slice, NULL, RESOLVE_ALL);
    assert_int_equal(times_end(slice->times), segment->start + 115);
    assert_true(window_add_slice(&sum, slice, segment->start + 90, true));
    assert_int_equal(sum.profile->times.duration, 15);
    assert_int_equal(times_end(sum.profile->times), segment->start + 115);
    merger_clear(&sum);
    profile_free(sum.profile);
    profile_free(slice);
    segment_free(segment);
}

TEST(a_call_under_a_millisecond_has_a_length_for_dumpwhen) {
    struct session *session = start(0);
    struct store *store = session->segment->recording->store;
    store_count(store, EVENT_TRACE, store_sample(store, &(struct sample_key){.event = EVENT_TRACE}),
                (struct timed_amount){clock_now(), 1, .value = 200 * MICROSECOND});
    session_pause(session);
    assert_int_equal(session->segment->longest_call, 200 * MICROSECOND);
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotation_takes_its_own_sample_and_leaves_not_a_byte),
        cmocka_unit_test(a_window_drops_its_oldest_slice),
        cmocka_unit_test(a_resume_may_ask_for_times),
        cmocka_unit_test(held_samples_keep_any_number_of_ids),
        cmocka_unit_test(a_window_says_that_its_counts_of_calls_are_not_cut),
        cmocka_unit_test(the_time_between_a_stop_and_a_resume_is_before_the_end),
        cmocka_unit_test(a_call_under_a_millisecond_has_a_length_for_dumpwhen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
