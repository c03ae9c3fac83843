/* Remembers which frames stand behind each place in compiled code. Any number of threads may use it
 * at once. Signal-safe; needs the peek guard. */
#pragma once
#include "jvm/frame.h"

enum { SITE_SLOT_BITS = 13 };

/* Zero the rest and set the table's arena. */
struct sites {
    struct table all; /* by compile id, which is never reused, and return address or scope */
    _Atomic uint64_t recent[1 << SITE_SLOT_BITS];
    _Atomic uint64_t misplaced_samples; /* see records_are_misplaced */
    _Atomic bool is_full;
};

/* Like nmethod_push_frames, for any pc, and for one that follows a call. */
bool sites_push_interrupted(struct sites *sites, const struct hotspot *vm, const struct blob *blob,
                            uintptr_t pc, struct store *store, struct trace *trace);
bool sites_push(struct sites *sites, const struct hotspot *vm, const struct blob *blob, uintptr_t pc,
                struct store *store, struct trace *trace);

/* Pushes frames, starting with this one, for as long as they are in the cache, and moves `frame` to the first
 * that is not. Returns false if it pushed none. */
bool sites_follow(const struct sites *sites, const struct hotspot *vm, const struct stack_memory *stack,
                  struct java_frame *frame, struct trace *trace);

struct coarse_method {
    uint32_t compile_id;
    uint32_t name; /* in the store */
    uintptr_t klass;
    int32_t level;
    bool is_osr; /* compiled to be entered from a running loop */
    uint64_t samples;
};

/* Hands over the samples that have fallen in coarse code since the last call, possibly in several parts for
 * one method. Not for handlers. */
void sites_take_coarse(struct sites *sites, const struct hotspot *vm,
                       void (*visit)(const struct coarse_method *method, void *context), void *context);
