/* Watches for which threads a safepoint waits, for --ttsp. Needs the peek guard. */
#pragma once
#include "source/recorder.h"

void arrivals_start(struct recorder *recorder);

/* Works like a source's `stop`. This and the functions below do nothing if there was no start. */
bool arrivals_stop(void);

/* Whether a safepoint is waiting for a thread now. Signal-safe. */
bool arrivals_are_awaited(void);

/* On the VM thread: before an operation, and after it. The name is NULL if it had no safepoint, and `waited`
 * is 0 if the JVM does not say. */
void arrivals_begin(void);
void arrivals_end(const char *operation_or_null, uint64_t start, uint64_t waited);
