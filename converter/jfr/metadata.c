/* The metadata is a table of strings, followed by a tree of elements that refer to them by number. */
#include "base/text.h"
#include "converter/bounds.h"
#include "converter/jfr/types.h"

#include <stdlib.h>

static const char *const role_names[ROLE_COUNT] = {[ROLE_TIME] = "startTime",
                                                   [ROLE_DURATION] = "duration",
                                                   [ROLE_THREAD] = "sampledThread eventThread",
                                                   [ROLE_STACK] = "stackTrace",
                                                   [ROLE_STATE] = "state",
                                                   [ROLE_SAMPLES] = "samples samplesCount",
                                                   [ROLE_CLASS] = "objectClass monitorClass parkedClass",
                                                   [ROLE_SIZE] = "allocationSize size",
                                                   [ROLE_ADDRESS] = "address",
                                                   [ROLE_ALLOCATION_TIME] = "allocationTime",
                                                   [ROLE_WEIGHT] = "tlabSize weight",
                                                   [ROLE_HOLDER] = "previousOwner holder",
                                                   [ROLE_PERIOD] = "samplingPeriod",
                                                   [ROLE_ID] = "id osThreadId",
                                                   [ROLE_NAME] = "name javaName key description tag",
                                                   [ROLE_VALUE] = "value",
                                                   [ROLE_KIND] = "kind",
                                                   [ROLE_TEXT] = "string text",
                                                   [ROLE_OS_NAME] = "osName",
                                                   [ROLE_TRUNCATED] = "truncated",
                                                   [ROLE_FRAMES] = "frames",
                                                   [ROLE_METHOD] = "method",
                                                   [ROLE_LINE] = "lineNumber",
                                                   [ROLE_BCI] = "bytecodeIndex",
                                                   [ROLE_TYPE] = "type",
                                                   [ROLE_DESCRIPTOR] = "descriptor",
                                                   [ROLE_MODIFIERS] = "modifiers",
                                                   [ROLE_VERSION] = "version",
                                                   [ROLE_CPU_TIME] = "cpuTime",
                                                   [ROLE_STOPPED_TIME] = "stoppedTime",
                                                   [ROLE_ENGINE] = "engine",
                                                   [ROLE_UNIT] = "unit",
                                                   [ROLE_ASKED_INTERVAL] = "askedInterval",
                                                   [ROLE_INTERVAL] = "interval",
                                                   [ROLE_LOST] = "lost",
                                                   [ROLE_SOURCE] = "source",
                                                   [ROLE_TIMED] = "timed",
                                                   [ROLE_OUTCOME] = "outcome",
                                                   [ROLE_JAVA_ID] = "javaThreadId",
                                                   [ROLE_USER_LOAD] = "jvmUser",
                                                   [ROLE_SYSTEM_LOAD] = "jvmSystem",
                                                   [ROLE_MACHINE_LOAD] = "machineTotal",
                                                   [ROLE_HEAP_USED] = "heapUsed",
                                                   [ROLE_JVM_VERSION] = "jvmVersion",
                                                   [ROLE_JVM_ARGUMENTS] = "jvmArguments",
                                                   [ROLE_JAVA_ARGUMENTS] = "javaArguments",
                                                   [ROLE_OS_VERSION] = "osVersion",
                                                   [ROLE_PID] = "pid",
                                                   [ROLE_FINISHED] = "finished"};

static const char *const shape_names[] = {[SHAPE_BYTE] = "boolean byte",
                                          [SHAPE_NUMBER] = "char short int long",
                                          [SHAPE_FLOAT] = "float",
                                          [SHAPE_DOUBLE] = "double",
                                          [SHAPE_STRING] = "java.lang.String"};

struct metadata {
    struct chunk_types *types;
    struct cursor cursor;
    ARRAY(uint32_t) words;
};

/* 0 if no list has it. */
static unsigned list_with(const char *const *lists, unsigned count, const char *word) {
    while (--count && !(*word && list_has_word(lists[count], word)))
        continue;
    return count;
}

static const char *next_word(struct metadata *metadata) {
    const uint64_t index = jfr_number(&metadata->cursor);
    if (index < metadata->words.count)
        return strings_get(&metadata->types->words, metadata->words.items[index]);
    cursor_fail(&metadata->cursor);
    return "";
}

