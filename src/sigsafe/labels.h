/* Sets of labels in the store. A set is one id, which stands for a label and the set before it; 0 is empty.
 * Signal-safe. */
#pragma once
#include "sigsafe/store.h"

/* Further values of a key all become LABEL_OVERFLOW, so that ids or addresses cannot fill the store. */
enum { MAX_LABEL_VALUES = 1024 };
#define LABEL_OVERFLOW "[other]"

/* The set with one more label. Copies both texts. When the store is full it gives `set`. */
uint32_t labels_add(struct store *store, uint32_t set, const char *key, const char *value, size_t value_size);

struct stored_label {
    uint32_t previous;
    struct key key, value; /* borrowed bytes, with no NUL */
};

/* The last label of a set that is not empty. */
struct stored_label labels_last(const struct store *store, uint32_t set);
