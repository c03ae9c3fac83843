#include "source/recording.h"

#include <stdlib.h>

struct recording *recording_new(const struct hotspot *vm, size_t max_bytes) {
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording || !(recording->store = store_new(max_bytes)) ||
        !(recording->modules = modules_new(recording->store)) ||
        !(recording->symbols = calloc(1, sizeof *recording->symbols)) ||
        !(recording->user_log = calloc(1, sizeof *recording->user_log))) {
        recording_free(recording);
        return NULL;
    }
    static _Atomic uint32_t made;
    recording->serial = made++ % ((1U << SERIAL_BITS) - 1) + 1;
    if (hotspot_is_present(vm))
        modules_mark_permanent(recording->modules, vm->address_in_libjvm);
    struct walker *walker = &recording->walker;
    walker->vm = vm;
    walker->store = recording->store;
    walker->native = (struct unwinder){
        .modules = recording->modules, .generated_low = vm->code_low, .generated_high = vm->code_high};
    walker->sites.all.arena = &recording->store->arena;
    return recording;
}

void recording_free(struct recording *recording_or_null) {
    if (!recording_or_null)
        return;
    if (recording_or_null->user_log)
        free(recording_or_null->user_log->records.data);
    free(recording_or_null->user_log);
    for (enum event_id event = 0; event < EVENT_PERF; event++)
        free(recording_or_null->snapshots[event].items);
    free(recording_or_null->block_events.items);
    free(recording_or_null->series.items);
    free(recording_or_null->readings.items);
    free(recording_or_null->processes.items);
    free(recording_or_null->facts.items);
    free(recording_or_null->jdk_recording.data);
    free(recording_or_null->durations.items);
    row_index_clear(&recording_or_null->duration_index);
    free(recording_or_null->unfinished.items);
    idmap_clear(&recording_or_null->sites);
    if (recording_or_null->symbols)
        symbol_cache_clear(recording_or_null->symbols);
    free(recording_or_null->symbols);
    modules_free(recording_or_null->modules);
    store_free(recording_or_null->store);
    free(recording_or_null);
}
