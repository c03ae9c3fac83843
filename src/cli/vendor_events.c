#include "cli/vendor_events.h"

#include "perf/nearest.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <string.h>

#define IMPORT(library, name) ((__typeof__(name) *)dlsym(library, #name))

/* Offers the event alone, and with each of its unit masks. */
static void offer_event(void *library, int index, char separator, struct nearest *nearest) {
    pfm_event_info_t event = {.size = sizeof event};
    if (IMPORT(library, pfm_get_event_info)(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    nearest_offer(nearest, event.name);
    for (int i = 0; separator && i < event.nattrs; i++) {
        pfm_event_attr_info_t part = {.size = sizeof part};
        if (IMPORT(library, pfm_get_event_attr_info)(index, i, PFM_OS_NONE, &part) != PFM_SUCCESS ||
            part.type != PFM_ATTR_UMASK)
            continue;
        char name[PERF_TEXT_BYTES];
        snprintf(name, sizeof name, "%s%c%s", event.name, separator, part.name);
        nearest_offer(nearest, name);
    }
}

static struct advice advice_for(void *library, const char *name) {
    struct nearest nearest = {.word = name};
    for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (IMPORT(library, pfm_get_pmu_info)(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index != -1; index = IMPORT(library, pfm_get_event_next)(index))
            offer_event(library, index, name[strcspn(name, ".:")], &nearest);
    }
    return nearest_advice(&nearest);
}

bool vendor_event_find(const char *name, struct perf_code *code, struct error *hint) {
    void *library = dlopen("libpfm.so.4", RTLD_NOW);
    if (!library)
        return fail(hint, ". A processor's own event names need libpfm4, which is not installed");
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    pfm_err_t result = IMPORT(library, pfm_initialize)();
    if (result == PFM_SUCCESS)
        result = IMPORT(library, pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                                            &request);
    if (result != PFM_SUCCESS)
        return fail(hint, ". As an event of this processor, libpfm4 says: %s%s",
                    IMPORT(library, pfm_strerror)(result),
                    strpbrk(name, ".:") ? advice_for(library, name).text : "");
    if (attributes.exclude_user || attributes.exclude_kernel)
        return fail(hint, ". In a processor's own name, :u and :k come last");
    *code = (struct perf_code){attributes.type, {attributes.config, attributes.config1, attributes.config2}};
    return true;
}
