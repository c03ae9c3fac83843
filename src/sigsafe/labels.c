/* One table holds three kinds of entry: a key with a count of its values, a value under its key's id, and a
 * set under its value's id and the set before it. */
#include "sigsafe/labels.h"

#include <string.h>

static uint32_t intern_value(struct table *table, uint32_t key, const char *text, size_t size) {
    const struct key value = {key, text, size};
    const uint32_t known = table_find(table, &value);
    if (known)
        return known;
    _Atomic uint64_t *count = table_value(table, key);
    const struct key overflow = {key, LABEL_OVERFLOW, sizeof LABEL_OVERFLOW - 1};
    return table_intern(table, atomic_fetch_add(count, 1) < MAX_LABEL_VALUES ? &value : &overflow, NULL, 0);
}

uint32_t labels_add(struct store *store, uint32_t set, const char *key, const char *value,
                    size_t value_size) {
    struct table *table = &store->labels;
    const uint32_t key_id = table_intern(table, &(struct key){0, key, strlen(key)}, NULL, sizeof(uint64_t));
    const uint64_t value_id = key_id ? intern_value(table, key_id, value, value_size) : 0;
    const uint32_t id =
        value_id ? table_intern(table, &(struct key){value_id << 32 | set, "", 0}, NULL, 0) : 0;
    return id ? id : set;
}

struct stored_label labels_last(const struct store *store, uint32_t set) {
    const uint64_t link = table_key(&store->labels, set).number;
    const struct key value = table_key(&store->labels, (uint32_t)(link >> 32));
    return (struct stored_label){(uint32_t)link, table_key(&store->labels, (uint32_t)value.number), value};
}
