#include "jvm/klass.h"

#include "jvm/packed.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_ANCESTORS = 64, MAX_CHILDREN = 1 << 16 };

static size_t symbol_size(const struct layout *layout, uintptr_t symbol) {
    return symbol ? peek16(symbol + layout->symbol_length.place) : 0;
}

static bool symbol_is(const struct layout *layout, uintptr_t symbol, const char *text) {
    return symbol_size(layout, symbol) == strlen(text) &&
           peek_starts_with(symbol + layout->symbol_body.place, text);
}

bool klass_extends(const struct layout *layout, uintptr_t klass, struct known_class *ancestor) {
    const uintptr_t known = atomic_load_explicit(&ancestor->klass, memory_order_relaxed);
    for (unsigned i = 0; klass && i < MAX_ANCESTORS; i++, klass = field_word(klass, layout->class_parent)) {
        if (klass == known)
            return true;
        if (!known && symbol_is(layout, field_word(klass, layout->class_name), ancestor->name)) {
            ancestor->klass = klass;
            return true;
        }
    }
    return false;
}

static uintptr_t pool_symbol(const struct layout *layout, uintptr_t klass, uint32_t index) {
    return peek64(field_word(klass, layout->class_pool) + layout->pool_header_size + index * sizeof klass);
}

/* Up to JDK 20, a field is a row of 16-bit numbers. Two of them hold its offset above a tag. */
static uint32_t offset_in_table(const struct layout *layout, uintptr_t klass, uintptr_t at,
                                const char *name) {
    const uintptr_t row_bytes = 2 * (uintptr_t)layout->field_row_size,
                    name_at = 2 * (uintptr_t)layout->field_name_column,
                    offset_at = 2 * (uintptr_t)layout->field_offset_column;
    for (uintptr_t left = field_unsigned(klass, layout->class_field_count); left > 0; left--, at += row_bytes)
        if (symbol_is(layout, pool_symbol(layout, klass, peek16(at + name_at)), name))
            return peek32(at + offset_at) >> layout->field_tag_bits;
    return 0;
}

static uint32_t flag_at(intptr_t bit) {
    return bit == ABSENT ? 0 : 1U << bit;
}

/* Since JDK 21, fields are a stream of packed numbers, in which no byte is 0. The fields that the JVM injects
 * take their names from its own list of symbols. */
static uint32_t offset_in_stream(const struct layout *layout, uintptr_t klass, uintptr_t at,
                                 const char *name) {
    const uint32_t flags_with_a_number = flag_at(layout->field_initialised) | flag_at(layout->field_generic) |
                                         flag_at(layout->field_contended) | flag_at(layout->field_flat) |
                                         flag_at(layout->field_null_marker);
    uint32_t left = packed_read(layout, &at);
    for (left = (uint16_t)(left + packed_read(layout, &at)); left > 0 && peek8(at); left--) {
        const uint32_t index = packed_read(layout, &at);
        packed_read(layout, &at); /* the signature */
        const uint32_t offset = packed_read(layout, &at);
        packed_read(layout, &at); /* the access flags */
        const uint32_t flags = packed_read(layout, &at);
        for (uint32_t extras = flags & flags_with_a_number; extras; extras &= extras - 1)
            packed_read(layout, &at);
        const uintptr_t symbol = flags & flag_at(layout->field_injected)
                                     ? peek64(layout->vm_symbols.place + index * sizeof klass)
                                     : pool_symbol(layout, klass, index);
        if (symbol_is(layout, symbol, name))
            return offset;
    }
    return 0;
}

uint32_t klass_field_offset(const struct layout *layout, uintptr_t klass, struct known_field *field) {
    if (!klass_extends(layout, klass, field->owner))
        return 0;
    uint32_t offset = atomic_load_explicit(&field->offset, memory_order_relaxed);
    if (!offset) {
        const uintptr_t owner = field->owner->klass;
        const uintptr_t fields = field_word(owner, layout->class_fields) + layout->byte_array_data.place;
        field->offset = offset = layout->field_row_size != ABSENT
                                     ? offset_in_table(layout, owner, fields, field->name)
                                     : offset_in_stream(layout, owner, fields, field->name);
    }
    return offset;
}

uintptr_t klass_child(const struct layout *layout, uintptr_t klass, const char *name) {
    uintptr_t child = klass ? field_word(klass, layout->class_child) : 0;
    for (unsigned i = 0; child && i < MAX_CHILDREN; i++, child = field_word(child, layout->class_sibling))
        if (symbol_is(layout, field_word(child, layout->class_name), name))
            return child;
    return 0;
}

size_t klass_name(const struct layout *layout, uintptr_t klass, char *out) {
    const uintptr_t symbol = klass ? field_word(klass, layout->class_name) : 0;
    const size_t size = symbol_size(layout, symbol);
    peek_copy(out, symbol + layout->symbol_body.place, size);
    return size;
}

bool klass_name_starts_with(const struct layout *layout, uintptr_t klass, const char *prefix) {
    const uintptr_t symbol = klass ? field_word(klass, layout->class_name) : 0;
    return symbol_size(layout, symbol) >= strlen(prefix) &&
           peek_starts_with(symbol + layout->symbol_body.place, prefix);
}
