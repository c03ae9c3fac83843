#include "source/source.h"

#include "native/second_unwinder.h"

/* The engines start and flush in this order, and stop in reverse. The JDK's recorder and the rewriting of
 * classes are slow, so they come before any sampling. Windows are in place before the first sample. The perf
 * events come next, so that they flush before any other work is done on a sampled thread. */
const struct source_kind *const source_kinds[SOURCE_KINDS] = {
    &jdk_recorder_source,   &methods_source,       &pause_source,  &window_source,
    &events_source,         &unwind_tables_source, &cpu_source,    &wall_source,
    &unmounted_wall_source, &alloc_source,         &lock_source,   &unmounted_lock_source,
    &native_lock_source,    &holder_source,        &memory_source, &counting_source,
    &timing_source,         &environment_source};

event_set sampled_events(const struct java *java, const struct sampling_settings *settings) {
    event_set all = settings->perf.count ? events_source.events(java, settings) : 0;
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        all |= (event == EVENT_CPU ? settings->engine != ENGINE_NONE : settings->events[event].is_wanted)
                   ? EVENT_BIT(event)
                   : 0;
    return all;
}

bool sources_check(const struct java *java, const struct sampling_settings *settings,
                   struct source_info infos[SOURCE_KINDS], struct error *error) {
    if (!java->machine && sampling_needs_jvm(settings))
        return fail(error, PROCESS_HAS_NO_JVM);
    bool possible = settings->cstack != CSTACK_LIBUNWIND || second_unwinder_load(error);
    peek_guard_acquire();
    for (unsigned i = 0; possible && i < SOURCE_KINDS; i++) {
        infos[i] = (struct source_info){0};
        possible = !source_kinds[i]->events(java, settings) || !source_kinds[i]->check ||
                   source_kinds[i]->check(java, settings, &infos[i], error);
    }
    peek_guard_release();
    return possible;
}
