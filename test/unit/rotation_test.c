#include "agent/session_profile.h"
#include "base/clock.h"
#include "profile/window.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotation_takes_its_own_sample_and_leaves_not_a_byte),
        cmocka_unit_test(a_window_drops_its_oldest_slice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
