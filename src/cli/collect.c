#include "cli/collect.h"

#include "cli/attached.h"
#include "cli/gather.h"
#include "cli/saving.h"

#include <stdlib.h>

bool collect_run(const struct arguments *arguments, const pid_list *pids, struct error *error) {
    const struct options *options = &arguments->options;
    struct gathering gathering = {.seconds = arguments->seconds};
    char *path = NULL;
    const bool started =
        saving_prepare(options, pids->items[0], &path, error) &&
        gathering_add(&gathering, attached_start(pids->items[0], arguments->library, options, error), error);
    struct profile *profile = started ? gathering_run(&gathering, error) : NULL;
    gathering_clear(&gathering);
    const bool saved = profile && save_profile(profile, options, path, gathering.keeper, error);
    profile_free(profile);
    free(path);
    return saved;
}
