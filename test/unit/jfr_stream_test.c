#include "base/proc.h"
#include "format/jfr/file.h"
#include "unit/made_profile.h"
#include "unit/scratch.h"
#include "unit/unit.h"

static unsigned count_chunks(const char *path) {
    size_t size;
    char *bytes = read_whole_file(path, &size);
    unsigned chunks = 0;
    for (const char *at = bytes; (at = memmem(at, (size_t)(bytes + size - at), "FLR", sizeof "FLR")) != NULL;
         at++)
        chunks++;
    free(bytes);
    return chunks;
}

TEST(new_events_begin_a_chunk_and_leave_a_cut_for_the_end_of_their_piece) {
    const struct report_settings settings = {.format = FORMAT_JFR};
    struct error error;
    struct profile *profile = made_profile();
    struct jfr_stream *stream = jfr_stream_new("out.jfr", &settings);
    assert_true(jfr_stream_append(stream, profile, false, &error) &&
                jfr_stream_append(stream, profile, false, &error));
    assert_int_equal(count_chunks("out.jfr"), 1);
    PROFILE_ADD(profile, events,
                (struct event){.name = strings_add(&profile->strings, "alloc"), .unit = UNIT_BYTES});
    jfr_stream_cut(stream);
    assert_true(jfr_stream_append(stream, profile, false, &error) &&
                jfr_stream_append(stream, profile, true, &error));
    assert_int_equal(count_chunks("out.jfr"), 3);
    jfr_stream_free(stream);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(new_events_begin_a_chunk_and_leave_a_cut_for_the_end_of_their_piece)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
