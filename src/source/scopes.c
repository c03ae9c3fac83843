/* The table of texts maps a key's text to its pair with no value. Under that pair, it maps each value's text
 * to the full pair. A pair holds the key's number plus one, and then the value's number. A scope holds a
 * slot's owner, and then the pair to restore. */
#include "source/scopes.h"

#include "base/array.h"
#include "sigsafe/store.h"

#include <string.h>

enum { PAIR_BITS = 16 };
_Static_assert((LABEL_TABLE_KEYS + 1) * LABEL_TABLE_VALUES <= 1 << PAIR_BITS,
               "a pair has room for both numbers");
_Static_assert(MAX_SCOPE_VALUES + 1 < LABEL_TABLE_VALUES && (int)MAX_SCOPE_VALUES < MAX_LABEL_VALUES,
               "the label table and the store have room for every value");

/* It follows its text in the table. */
struct numbered {
    char end_of_text; /* so that the text is a string, whatever its size */
    _Atomic label_pair pair;
};

static unsigned key_of(label_pair pair) {
    return pair / LABEL_TABLE_VALUES - 1U;
}

static struct key text_under(label_pair above, const char *text) {
    size_t size = strnlen(text, MAX_SCOPE_TEXT);
    while (size && (text[size] & 0xc0) == 0x80) /* not within a character */
        size--;
    return (struct key){above, text, size};
}

static label_pair known_pair(const struct label_table *table, const struct key *text) {
    const uint32_t entry = table_find(&table->texts, text);
    return entry ? ((struct numbered *)table_value(&table->texts, entry))->pair : 0;
}

/* A reader that meets the pair must find its text, so the pair is published last. */
static label_pair add_pair(struct label_table *table, const struct key *text, label_pair pair,
                           uint32_t *entry) {
    *entry = table_intern(&table->texts, text, NULL, sizeof(struct numbered));
    if (*entry)
        ((struct numbered *)table_value(&table->texts, *entry))->pair = pair;
    return *entry ? pair : 0;
}

static label_pair add_text(struct label_table *table, label_pair above, struct key text) {
    struct label_key *key = above ? &table->keys[key_of(above)] : NULL;
    uint32_t *count = key ? &key->value_count : &table->key_count;
    label_pair pair = known_pair(table, &text);
    if (!pair && *count >= (key ? MAX_SCOPE_VALUES : MAX_SCOPE_KEYS)) {
        text = text_under(above, LABEL_OVERFLOW);
        pair = known_pair(table, &text);
    }
    if (pair)
        return pair;
    const uint32_t number = ++*count;
    return key ? add_pair(table, &text, (label_pair)(above + number), &key->values[number])
               : add_pair(table, &text, (label_pair)(number * LABEL_TABLE_VALUES),
                          &table->keys[number - 1].text);
}

static label_pair pair_for(struct label_table *table, label_pair above, const char *text) {
    const struct key wanted = text_under(above, text);
    label_pair pair = known_pair(table, &wanted);
    if (!pair) {
        pthread_mutex_lock(&table->lock);
        pair = add_text(table, above, wanted);
        pthread_mutex_unlock(&table->lock);
    }
    return pair;
}

static bool has_texts(const struct label_table *table, label_pair pair, const char *key, const char *value) {
    const struct label_key *known = &table->keys[key_of(pair)];
    return strcmp(table_key(&table->texts, known->values[pair % LABEL_TABLE_VALUES]).bytes, value) == 0 &&
           strcmp(table_key(&table->texts, known->text).bytes, key) == 0;
}

/* The same addresses mostly hold the same texts as last time, and comparing them is faster than hashing. */
label_pair scope_pair(const char *key_or_null, const char *value_or_null) {
    static _Atomic label_pair recent[509];
    struct label_table *table = key_or_null && *key_or_null ? label_table_open() : NULL;
    if (!table || !value_or_null || !*value_or_null)
        return table ? pair_for(table, 0, key_or_null) : 0;
    _Atomic label_pair *last =
        &recent[(3 * (uintptr_t)key_or_null + (uintptr_t)value_or_null) % COUNT_OF(recent)];
    label_pair pair = *last;
    if (pair && has_texts(table, pair, key_or_null, value_or_null))
        return pair;
    const label_pair key = pair_for(table, 0, key_or_null);
    *last = pair = key ? pair_for(table, key, value_or_null) : 0;
    return pair;
}

