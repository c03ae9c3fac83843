/* What pprof and OTLP have in common: tables of strings, mappings, functions and locations, numbered from 1
 * in order of first use, and the attributes of a sample. */
#pragma once
#include "base/hash_table.h"
#include "base/settings.h"
#include "format/proto/protobuf.h"
#include "profile/profile.h"

/* The format's field numbers. */
struct dictionary_layout {
    unsigned strings, mappings, functions, locations;
    unsigned id; /* within a row of any of them */
    unsigned mapping_file, mapping_has_functions, function_name, location_mapping, location_line;
    bool maps_everything; /* frames with no library get a nameless mapping, which comes first */
};

/* Set the first three members, and zero the rest. */
struct dictionary {
    const struct profile *profile;
    const struct dictionary_layout *layout;
    struct name_style style;

    struct bytes tables;
    struct strings strings;
    struct numbering {
        struct idmap numbers;
        uint32_t count;
    } mappings, functions, lines, chains, locations;
    struct idmap frame_functions, stack_locations;
};

/* Adds the numbers of a stack's locations to a packed list, leaf first. An inlined frame shares the
 * location of its caller. */
void dictionary_add_locations(struct dictionary *dictionary, uint32_t stack, struct bytes *out);

/* Appends the type and the unit, as the message that both formats call ValueType. */
void dictionary_add_value_type(struct dictionary *dictionary, unsigned field, const char *type,
                               enum unit unit, struct bytes *out);

/* Appends the tables, and frees them. */
void dictionary_finish(struct dictionary *dictionary, struct bytes *out);

/* Gives the key a number if it has none yet, and returns true if it is new. A failure is marked in
 * `tables`. */
bool dictionary_number(struct dictionary *dictionary, struct numbering *numbering, uint64_t key,
                       uint32_t *number);

extern const char *const proto_unit_names[UNIT_COUNT];

#define ATTRIBUTE_THREAD_NAME "thread.name"
#define ATTRIBUTE_THREAD_ID "thread.id"
#define ATTRIBUTE_THREAD_STATE "thread.state"
#define ATTRIBUTE_HOLDER_NAME "lock.holder.name"
#define ATTRIBUTE_HOLDER_ID "lock.holder.id"

/* The key and the text are indexes in the string table. An attribute has either a text or a number. */
struct attribute {
    uint32_t key, text, number;
};
typedef ARRAY(struct attribute) attribute_list;

/* Replaces what the list holds. */
void dictionary_list_attributes(struct dictionary *dictionary, const struct sample *sample,
                                attribute_list *list);
