/* When dumpwhen writes a file, on made-up clocks, and what the file is called. */
#include "agent/incidents.h"
#include "base/clock.h"
#include "sink/file_sink.h"
#include "unit/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

#define UPKEEP (100 * MILLISECOND)
#define WINDOW (20 * SECOND)

static struct dump_conditions conditions;
static struct gauge_reading reading;
static struct recording recording;
static struct segment segment;
static struct incidents incidents;
static char note[400];

static void watch(enum condition condition, struct threshold threshold) {
    conditions = (struct dump_conditions){.any = true};
    conditions.thresholds[condition] = threshold;
    reading = (struct gauge_reading){.known = 1 << GAUGE_RESIDENT | 1 << GAUGE_QUOTA};
    reading.values[GAUGE_QUOTA] = 500;
    recording.readings.items = &reading;
    recording.readings.count = 1;
    segment.recording = &recording;
    segment.latest = (struct process_clocks){.wall = SECOND};
    incidents = incidents_new(&conditions, WINDOW, &segment);
}

/* Lets tenths of a second pass, at that percentage of a processor. Gives the number of files. */
static unsigned pass(unsigned tenths, unsigned percent) {
    unsigned files = 0;
    while (tenths-- > 0) {
        segment.latest.wall += UPKEEP;
        segment.latest.cpu += UPKEEP * percent / 100;
        files += incidents_take_due(&incidents, &segment, note, sizeof note);
    }
    return files;
}

TEST(a_second_of_high_load_counts_wherever_it_begins) {
    for (unsigned before = 10; before < 20; before++) {
        watch(CONDITION_CPU, (struct threshold){.percent = 90});
        assert_int_equal(pass(before, 0) + pass(10, 50), 0);
        assert_int_equal(pass(3, 0), 1);
        assert_contains(note, "used up to 0.5 processors");
        assert_int_equal(pass(300, 0) + pass(8, 50) + pass(300, 0), 0);
    }
}

TEST(a_load_that_stays_high_is_saved_once_after_half_a_window) {
    watch(CONDITION_CPU, (struct threshold){.amount = 800});
    assert_int_equal(pass(99, 82), 0);
    assert_int_equal(pass(1, 82), 1);
    assert_int_equal(pass(300, 78) + pass(300, 82) + pass(300, 0), 0);
}

TEST(the_load_of_saving_is_no_incident) {
    watch(CONDITION_CPU, (struct threshold){.amount = 800});
    assert_int_equal(pass(10, 100) + pass(3, 0), 1);
    segment.latest.wall += 2 * SECOND;
    segment.latest.cpu += 2 * SECOND;
    assert_int_equal(pass(300, 0), 0);
}

TEST(a_size_counts_again_after_it_has_fallen) {
    watch(CONDITION_RSS, (struct threshold){.amount = 100 << 20});
    static const struct {
        unsigned megabytes, files;
    } steps[] = {{99, 0}, {100, 1}, {97, 0}, {101, 0}, {94, 0}, {102, 1}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        reading.values[GAUGE_RESIDENT] = steps[i].megabytes << 20;
        assert_int_equal(pass(1, 0), steps[i].files);
        assert_int_equal(pass(200, 0), 0);
    }
    assert_contains(note, "reached 102 MB");
}

TEST(a_size_that_is_high_from_the_start_waits_for_samples) {
    watch(CONDITION_RSS, (struct threshold){.amount = 1});
    reading.values[GAUGE_RESIDENT] = 1;
    assert_int_equal(pass(100, 0), 0);
    assert_int_equal(pass(1, 0), 1);
}

TEST(the_worst_incident_between_files_is_in_the_next) {
    watch(CONDITION_PAUSE, (struct threshold){.amount = 200 * MICROSECOND});
    segment.longest_pause = 199 * MICROSECOND;
    assert_int_equal(pass(1, 0), 0);
    segment.longest_pause = 200 * MICROSECOND;
    assert_int_equal(pass(1, 0), 1);
    assert_contains(note, "a pause took 200 us");
    for (uint64_t length = 99; length > 0; length--) {
        segment.longest_pause = length * MILLISECOND;
        assert_int_equal(pass(1, 0), 0);
    }
    assert_int_equal(pass(1, 0), 1);
    assert_contains(note, "a pause took 99.0 ms");
    assert_int_equal(pass(300, 0), 0);
}

TEST(a_pause_from_before_a_resume_is_no_incident) {
    segment.longest_pause = SECOND;
    watch(CONDITION_PAUSE, (struct threshold){.amount = 1});
    assert_int_equal(pass(300, 0), 0);
}

static char *name_file(const void *pattern, time_t time, unsigned long sequence, struct error *error) {
    (void)error;
    return file_pattern_expand(pattern, &(struct pattern_values){.time = time, .sequence = sequence});
}

/* Writes the first files of a new run, each later than all before. Gives the last one's name. */
static char *last_of_run(const char *pattern, unsigned files) {
    static time_t written = 1000;
    const struct options options = {.file = (char *)pattern, .dump_when.any = true};
    struct file_sink file = file_sink_new(&options, name_file, pattern);
    char *path = NULL;
    for (; file.files_written < files; file.files_written++, written++) {
        free(path);
        path = file_sink_path(&file, &(struct error){0});
        scratch_write(path, "", 0);
        utimensat(AT_FDCWD, path, (struct timespec[]){{written, 0}, {written, 0}}, 0);
    }
    return path;
}

TEST(a_restart_replaces_only_the_oldest_of_a_full_round) {
    assert_owned_string(last_of_run("%n{4}", 2), "1");
    assert_owned_string(last_of_run("%n{4}", 1), "2");
    assert_owned_string(last_of_run("%n{4}", 2), "0");
    assert_owned_string(last_of_run("%n{4}", 1), "1");
    remove("0");
    assert_owned_string(last_of_run("%n{4}", 2), "2");
    assert_owned_string(last_of_run("%n", 1), "4");
    assert_owned_string(last_of_run("%n{1}", 2), "0");
}

TEST(runs_in_one_second_have_files_of_their_own) {
    for (int run = 0; run < 3; run++)
        free(last_of_run("%t", 2));
    assert_int_equal(scratch_count(), 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_of_high_load_counts_wherever_it_begins),
        cmocka_unit_test(a_load_that_stays_high_is_saved_once_after_half_a_window),
        cmocka_unit_test(the_load_of_saving_is_no_incident),
        cmocka_unit_test(a_size_counts_again_after_it_has_fallen),
        cmocka_unit_test(a_size_that_is_high_from_the_start_waits_for_samples),
        cmocka_unit_test(the_worst_incident_between_files_is_in_the_next),
        cmocka_unit_test(a_pause_from_before_a_resume_is_no_incident),
        scratch_test(a_restart_replaces_only_the_oldest_of_a_full_round),
        scratch_test(runs_in_one_second_have_files_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
