#include "cli/native_list.h"

#include "base/output.h"
#include "cli/output/saving.h"
#include "perf/trial.h"

#include <stdlib.h>

bool native_list(const struct options *options, pid_t pid, struct error *error) {
    char *path = NULL;
    struct output output;
    const bool opened = saving_prepare(options, pid, &path, error) && output_open(&output, path, error);
    if (opened) {
        fputs("Basic events:\n  cpu\n  wall\nPerf events:\n", output.stream);
        perf_list(pid, false, output.stream);
    }
    const bool saved = opened && output_commit(&output, error);
    free(path);
    return saved;
}
