/* Turns "take a sample here" into a counted stack. Sources decide when; this decides what is kept. */
#pragma once
#include "base/settings.h"
#include "sigsafe/gate.h"
#include "source/recording.h"

struct recorder {
    struct sampling_settings settings;
    struct gate recording;
    uint8_t *buffers;
    size_t buffer_count, buffer_bytes;
};

/* Borrows the recording. These three are not signal-safe. */
struct recorder *recorder_new(const struct sampling_settings *settings, struct recording *recording);

/* Later samples go to `next`. False if the old recording may still be in use. */
bool recorder_switch(struct recorder *recorder, struct recording *next);

/* Only after every source that uses it has stopped. */
void recorder_free(struct recorder *recorder_or_null);

/* A sample in the making. The functions below are signal-safe and need the peek guard. */
struct capture {
    struct recorder *recorder;
    struct recording *recording;
    struct capture_buffer *buffer;
    struct sample_key key;
    struct trace trace;
};

/* Walks the calling thread's stack from `context`. If that cannot be done, `count` samples are recorded as
 * lost and the result is false; otherwise capture_end must follow. A NULL context is such a case. */
bool capture_begin(struct capture *capture, struct recorder *recorder, unsigned event,
                   const ucontext_t *context, uint64_t count);

/* Counts the stack, with `leaves` on top of it, leaf first. May be called several times. */
void capture_count(struct capture *capture, const raw_frame *leaves, size_t leaf_count, uint64_t count,
                   uint64_t value);

void capture_end(struct capture *capture);

/* The three in one. */
void recorder_sample(struct recorder *recorder, unsigned event, const ucontext_t *context, uint64_t count,
                     uint64_t value);

void recorder_lose(struct recorder *recorder, unsigned event, uint64_t count);
