/* Writes a made-up profile to standard output, for other people's readers.
 *   write_example OPTIONS full|empty|native|chunks */
#include "base/clock.h"
#include "format/jfr/file.h"
#include "format/report.h"
#include "options/options.h"
#include "unit/every_event.h"
#include "unit/made_profile.h"
#include "unit/unit.h"

/* Each has other names in the same rows, which a reader that carries keys over would confuse. */
static void write_chunks(const struct report_settings *settings, struct writer *out) {
    static const char *const paths[] = {"a/First.one;a/First.leaf", NULL, "b/Second.two;b/Second.leaf",
                                        "c/Third.three;c/Third.leaf"};
    uint64_t size = 0;
    for (uint32_t i = 0; i < COUNT_OF(paths); i++) {
        struct profile *profile = made_profile();
        profile->times = (struct profile_times){EXAMPLE_START + i * SECOND, .duration = SECOND};
        if (paths[i]) {
            struct sample *sample = add_samples(profile, paths[i], i + 1);
            sample->time = profile->times.start + SECOND / 2;
            sample->thread = add_thread(profile, 0, paths[i] + strcspn(paths[i], ";") + 1);
        }
        assert_true(jfr_append_chunk(profile, settings, &size, out));
        profile_free(profile);
    }
}

int main(int count, char **words) {
    struct options options;
    struct error error;
    struct writer out = writer_to_descriptor(STDOUT_FILENO);
    options_init(&options);
    assert_true(count == 3 && options_parse(&options, words[1], &error) && options_finish(&options, &error));
    struct profile *profile = strcmp(words[2], "full") == 0 ? every_event() : made_profile();
    if (strcmp(words[2], "native") == 0)
        add_samples(profile, "main;read", 2);
    if (strcmp(words[2], "chunks") == 0)
        write_chunks(&options.report, &out);
    else
        assert_true(report_write(profile, &options.report, &out, &error));
    assert_true(writer_close(&out));
    profile_free(profile);
    options_clear(&options);
    return 0;
}
