#include "jvm/memory_ranges.h"

#include "jvm/threads.h"

/* From JDK 16 on, metaspace is reserved in aligned pieces of at least this size. In earlier releases it is
 * committed from the bottom up, so one address identifies a whole mapping. */
enum { FIRST_WITH_ROOT_CHUNKS = 16, ROOT_CHUNK_BYTES = 4 << 20, OLD_PIECE_BYTES = 4 << 10 };
enum { MAX_CLASSES = 1 << 22 };

static struct known_class root_class = {.name = "java/lang/Object"};

/* The JVM does not export the bounds of metaspace, so its classes must show where it is. Classes may be
 * unloaded meanwhile, which only cuts the walk short. */
static uintptr_t next_class(const struct layout *layout, uintptr_t klass, unsigned *steps) {
    const uintptr_t child = field_word(klass, layout->class_child);
    if (child)
        return child;
    while (klass && !field_word(klass, layout->class_sibling) && ++*steps < MAX_CLASSES)
        klass = field_word(klass, layout->class_parent);
    return klass ? field_word(klass, layout->class_sibling) : 0;
}

void hotspot_visit_memory(const struct hotspot *vm,
                          void (*visit)(uintptr_t low, uintptr_t high, enum jvm_use use, void *context),
                          void *context) {
    const struct layout *layout = &vm->layout;
    if (!hotspot_is_present(vm))
        return;
    visit(vm->code_low, vm->code_high, JVM_CODE, context);
    const uintptr_t region = field_word(0, layout->java_heap) + layout->heap_reserved.place,
                    start = field_word(region, layout->region_start);
    if (layout->heap_reserved.width && layout->region_start.width && layout->region_words.width)
        visit(start, start + field_word(region, layout->region_words) * sizeof start, JVM_HEAP, context);
    struct thread_cursor cursor = threads_begin(vm);
    for (uintptr_t thread; (thread = threads_next(&cursor)) != 0;) {
        const uintptr_t base = field_word(thread, layout->thread_stack_base),
                        size = field_word(thread, layout->thread_stack_size);
        if (size < base && size <= UINT32_MAX)
            visit(base - size, base, JVM_STACK, context);
        struct reading reading = heap_begin(vm);
        if (!root_class.klass)
            object_is(vm, heap_held(&reading, thread, layout->thread_object), &root_class);
    }
    const bool has_chunks = layout->release >= FIRST_WITH_ROOT_CHUNKS;
    const uintptr_t piece = has_chunks ? ROOT_CHUNK_BYTES : OLD_PIECE_BYTES;
    unsigned steps = 0;
    for (uintptr_t klass = root_class.klass; klass && ++steps < MAX_CLASSES;
         klass = next_class(layout, klass, &steps)) {
        const bool is_array = field_signed(klass, layout->class_shape) < 0;
        const uintptr_t pool = is_array ? 0 : field_word(klass, layout->class_pool);
        if (!pool || field_word(pool, layout->pool_holder) != klass)
            continue;
        visit(klass & -piece, (klass & -piece) + piece, has_chunks ? JVM_METASPACE : JVM_IN_METASPACE,
              context);
        visit(pool & -piece, (pool & -piece) + piece, has_chunks ? JVM_METASPACE : JVM_IN_METASPACE, context);
    }
}