static void read_element(struct metadata *metadata, unsigned depth) {
    struct chunk_types *types = metadata->types;
    const char *element = next_word(metadata), *name = "";
    struct chunk_field field = {0};
    uint64_t id = 0;
    for (uint32_t left = cursor_count(&metadata->cursor); left; left--) {
        const char *key = next_word(metadata), *value = next_word(metadata);
        name = strcmp(key, "name") == 0 ? value : name;
        id = strcmp(key, "id") == 0 ? strtoull(value, NULL, 10) : id;
        field.type_id = strcmp(key, "class") == 0 ? strtoull(value, NULL, 10) : field.type_id;
        field.is_pooled |= strcmp(key, "constantPool") == 0 && strcmp(value, "true") == 0;
        field.is_list |= strcmp(key, "dimension") == 0 && strcmp(value, "0") != 0;
    }
    bool valid = depth < MAX_NESTING;
    if (strcmp(element, "class") == 0) {
        const struct chunk_type type = {name, list_with(shape_names, COUNT_OF(shape_names), name),
                                        .first_field = types->fields.count};
        valid &= ARRAY_PUSH(&types->list, type) && idmap_put(&types->by_id, id, types->list.count - 1);
    } else if (strcmp(element, "field") == 0 && types->list.count) {
        field.role = list_with(role_names, ROLE_COUNT, name);
        valid &= ARRAY_PUSH(&types->fields, field) && ++types->list.items[types->list.count - 1].field_count;
    }
    if (!valid)
        cursor_fail(&metadata->cursor);
    for (uint32_t left = cursor_count(&metadata->cursor); left && !metadata->cursor.failed; left--)
        read_element(metadata, depth + 1);
}

static bool has_only_numbers(const struct chunk_types *types, const struct chunk_type *type) {
    bool only = type->shape == SHAPE_RECORD && type->field_count;
    for (uint32_t i = 0; only && i < type->field_count; i++) {
        const struct chunk_field *field = &types->fields.items[type->first_field + i];
        only = !field->is_list && (field->is_pooled || types->list.items[field->type].shape == SHAPE_NUMBER);
    }
    return only;
}

bool types_read(struct chunk_types *types, struct cursor event) {
    enum { NUMBERS_BEFORE_WORDS = 4 }; /* type, time, duration and id */
    struct metadata metadata = {.types = types, .cursor = event};
    for (unsigned i = 0; i < NUMBERS_BEFORE_WORDS; i++)
        jfr_number(&metadata.cursor);
    uint64_t key;
    for (uint32_t left = cursor_count(&metadata.cursor); left && !metadata.cursor.failed; left--)
        if (!ARRAY_PUSH(&metadata.words, jfr_string(&metadata.cursor, &types->words, &key)))
            cursor_fail(&metadata.cursor);
    read_element(&metadata, 0);
    free(metadata.words.items);
    bool valid = !metadata.cursor.failed && !types->words.out_of_memory;
    for (uint32_t i = 0; valid && i < types->fields.count; i++)
        valid = idmap_get(&types->by_id, types->fields.items[i].type_id, &types->fields.items[i].type);
    for (uint32_t i = 0; valid && i < types->list.count; i++)
        types->list.items[i].only_numbers = has_only_numbers(types, &types->list.items[i]);
    return valid;
}

void types_clear(struct chunk_types *types) {
    for (uint32_t i = 0; i < types->list.count; i++)
        idmap_clear(&types->list.items[i].pool);
    strings_clear(&types->words);
    free(types->list.items);
    free(types->fields.items);
    idmap_clear(&types->by_id);
    *types = (struct chunk_types){0};
}

struct chunk_type *type_with_id(const struct chunk_types *types, uint64_t id) {
    uint32_t place;
    return idmap_get(&types->by_id, id, &place) ? &types->list.items[place] : NULL;
}

struct chunk_type *type_named(const struct chunk_types *types, const char *name) {
    for (uint32_t i = 0; i < types->list.count; i++)
        if (strcmp(types->list.items[i].name, name) == 0)
            return &types->list.items[i];
    return NULL;
}
