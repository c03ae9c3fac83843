/* The types in the recordings that we write, and the conventions that our reader shares. */
#pragma once
#include "base/bytes.h"

#include <string.h>

#define JFR_MAGIC "FLR"
enum { JFR_HEADER_SIZE = 68 };

/* Where the header has its 64-bit big-endian numbers. */
enum jfr_header_field {
    JFR_AT_SIZE = 8,
    JFR_AT_POOLS = 16,
    JFR_AT_METADATA = 24,
    JFR_AT_START = 32,
    JFR_AT_DURATION = 40,
    JFR_AT_START_TICKS = 48,
    JFR_AT_TICK_RATE = 56,
};

enum jfr_encoding { JFR_NULL, JFR_EMPTY, JFR_POOLED, JFR_UTF8, JFR_CHARS, JFR_LATIN1 };

/* The first two are the same in every recording. */
enum jfr_type {
    JFR_METADATA,
    JFR_CHECKPOINT,
    JFR_BOOLEAN,
    JFR_BYTE,
    JFR_FLOAT,
    JFR_SHORT,
    JFR_INT,
    JFR_LONG,
    JFR_STRING,
    JFR_CLASS,
    JFR_THREAD,
    JFR_CLASS_LOADER,
    JFR_FRAME_TYPE,
    JFR_THREAD_STATE,
    JFR_STACK_TRACE,
    JFR_STACK_FRAME,
    JFR_METHOD,
    JFR_PACKAGE,
    JFR_SYMBOL,
    JFR_USER_EVENT_TYPE,
    JFR_LOG_LEVEL,
    JFR_GC_WHEN,
    JFR_VIRTUAL_SPACE, /* the first that has no pool */
    JFR_CONTENT_TYPE,
    JFR_LABEL_OF_TYPE,
    JFR_CATEGORY,
    JFR_PERCENTAGE,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    JFR_EXECUTION_SAMPLE, /* the first event */
    JFR_WALL_SAMPLE,
    JFR_COUNTER_SAMPLE,
    JFR_ALLOCATION,
    JFR_ALLOCATION_OUTSIDE_TLAB,
    JFR_LIVE_OBJECT,
    JFR_MONITOR_ENTER,
    JFR_THREAD_PARK,
    JFR_SETTING,
    JFR_RUN,
    JFR_NOTE,
    JFR_SOURCE,
    JFR_LABEL,
    JFR_DETAIL,
    JFR_USER_EVENT,
    JFR_INTERVAL,
    JFR_SERIES_POINT,
    JFR_FACT,
    JFR_MALLOC,
    JFR_FREE,
    JFR_METHOD_TRACE,
    JFR_SPAN,
    JFR_DURATIONS,
    JFR_NATIVE_LOCK,
    JFR_WINDOW,
    JFR_ALLOCATION_FOR_VIEWS,
    JFR_GC_PAUSE,
    JFR_RECORDING,
    JFR_OS_INFORMATION,
    JFR_CPU_INFORMATION,
    JFR_JVM_INFORMATION,
    JFR_PROPERTY,
    JFR_LIBRARY,
    JFR_CPU_LOAD,
    JFR_HEAP_SUMMARY,
    JFR_LOG,
    JFR_PROCESS_SAMPLE,
    JFR_TYPE_COUNT
};

enum jfr_frame_type {
    JFR_FRAME_INTERPRETED,
    JFR_FRAME_COMPILED,
    JFR_FRAME_INLINED,
    JFR_FRAME_NATIVE,
    JFR_FRAME_CPP,
    JFR_FRAME_KERNEL,
    JFR_FRAME_C1,
    JFR_FRAME_TYPE_COUNT
};
extern const char *const jfr_frame_type_names[JFR_FRAME_TYPE_COUNT];

enum jfr_state { JFR_STATE_DEFAULT, JFR_STATE_RUNNABLE, JFR_STATE_SLEEPING, JFR_STATE_COUNT };
extern const char *const jfr_state_names[JFR_STATE_COUNT];

/* The descriptor of a method that is not Java, or whose descriptor is unknown. */
#define JFR_NO_DESCRIPTOR "()L;"
#define JFR_KERNEL_DESCRIPTOR "(Lk;)L;"

/* The bits above Java's own modifiers say what a native frame really is. Stored files hold these numbers. */
enum { JFR_MODIFIER_NATIVE = 0x100, JFR_ROLE_SHIFT = 16 };
enum jfr_role { JFR_ROLE_CODE, JFR_ROLE_STUB, JFR_ROLE_MARKER, JFR_ROLE_ROOT, JFR_ROLE_NOTE, JFR_ROLE_COUNT };

/* Stands in for the thread of samples that have none, since some readers drop those. */
#define JFR_ANY_THREAD "[all threads]"

/* Begins the name of the root frame that repeats the label of record-cpu. */
#define JFR_PROCESSOR_PREFIX "CPU-"

/* The version of the sonde.* events. Raise it only if a field changes its meaning, and not for a new
 * field. */
enum { JFR_SONDE_VERSION = 1 };

const char *jfr_type_name(enum jfr_type type);

/* Returns the event type with that name, or JFR_COUNTER_SAMPLE if there is none. */
enum jfr_type jfr_type_named(const char *name_or_null);

/* Appends the event that declares every type. The offset is added to the ids of events. */
void jfr_add_metadata(struct bytes *out, uint64_t time, uint32_t id_offset);

/* JFR's numbers are signed, and encode the highest bit differently from other varints. So larger numbers are
 * clamped. */
static inline void jfr_add_number(struct bytes *out, uint64_t number) {
    bytes_add_varint(out, number > INT64_MAX ? INT64_MAX : number);
}

static inline void jfr_add_string(struct bytes *out, const char *text, size_t size) {
    bytes_add_varint(out, JFR_UTF8);
    bytes_add_varint(out, size);
    bytes_add(out, text, size);
}

/* Returns the position to pass to jfr_end_event. */
static inline size_t jfr_begin_event(struct bytes *out, uint32_t type, uint64_t time) {
    const size_t start = out->size;
    bytes_add_varint(out, type);
    jfr_add_number(out, time);
    return start;
}

/* An event begins with its size, which counts itself. */
static inline void jfr_end_event(struct bytes *out, size_t start) {
    const size_t size = out->size - start;
    bytes_insert_varint(out, start, size + varint_size(size + varint_size(size)));
}
