/* An engine that takes no samples. It loads .debug_frame for the modules in which the other engines' handlers
 * found no CFI. */
#include "native/debug_frame.h"
#include "source/source.h"

static struct loader {
    struct source source;
    struct recorder *recorder;
} loader;

static event_set events(const struct java *java, const struct sampling_settings *settings) {
    return cpu_source.events(java, settings) | wall_source.events(java, settings) |
           events_source.events(java, settings) | memory_source.events(java, settings) |
           native_lock_source.events(java, settings);
}

static void maintain(struct source *source) {
    struct gate *gate = &((struct loader *)source)->recorder->recording;
    const struct recording *recording = gate_enter(gate);
    if (!recording)
        return;
    debug_frames_load(recording->modules);
    gate_leave(gate);
}

static bool stop(struct source *source) {
    (void)source;
    return true;
}

/* The executable's section is read at once, so that a short program gets it too. */
static struct source *start(const struct java *java, struct recorder *recorder,
                            const struct source_info *info, struct error *error) {
    (void)java, (void)info, (void)error;
    loader = (struct loader){{.maintain = maintain, .stop = stop}, recorder};
    maintain(&loader.source);
    return &loader.source;
}

const struct source_kind unwind_tables_source = {events, NULL, start};
