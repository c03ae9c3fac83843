/* A stack as the handler records it: one tagged word per frame, leaf first. */
#pragma once
#include "sigsafe/arena.h"

typedef uint64_t raw_frame;

enum raw_tag {
    RAW_MARKER,      /* low: enum marker; id: the name of a MARKER_NOTE */
    RAW_INTERPRETED, /* the four Java tags have id: the method's name, low: line and bci */
    RAW_C1,
    RAW_C2,
    RAW_INLINED,
    RAW_STUB,        /* id: the blob's name, low: the offset in the code cache if the blob holds many stubs */
    RAW_NATIVE,      /* id: the module, low: the offset from its lowest address */
    RAW_CLASS,       /* id: the name of an allocated or locked class, low: 1 if outside a TLAB */
    RAW_KERNEL = 15, /* the address itself, whose top bits are all set */
};

enum marker {
    MARKER_UNKNOWN, /* native code that could not be unwound */
    MARKER_BREAK_COMPILED,
    MARKER_BREAK_INTERPRETED,
    MARKER_BREAK_STUB,
    MARKER_BREAK_DEOPT,
    MARKER_BREAK_CONTINUATION,
    MARKER_BREAK_COPY, /* a copy of the stack ended */
    MARKER_TRUNCATED,
    MARKER_NO_JAVA_FRAME,
    MARKER_OVERFLOW,
    MARKER_NOT_SAMPLED, /* a running thread that no signal reached */
    MARKER_PINNED,
    MARKER_THREW,
    MARKER_UNFINISHED,
    MARKER_NOTE,
    MARKER_MALLOC, /* this and the rest are leaves that name a hooked function */
    MARKER_CALLOC,
    MARKER_REALLOC,
    MARKER_POSIX_MEMALIGN,
    MARKER_ALIGNED_ALLOC,
    MARKER_NEW,
    MARKER_MMAP,
    MARKER_MUTEX,
    MARKER_READ_LOCK,
    MARKER_WRITE_LOCK,
    MARKER_ADDRESS, /* but this one has its text as its id */
    MARKER_COUNT
};

static inline raw_frame raw_make(enum raw_tag tag, uint32_t id, uint32_t low) {
    return (uint64_t)tag << (32 + ARENA_ID_BITS) | (uint64_t)id << 32 | low;
}

static inline raw_frame raw_marker(enum marker marker) {
    return raw_make(RAW_MARKER, 0, marker);
}

static inline raw_frame raw_java(enum raw_tag tag, uint32_t method, uint16_t line, uint16_t bci) {
    return raw_make(tag, method, (uint32_t)line << 16 | bci);
}

static inline enum raw_tag raw_tag(raw_frame frame) {
    return (enum raw_tag)(frame >> (32 + ARENA_ID_BITS));
}

static inline bool raw_is_java(raw_frame frame) {
    return raw_tag(frame) >= RAW_INTERPRETED && raw_tag(frame) <= RAW_INLINED;
}

static inline uint32_t raw_id(raw_frame frame) {
    return (uint32_t)(frame >> 32) % (1U << ARENA_ID_BITS);
}

static inline uint32_t raw_low(raw_frame frame) {
    return (uint32_t)frame;
}

static inline uint16_t raw_line(raw_frame frame) {
    return (uint16_t)(frame >> 16);
}

static inline uint16_t raw_bci(raw_frame frame) {
    return (uint16_t)frame;
}

/* Appends an entry of perf's call chain, unless it is one of the marks at the very top of the address space.
 * Gives the new depth. */
static inline size_t raw_add_kernel_frame(raw_frame *frames, size_t depth, uint64_t address) {
    if (address >= (uint64_t)-4095 || raw_tag(address) != RAW_KERNEL)
        return depth;
    frames[depth] = address - (depth > 0); /* a call can end its function */
    return depth + 1;
}

/* Three JVM symbols of the greatest length fit. */
enum { TRACE_WORKSPACE_BYTES = 3 << 16 };

enum { MOST_RETURN_SLOTS = 48 };

struct trace {
    raw_frame *frames;
    uint32_t depth, capacity;
    bool overrun;            /* a frame did not fit */
    uintptr_t *return_slots; /* NULL, or by frame: where it keeps its return address, if CFI says so */
    char *workspace;         /* for walkers, which keep large buffers off the interrupted thread's stack */
};

static inline void trace_push(struct trace *trace, raw_frame frame) {
    if (trace->depth < trace->capacity)
        trace->frames[trace->depth++] = frame;
    else
        trace->overrun = true;
}
