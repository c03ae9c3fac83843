/* Records calls and spans from any thread, and not only from their own. Needs the peek guard. */
#pragma once
#include "source/recorder.h"
#include "source/trace/open_calls.h"

/* Appends those that are open now to the recording's list. It must not run at the same time as
 * recorder_switch. Nothing tells us when a virtual thread ends, so its spans from before the run are left
 * out. Returns their number. */
uint32_t unfinished_list(struct recorder *recorder, uint64_t run_start);

/* Drops the listed ones from `first` on that have ended since, and so have been recorded as finished. */
void unfinished_drop_ended(struct recording *recording, uint32_t first);

/* For a resume. The new run will see the end of these, or list them again. Gives the `run_start` that does
 * so. */
uint64_t unfinished_drop_open_spans(struct recording *recording);

/* If one that is still open has passed both that age and its own threshold since the last call, gives the
 * greater of the two, and otherwise 0. `ticks_then` holds the time of the last call, and is 0 at first. */
uint64_t unfinished_passed(uint64_t age, uint64_t *ticks_then);

/* Begins a capture with the thread and the labels of the call or the span, and an empty trace. As with
 * capture_thread, false means that there is to be none. */
bool capture_owner(struct capture *capture, struct recorder *recorder, unsigned event,
                   const struct open_call *call, uint64_t age);

/* The leaf that becomes the name of a span's interval. */
raw_frame span_name_frame(struct store *store, const char *name, uint64_t age);

/* As struct timed_amount has it, for a call whose thread has now used that much CPU time. */
uint16_t share_of_cpu(const struct open_call *call, uint64_t cpu_time, uint64_t duration);
