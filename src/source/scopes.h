/* The labels that an application puts on its threads, as it sets them. Not signal-safe. */
#pragma once
#include "sigsafe/label_table.h"

/* Further keys, and further values of a key, become LABEL_OVERFLOW. Longer texts are cut. */
enum { MAX_SCOPE_KEYS = LABEL_TABLE_KEYS - 1, MAX_SCOPE_VALUES = 1000, MAX_SCOPE_TEXT = 256 };

/* A key with a value or with none, for the life of the process. 0 stands for no key, and changes nothing. */
typedef uint16_t label_pair;

label_pair scope_pair(const char *key_or_null, const char *value_or_null);

/* Puts the pair in force for that virtual thread, or for the calling thread if the id is 0. The result is for
 * scope_leave, and is 0 if nothing changed. */
uint64_t scope_enter(uint64_t virtual_id, label_pair pair);

/* Any thread may end a scope. */
void scope_leave(uint64_t scope);

/* Like scope_leave, for a scope of the calling thread, whose id may have changed in a fork. */
void scope_leave_own(uint64_t scope);

/* A scope whose end leaves its key with no value. */
static inline uint64_t scope_without_value(uint64_t scope) {
    return scope - (label_pair)scope % LABEL_TABLE_VALUES;
}

/* Borrowed for the life of the process. "" if the pair has no value. */
const char *scope_value_text(label_pair pair);

/* All the labels of that virtual thread, or of the calling thread, by the numbers of their values. */
void scope_read_all(uint64_t virtual_id, uint16_t values[LABEL_TABLE_KEYS]);
void scope_write_all(uint64_t virtual_id, const uint16_t values[LABEL_TABLE_KEYS]);
