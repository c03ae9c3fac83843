#include "source/posted.h"

#include "base/clock.h"
#include "sigsafe/board.h"
#include "sigsafe/labels.h"

#include <string.h>

static void read_values(const struct board_slot *slot_or_null, uint16_t values[BOARD_KEYS]) {
    for (unsigned key = 0; slot_or_null && key < BOARD_KEYS; key++) {
        const uint16_t value = slot_or_null->values[key] % BOARD_VALUES;
        values[key] = value ? value : values[key];
    }
}

/* The thread may be running elsewhere, and hand its slot on meanwhile. */
static void read_virtual(struct board *board, uint64_t java_id, uint16_t values[BOARD_KEYS]) {
    const uint64_t owner = OWNER_IS_VIRTUAL | java_id % OWNER_IS_VIRTUAL;
    const struct board_slot *slot = java_id ? board_find(board, owner) : NULL;
    read_values(slot, values);
    if (slot && slot->owner != owner)
        memset(values, 0, BOARD_KEYS * sizeof *values);
}

static bool comes_before(struct key a, struct key b) {
    const int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
    return order ? order < 0 : a.size < b.size;
}

/* In the order of the keys' texts, which is the same in every process. Empties `values`. */
static uint32_t store_values(struct store *store, const struct board *board, uint16_t values[BOARD_KEYS]) {
    for (uint32_t set = 0;;) {
        unsigned first = BOARD_KEYS;
        struct key name = {0};
        for (unsigned key = 0; key < BOARD_KEYS; key++) {
            if (!values[key] || !board->keys[key].values[values[key]])
                continue;
            const struct key text = table_key(&board->texts, board->keys[key].text);
            if (!name.bytes || comes_before(text, name)) {
                first = key;
                name = text;
            }
        }
        if (first == BOARD_KEYS)
            return set;
        const struct key value = table_key(&board->texts, board->keys[first].values[values[first]]);
        set = labels_add(store, set, name.bytes, value.bytes, value.size);
        values[first] = 0;
    }
}

static _Atomic uint64_t time_origin;

void posted_count_time_from(uint64_t origin) {
    time_origin = origin;
}

static void stamp(struct board_slot *slot) {
    const uint64_t now = clock_read(CLOCK_REALTIME) - time_origin;
    for (uint64_t last = slot->last_sample;
         !atomic_compare_exchange_weak(&slot->last_sample, &last, now > last ? now : last + 1);) {
    }
}

/* Native code that a virtual thread calls puts its labels on the carrier. */
uint32_t posted_by_thread(struct store *store, const struct hotspot *vm, uintptr_t thread, int32_t tid) {
    struct board *board = board_if_any();
    if (!board)
        return 0;
    uint16_t values[BOARD_KEYS] = {0};
    if (thread && board->has_virtual)
        read_virtual(board, thread_running_id(vm, thread), values);
    struct board_slot *slot = tid ? board_find(board, (uint64_t)tid) : pthread_getspecific(board->own_slot);
    read_values(slot, values);
    if (slot)
        stamp(slot);
    return store_values(store, board, values);
}

uint32_t posted_by_virtual(struct store *store, uint64_t java_id) {
    uint16_t values[BOARD_KEYS] = {0};
    if (!posted_any_by_virtual())
        return 0;
    read_virtual(board_if_any(), java_id, values);
    return store_values(store, board_if_any(), values);
}

bool posted_any_by_virtual(void) {
    return board_if_any() && board_if_any()->has_virtual;
}

const char *posted_shortfall(void) {
    return board_if_any() && board_if_any()->unplaced
               ? "Some labels are missing, because too many threads had labels at once"
               : "";
}
