/* Perf's events, other than the CPU clock, in a process that has no agent. Needs the peek guard. */
#pragma once
#include "outside/subject.h"

/* Refuses what cannot be done from outside. */
bool outside_events_check(const struct perf_settings *settings, struct error *error);

/* Gives the subject its own copy of the events, as they open there. `from_exec` as for outside_add. */
bool outside_events_prepare(struct outside_subject *subject, bool from_exec, struct error *error);

/* Counts a sample of one of them, whose stack and kernel frames the capture has. */
void outside_events_count(const struct outside_subject *subject, struct subject_thread *thread,
                          const struct news *news, struct capture *capture, size_t kernel_depth);

/* For --regs. */
void outside_label_registers(struct capture *capture, const struct registers *registers);
