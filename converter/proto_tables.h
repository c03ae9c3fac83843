/* What pprof and OTLP have in common: tables of strings, mappings, functions and locations, types of value,
 * and the attributes of a sample. */
#pragma once
#include "converter/loader.h"
#include "converter/names.h"
#include "converter/units.h"
#include "format/proto/protobuf.h"

/* The format's field numbers. Rows are numbered by their places unless they have an `id`. */
struct table_layout {
    unsigned strings, mappings, functions, locations, id;
    unsigned mapping_file, function_name, function_system_name, location_mapping, location_address,
        location_line;
};

/* Set the first two, and zero the rest. */
struct proto_tables {
    struct merger *merger;
    const struct table_layout *layout;
    const char *fault;
    ARRAY(uint32_t) strings;
    struct idmap libraries, functions, locations; /* to a string, a frame, and a place in `inlined` */
    struct idmap named_frames;                    /* by string */
    frame_list inlined, path;                     /* a location's frames end in 0 */
};

#define FAULT_DAMAGED "it is damaged or cut off"

void tables_read(struct proto_tables *tables, struct cursor message);
void tables_clear(struct proto_tables *tables);

/* Whether the input has been valid so far, and memory has not run out. */
bool tables_are_sound(const struct proto_tables *tables);

/* Takes the next field with that id. Fields may come in any order, so there is a pass for each kind. */
bool tables_next(struct proto_tables *tables, struct cursor *message, unsigned id, struct proto_field *field);

/* The body of the last such field, which is empty if there is none. */
struct cursor proto_body(struct cursor message, unsigned id);

/* A string of the profile. */
uint32_t tables_string(struct proto_tables *tables, uint64_t index);

static inline const char *tables_text(struct proto_tables *tables, uint64_t index) {
    return profile_text(tables->merger->profile, tables_string(tables, index));
}

/* Builds a stack from the locations that those fields list, leaf first. */
uint32_t tables_stack(struct proto_tables *tables, struct cursor message, unsigned id);

struct given_type {
    const char *name; /* borrowed from the profile */
    struct given_unit given;
};
struct given_type tables_value_type(struct proto_tables *tables, struct cursor message);

/* Our name for the event that a type of value measures. */
const char *given_type_event(struct given_type type);

/* Works out a count for a value that has none: the value divided by the period, or the value itself if there
 * is no period. */
static inline uint64_t count_by_period(uint64_t value, uint64_t period) {
    return period ? value / period + (value % period != 0) : value;
}

/* A sample whose attributes are being read. */
struct attributed {
    struct sample sample;
    struct thread thread, holder;
};

/* The key and the text are strings of the profile. */
void attributed_add(struct attributed *sample, struct merger *merger, uint32_t key, uint32_t text,
                    uint64_t number);
struct sample attributed_finish(const struct attributed *sample, struct merger *merger);

/* The readers that read_protobuf chooses from. */
bool read_pprof(struct cursor message, struct loader *loader, struct error *error);
bool read_otlp(struct cursor message, struct loader *loader, struct error *error);
