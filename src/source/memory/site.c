#include "source/memory/site.h"

#include "native/debug_frame.h"
#include "sigsafe/random.h"

/* 0 for a stub, which comes and goes with the way that a method runs. */
static raw_frame function_of(const struct recording *recording, raw_frame frame) {
    const enum raw_tag tag = raw_tag(frame);
    if (raw_is_java(frame))
        return raw_make(RAW_INTERPRETED, raw_id(frame), 0);
    if (tag != RAW_NATIVE)
        return tag == RAW_STUB ? 0 : frame;
    const struct module *module = &recording->modules->items[raw_id(frame)];
    char workspace[MODULE_HEAD_BYTES];
    struct fde fde;
    return module_is_loaded(module, workspace) && module_find_fde(module, module->low + raw_low(frame), &fde)
               ? raw_make(RAW_NATIVE, raw_id(frame), (uint32_t)(fde.function - module->low))
               : frame;
}

static uint32_t site_of_stack(struct recording *recording, uint32_t stack) {
    uint32_t site = 0;
    if (stack == STACK_EMPTY || idmap_get(&recording->sites, stack, &site))
        return site;
    const struct key block = table_key(&recording->store->stacks, stack);
    site = site_of_stack(recording, (uint32_t)block.number);
    for (size_t i = block.size / sizeof(raw_frame); i-- > 0;) {
        const raw_frame function = function_of(recording, ((const raw_frame *)block.bytes)[i]);
        site = function ? (uint32_t)random_at(random_at(function) + site) : site;
    }
    idmap_put(&recording->sites, stack, site);
    return site;
}

uint32_t site_of_entry(struct recording *recording, uint32_t entry) {
    return entry ? site_of_stack(recording, recording_key(recording, entry)->stack) : 0;
}
