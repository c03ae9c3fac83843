#include "cli/collect/merged_profile.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

static void add_resident(struct merged_profile *merged, pid_t pid, uint64_t count) {
    struct profile *profile = made_profile();
    profile->events.items[0] =
        (struct event){.name = strings_add(&profile->strings, "rss"), .unit = UNIT_BYTES};
    add_samples(profile, "grows", count);
    merged_profile_add(merged, profile, &(struct origin){.pid = pid, .name = "p"});
}

TEST(a_period_has_the_held_memory_of_each_process_once) {
    struct merged_profile merged = {.has_periods = true, .sole.pid = 1};
    add_resident(&merged, 1, 1);
    add_resident(&merged, 2, 20);
    add_resident(&merged, 1, 300);
    struct profile *profile = merged_profile_take(&merged);
    assert_owned_string(
        rendered(profile, (struct report_settings){.format = FORMAT_COLLAPSED, .counts_asked = true}),
        "[p pid=1];grows 300\n[p pid=2];grows 20\n");
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_period_has_the_held_memory_of_each_process_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
