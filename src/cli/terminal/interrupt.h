/* Turns SIGINT, SIGTERM and SIGHUP into interrupts that the CLI can wait for. They no longer end it at once,
 * so it can clean up. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

void interrupt_catch(void);

/* Lets those signals end the CLI again. Use it before a write that may block forever and needs no cleanup. */
void interrupt_release(void);

/* Whether an interrupt is pending. Does not consume it. */
bool interrupt_is_waiting(void);

/* Whether any wait has been ended by an interrupt. */
bool interrupt_was_taken(void);

enum woken { WOKEN_BY_FIRST, WOKEN_BY_SECOND, WOKEN_BY_INTERRUPT, WOKEN_BY_TIME };

/* Waits until one of two descriptors, either of which may be -1, can be read. Consumes an interrupt;
 * those in the second after it count as the same one. */
enum woken wait_for(int first, int second, uint64_t deadline);

/* Like interrupt_catch, when the signals so far were meant for a launched command. */
void interrupt_catch_from_now(void);
