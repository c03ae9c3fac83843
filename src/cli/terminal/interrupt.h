/* Ctrl-C and its kin, as something to wait for. They no longer end the CLI at once, so it can tidy up. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

void interrupt_catch(void);

/* From now on they end the CLI again. For a write that may block for good and leaves nothing to tidy. */
void interrupt_release(void);

/* Without consuming it. */
bool interrupt_is_waiting(void);

/* Whether any wait has ended with one. */
bool interrupt_was_taken(void);

enum woken { WOKEN_BY_FIRST, WOKEN_BY_SECOND, WOKEN_BY_INTERRUPT, WOKEN_BY_TIME };

/* Waits until one of two descriptors, either of which may be -1, can be read. Consumes an interrupt;
 * those in the second after it count as the same one. */
enum woken wait_for(int first, int second, uint64_t deadline);
