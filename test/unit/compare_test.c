/* How often a comparison raises a false alarm or misses a regression, on seeded runs. */
#include "converter/compare.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

enum { TRIALS = 100, METHODS = 10, MOST_RUNS = 5 };

static uint64_t seed;

static double uniform(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(seed >> 11) / (double)(UINT64_C(1) << 53);
}

/* Ten methods of equal weight, each sample by chance. The machine's speed differs from run to run by up to
 * `drift`. */
static struct profile *sampled_run(unsigned samples, double growth, double drift) {
    enum { CHANCES = 20 };
    struct profile *profile = made_profile();
    const double slowness = 1 + drift * (2 * uniform() - 1);
    for (unsigned method = 0; method < METHODS; method++) {
        char path[64];
        snprintf(path, sizeof path, "App.main;App.stage%u;App.shared", method);
        uint64_t count = 0;
        for (unsigned i = 0; i < samples / METHODS * CHANCES; i++)
            count += uniform() < slowness * (method ? 1 : growth) / CHANCES;
        add_samples(profile, path, count);
    }
    return profile;
}

static unsigned failures(unsigned runs, unsigned samples, double growth, double drift) {
    unsigned count = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        struct profile *profiles[SIDES][MOST_RUNS];
        struct runs sides[SIDES];
        for (enum side side = BEFORE; side < SIDES; side++) {
            for (unsigned run = 0; run < runs; run++)
                profiles[side][run] = sampled_run(samples, side == AFTER ? growth : 1, drift);
            sides[side] = (struct runs){"side", {profiles[side], runs, runs}};
        }
        struct comparison comparison;
        assert_true(compare(&comparison, sides, &(struct conversion){.fail_above = 0.2}));
        count += comparison.fails;
        comparison_clear(&comparison);
        for (unsigned i = 0; i < SIDES * runs; i++)
            profile_free(profiles[i / runs][i % runs]);
    }
    return count;
}

TEST(the_same_code_seldom_fails_however_few_its_samples) {
    seed = 1;
    for (unsigned samples = 30; samples <= 3000; samples *= 10)
        assert_in_range(failures(1, samples, 1, 0.03), 0, 2);
}

TEST(a_doubled_tenth_is_caught_with_a_thousand_samples) {
    seed = 2;
    assert_in_range(failures(1, 1000, 2, 0.03), 95, TRIALS);
}

TEST(several_runs_see_through_a_machine_that_drifts) {
    seed = 3;
    assert_in_range(failures(1, 2000, 1, 0.25), 10, TRIALS);
    assert_in_range(failures(MOST_RUNS, 500, 1, 0.25), 0, 2);
    assert_in_range(failures(MOST_RUNS, 500, 2, 0.1), 95, TRIALS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_code_seldom_fails_however_few_its_samples),
        cmocka_unit_test(a_doubled_tenth_is_caught_with_a_thousand_samples),
        cmocka_unit_test(several_runs_see_through_a_machine_that_drifts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
