/* Writes the example profile in each form that is parsed, into wire/ and readers/. It prints a page's data.
 */
#include "format/packed.h"
#include "format/report.h"
#include "unit/every_event.h"
#include "unit/made_profile.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    static const enum format formats[] = {FORMAT_JFR, FORMAT_PPROF, FORMAT_COLLAPSED, FORMAT_OTLP,
                                          FORMAT_SPEEDSCOPE};
    static const char *const paths[] = {"readers/jfr", "readers/pprof", "readers/collapsed", "readers/otlp",
                                        "readers/speedscope"};
    struct profile *profile = every_event();
    bool done = true;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        done &= report_save(profile, &(struct report_settings){.format = formats[i], .threads = true},
                            paths[i], &(struct error){0});
    struct bytes packed = {0};
    size_t size;
    char *wire = wire_bytes(profile, &size);
    FILE *out = fopen("wire/whole", "w");
    done = done && out && fwrite(wire, size, 1, out) == 1 && fclose(out) == 0 &&
           pack_profile(profile, &(struct report_settings){0}, &packed) &&
           fwrite(packed.data, packed.size, 1, stdout);
    free(packed.data);
    free(wire);
    profile_free(profile);
    return !done;
}
