#include "jvm/hotspot.h"

#include "jvm/layout.h"
#include "jvm/top_frame.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* HotSpot keeps the current thread under a key that it does not export. */
static bool find_thread_key(struct hotspot *vm) {
    const pid_t tid = gettid();
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        const uintptr_t thread = (uintptr_t)pthread_getspecific(key);
        const uintptr_t depth =
            thread ? field_word(thread, vm->layout.thread_stack_base) - (uintptr_t)__builtin_frame_address(0)
                   : 0;
        if (thread && hotspot_thread_id(vm, thread) == tid &&
            depth < field_word(thread, vm->layout.thread_stack_size)) {
            vm->thread_key = key;
            return true;
        }
    }
    return false;
}

static void add_code_heap(struct hotspot *vm, uintptr_t heap) {
    const struct layout *layout = &vm->layout;
    const struct code_heap found = {
        .low = field_word(heap + layout->heap_memory.place, layout->space_low),
        .high = field_word(heap + layout->heap_memory.place, layout->space_limit),
        .segment_map = field_word(heap + layout->heap_segment_map.place, layout->space_low),
        .segment_shift = (unsigned)field_signed(heap, layout->heap_segment_shift),
    };
    if (vm->heap_count == 0 || found.low < vm->code_low)
        vm->code_low = found.low;
    if (found.high > vm->code_high)
        vm->code_high = found.high;
    vm->heaps[vm->heap_count++] = found;
}

static void find_code_heaps(struct hotspot *vm) {
    const uintptr_t heaps = field_word(0, vm->layout.code_heaps);
    if (vm->layout.release == 8) {
        add_code_heap(vm, heaps);
        return;
    }
    const uintptr_t data = field_word(heaps, vm->layout.array_data);
    for (intptr_t i = 0; i < field_signed(heaps, vm->layout.array_length) && i < MAX_CODE_HEAPS; i++)
        add_code_heap(vm, peek64(data + (uintptr_t)i * sizeof data));
}

static void find_interpreter(struct hotspot *vm) {
    const struct layout *layout = &vm->layout;
    const uintptr_t queue = field_word(0, layout->interpreter_code);
    vm->interpreter_low = field_word(queue, layout->queue_buffer);
    vm->interpreter_high = vm->interpreter_low + field_unsigned(queue, layout->queue_end);
    for (uintptr_t codelet = vm->interpreter_low, end; codelet < vm->interpreter_high; codelet = end) {
        end = codelet + field_unsigned(codelet, layout->codelet_size);
        if (end <= codelet)
            return;
        char description[64];
        peek_string(description, field_word(codelet, layout->codelet_description), sizeof description);
        if (strstr(description, "method entry point") && vm->entry_count < MAX_METHOD_ENTRIES)
            vm->entries[vm->entry_count++] =
                (struct method_entry){codelet, end, top_frame_find_push(codelet, end)};
    }
}

static struct heap_form find_heap_form(const struct layout *layout) {
    const bool zgc = flag_is_on(layout, "UseZGC", false);
    struct heap_form form = {
        .narrow_references = flag_is_on(layout, "UseCompressedOops", false),
        .narrow_classes = flag_is_on(layout, "UseCompressedClassPointers", true),
        .class_in_mark = flag_is_on(layout, "UseCompactObjectHeaders", false),
        .shifted_colours = zgc && layout->zgc_stale_mask.width && flag_is_on(layout, "ZGenerational", true),
        .collects_concurrently = zgc || flag_is_on(layout, "UseShenandoahGC", false),
        .reference_base = field_word(0, layout->oop_base),
        .class_base = field_word(0, layout->class_base),
        .reference_shift = (unsigned)field_signed(0, layout->oop_shift),
        .class_shift = (unsigned)field_signed(0, layout->class_shift),
    };
    if (form.shifted_colours)
        form.stale_mask = field_word(field_word(0, layout->zgc_globals), layout->zgc_stale_mask);
    else if (zgc)
        form.stale_mask = field_word(field_word(0, layout->old_zgc_globals), layout->old_zgc_stale_mask);
    return form;
}

/* The tables state the first two slots, and the rest follow in a fixed order. JDK 8 has two slots between the
 * method and the locals. */
static struct frame_slots find_frame_slots(const struct layout *layout) {
    const intptr_t method = layout->last_sp_slot - 1,
                   locals = method - (layout->release == 8 ? 3 : LOCALS_BELOW_METHOD);
    return (struct frame_slots){layout->caller_sp_slot, method, locals, locals - 1,
                                layout->call_wrapper_slot != ABSENT ? layout->call_wrapper_slot
                                                                    : USUAL_CALL_WRAPPER_SLOT};
}

bool hotspot_inspect(struct hotspot *vm, void *library, struct error *error) {
    *vm = (struct hotspot){0};
    struct vmstructs tables;
    if (!vmstructs_open(&tables, library))
        return fail(error, "This JVM is not HotSpot, the only one that sonde can read");
    if (!layout_read(&vm->layout, &tables, error))
        return false;
    if (!find_thread_key(vm))
        return fail(error, "Cannot find where this JVM keeps the current thread");
    vm->address_in_libjvm = tables.fields.first;
    if (vm->layout.vm_description.width)
        peek_string(vm->description, field_word(0, vm->layout.vm_description), sizeof vm->description);
    /* The rest says how it was built. */
    vm->description[strcspn(vm->description, ",")] = '\0';
    vm->slots = find_frame_slots(&vm->layout);
    vm->heap = find_heap_form(&vm->layout);
    find_code_heaps(vm);
    find_interpreter(vm);
    vm->call_stub_return = field_word(0, vm->layout.call_stub_return);
    if (!hotspot_generated(vm, vm->interpreter_low) || !hotspot_generated(vm, vm->call_stub_return) ||
        !vm->entry_count)
        return fail(error, "This JVM's code cache is not laid out as sonde expects");
    return true;
}

bool hotspot_change_default(void *library, const char *flag, bool value) {
    struct layout layout;
    return layout_read_library(&layout, library) && flag_change_default(&layout, flag, value);
}