/* Returns the pair that was in force before. */
static label_pair put(struct label_slot *slot, label_pair pair) {
    _Atomic uint16_t *value = &slot->values[key_of(pair)];
    const uint16_t before = atomic_load_explicit(value, memory_order_relaxed);
    atomic_store_explicit(value, pair % LABEL_TABLE_VALUES, memory_order_release);
    return (label_pair)(pair - pair % LABEL_TABLE_VALUES + before);
}

/* Nothing tells us when a virtual thread ends, so it has a slot only while it has labels. 0 if it has none.
 */
static label_pair put_for(struct label_table *table, uint64_t owner, label_pair pair) {
    struct label_slot *slot = label_table_find(table, owner);
    if (!(owner & OWNER_IS_VIRTUAL))
        return slot ? put(slot, pair) : 0;
    const bool has_value = pair % LABEL_TABLE_VALUES != 0;
    if (!slot && !(has_value && (slot = label_table_claim(table, owner))))
        return 0;
    const label_pair before = put(slot, pair);
    const uint64_t bit = UINT64_C(1) << key_of(pair),
                   keys = has_value ? slot->keys_in_force | bit : slot->keys_in_force & ~bit;
    atomic_store_explicit(&slot->keys_in_force, keys, memory_order_relaxed);
    if (!keys)
        label_table_release(slot);
    return before;
}

uint64_t scope_enter(uint64_t virtual_id, label_pair pair) {
    struct label_table *table = label_table_if_any();
    if (!pair)
        return 0;
    if (!virtual_id) {
        struct label_slot *slot = label_table_own_slot(table);
        return slot ? slot->owner << PAIR_BITS | put(slot, pair) : 0;
    }
    if (!table->has_virtual)
        table->has_virtual = true;
    const uint64_t owner = virtual_owner(virtual_id);
    const label_pair before = put_for(table, owner, pair);
    return before ? owner << PAIR_BITS | before : 0;
}

static bool is_scope(uint64_t scope) {
    return label_table_if_any() && key_of((label_pair)scope) < LABEL_TABLE_KEYS;
}

void scope_leave(uint64_t scope) {
    if (is_scope(scope))
        put_for(label_table_if_any(), scope >> PAIR_BITS, (label_pair)scope);
}

void scope_leave_own(uint64_t scope) {
    struct label_slot *slot = is_scope(scope) ? label_table_own_slot(label_table_if_any()) : NULL;
    if (slot)
        put(slot, (label_pair)scope);
}

const char *scope_value_text(label_pair pair) {
    const struct label_table *table = label_table_if_any();
    const uint32_t text = is_scope(pair) ? table->keys[key_of(pair)].values[pair % LABEL_TABLE_VALUES] : 0;
    return text ? table_key(&table->texts, text).bytes : "";
}

void scope_read_all(uint64_t virtual_id, uint16_t values[LABEL_TABLE_KEYS]) {
    struct label_table *table = label_table_if_any();
    const struct label_slot *slot = !table       ? NULL
                                    : virtual_id ? label_table_find(table, virtual_owner(virtual_id))
                                                 : pthread_getspecific(table->own_slot);
    for (unsigned key = 0; key < LABEL_TABLE_KEYS; key++)
        values[key] = slot ? atomic_load_explicit(&slot->values[key], memory_order_relaxed) : 0;
}

void scope_write_all(uint64_t virtual_id, const uint16_t values[LABEL_TABLE_KEYS]) {
    uint16_t present[LABEL_TABLE_KEYS];
    scope_read_all(virtual_id, present);
    for (unsigned key = 0; key < LABEL_TABLE_KEYS && label_table_if_any(); key++)
        if (values[key] != present[key])
            scope_enter(virtual_id,
                        (label_pair)((key + 1) * LABEL_TABLE_VALUES + values[key] % LABEL_TABLE_VALUES));
}
