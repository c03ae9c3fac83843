#include "cli/vendor_events.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#define IMPORT(library, name) ((__typeof__(name) *)dlsym(library, #name))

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
        return fail(hint, ". As an event of this processor, libpfm4 says: %s",
                    IMPORT(library, pfm_strerror)(result));
    *code = (struct perf_code){attributes.type, {attributes.config, attributes.config1, attributes.config2}};
    return true;
}
