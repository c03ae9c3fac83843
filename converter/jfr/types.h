/* The types that a chunk declares, and the reading of values by them. Writers order fields as they like, so
 * we know a field by its name alone. */
#pragma once
#include "base/cursor.h"
#include "base/hash_table.h"
#include "profile/strings.h"

/* The fields that we use. Fields with the same meaning share a role. */
enum role {
    ROLE_NONE,
    ROLE_TIME,
    ROLE_DURATION,
    ROLE_THREAD,
    ROLE_STACK,
    ROLE_STATE,
    ROLE_SAMPLES,
    ROLE_CLASS,
    ROLE_SIZE,
    ROLE_WEIGHT,
    ROLE_HOLDER,
    ROLE_PERIOD,
    ROLE_ID,
    ROLE_NAME,
    ROLE_VALUE,
    ROLE_TEXT,
    ROLE_OS_NAME,
    ROLE_TRUNCATED,
    ROLE_FRAMES,
    ROLE_METHOD,
    ROLE_LINE,
    ROLE_BCI,
    ROLE_TYPE,
    ROLE_DESCRIPTOR,
    ROLE_MODIFIERS,
    ROLE_VERSION,
    ROLE_CPU_TIME,
    ROLE_STOPPED_TIME,
    ROLE_ENGINE,
    ROLE_UNIT,
    ROLE_ASKED_INTERVAL,
    ROLE_INTERVAL,
    ROLE_LOST,
    ROLE_SOURCE,
    ROLE_TIMED,
    ROLE_FINISHED,
    ROLE_KIND,
    ROLE_ADDRESS,
    ROLE_ALLOCATION_TIME,
    ROLE_OUTCOME,
    ROLE_JAVA_ID,
    ROLE_USER_LOAD,
    ROLE_SYSTEM_LOAD,
    ROLE_MACHINE_LOAD,
    ROLE_HEAP_USED,
    ROLE_JVM_VERSION,
    ROLE_JVM_ARGUMENTS,
    ROLE_JAVA_ARGUMENTS,
    ROLE_OS_VERSION,
    ROLE_PID,
    ROLE_COUNT
};

enum shape { SHAPE_RECORD, SHAPE_BYTE, SHAPE_NUMBER, SHAPE_FLOAT, SHAPE_DOUBLE, SHAPE_STRING };

struct chunk_field {
    uint64_t type_id;
    uint32_t type; /* its place among the chunk's types */
    enum role role;
    bool is_pooled, is_list;
};

struct chunk_type {
    const char *name;
    enum shape shape;
    uint32_t first_field, field_count;
    bool only_numbers; /* all its fields are numbers, so a value is quick to skip */
    struct idmap pool; /* where each entry lies in the chunk's pools */
    unsigned use;      /* for the reader of events; 0 at first */
};

/* Zero-initialised is empty. */
struct chunk_types {
    struct strings words;
    ARRAY(struct chunk_type) list;
    ARRAY(struct chunk_field) fields;
    struct idmap by_id;
};

/* `event` is the metadata event, after its size. False if it is damaged, or memory runs out. */
bool types_read(struct chunk_types *types, struct cursor event);
void types_clear(struct chunk_types *types);

/* NULL if there is none. */
struct chunk_type *type_with_id(const struct chunk_types *types, uint64_t id);
struct chunk_type *type_named(const struct chunk_types *types, const char *name);

/* The fields of one value, by role. Only those that are present have been set. */
struct record {
    uint64_t present;
    const uint8_t *end;
    struct slot {
        const struct chunk_field *field;
        const uint8_t *at;
        uint64_t number; /* also a key */
    } slots[ROLE_COUNT];
};

/* Moves past one value. The record may be NULL. */
void value_read(const struct chunk_types *types, const struct chunk_type *type, struct cursor *cursor,
                struct record *record);

/* Reads a string into `strings`, unless that is NULL, and returns its id. For a reference to the pool, it
 * sets `key` and returns 0. */
uint32_t jfr_string(struct cursor *cursor, struct strings *strings, uint64_t *key);

static inline uint64_t jfr_number(struct cursor *cursor) {
    return cursor_number(cursor, 56);
}

static inline bool record_has(const struct record *record, enum role role) {
    return record->present >> role & 1;
}

static inline uint64_t record_number(const struct record *record, enum role role) {
    return record_has(record, role) ? record->slots[role].number : 0;
}
