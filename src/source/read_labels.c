#include "source/read_labels.h"

#include "base/clock.h"
#include "sigsafe/label_table.h"
#include "sigsafe/store.h"

#include <string.h>

static void read_values(const struct label_slot *slot_or_null, uint16_t values[LABEL_TABLE_KEYS]) {
    for (unsigned key = 0; slot_or_null && key < LABEL_TABLE_KEYS; key++) {
        const uint16_t value = slot_or_null->values[key] % LABEL_TABLE_VALUES;
        values[key] = value ? value : values[key];
    }
}

/* The thread may be running elsewhere, and its slot may be reused meanwhile. */
static void read_virtual(struct label_table *table, uint64_t java_id, uint16_t values[LABEL_TABLE_KEYS]) {
    const uint64_t owner = virtual_owner(java_id);
    const struct label_slot *slot = java_id ? label_table_find(table, owner) : NULL;
    read_values(slot, values);
    if (slot && slot->owner != owner)
        memset(values, 0, LABEL_TABLE_KEYS * sizeof *values);
}

static bool comes_before(struct key a, struct key b) {
    const int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
    return order ? order < 0 : a.size < b.size;
}

/* In the order of the keys' texts, which is the same in every process. Empties `values`. */
static uint32_t store_values(struct store *store, const struct label_table *table,
                             uint16_t values[LABEL_TABLE_KEYS]) {
    for (uint32_t set = 0;;) {
        unsigned first = LABEL_TABLE_KEYS;
        struct key name = {0};
        for (unsigned key = 0; key < LABEL_TABLE_KEYS; key++) {
            if (!values[key] || !table->keys[key].values[values[key]])
                continue;
            const struct key text = table_key(&table->texts, table->keys[key].text);
            if (!name.bytes || comes_before(text, name)) {
                first = key;
                name = text;
            }
        }
        if (first == LABEL_TABLE_KEYS)
            return set;
        const struct key value = table_key(&table->texts, table->keys[first].values[values[first]]);
        set = labels_add(store, set, name.bytes, value.bytes, value.size);
        values[first] = 0;
    }
}

static _Atomic uint64_t time_origin;

void set_sample_time_origin(uint64_t origin) {
    time_origin = origin;
}

static void stamp(struct label_slot *slot) {
    const uint64_t now = clock_read(CLOCK_REALTIME) - time_origin;
    for (uint64_t last = slot->last_sample;
         !atomic_compare_exchange_weak(&slot->last_sample, &last, now > last ? now : last + 1);) {
    }
}

/* Native code that a virtual thread calls puts its labels on the carrier. */
uint32_t read_thread_labels(struct store *store, const struct hotspot *vm, uintptr_t thread, int32_t tid,
                            bool is_sample) {
    struct label_table *table = label_table_if_any();
    if (!table)
        return 0;
    uint16_t values[LABEL_TABLE_KEYS] = {0};
    if (thread && table->has_virtual)
        read_virtual(table, thread_running_id(vm, thread), values);
    struct label_slot *slot =
        tid ? label_table_find(table, (uint64_t)tid) : pthread_getspecific(table->own_slot);
    read_values(slot, values);
    if (slot && is_sample)
        stamp(slot);
    return store_values(store, table, values);
}

uint32_t read_virtual_labels(struct store *store, uint64_t java_id) {
    uint16_t values[LABEL_TABLE_KEYS] = {0};
    if (!any_virtual_has_labels())
        return 0;
    read_virtual(label_table_if_any(), java_id, values);
    return store_values(store, label_table_if_any(), values);
}

bool any_virtual_has_labels(void) {
    return label_table_if_any() && label_table_if_any()->has_virtual;
}

const char *dropped_labels_note(void) {
    return label_table_if_any() && label_table_if_any()->unplaced
               ? "Some labels are missing, because too many threads had labels at once"
               : "";
}
