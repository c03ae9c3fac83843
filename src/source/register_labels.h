/* Keeps a register's value with a sample, as a label. Signal-safe. */
#pragma once
#include "perf/registers.h"
#include "sigsafe/labels.h"
#include "source/recorder.h"

/* `row` is in named_registers. */
static inline void label_register(struct capture *capture, unsigned row, uint64_t value) {
    char text[sizeof "0x" + 2 * sizeof value], *const end = text + sizeof text, *at = end;
    do
        *--at = "0123456789abcdef"[value % 16];
    while (value /= 16);
    *--at = 'x';
    *--at = '0';
    capture->key.labels = labels_add(capture->recording->store, capture->key.labels,
                                     named_registers[row].name, at, (size_t)(end - at));
}
