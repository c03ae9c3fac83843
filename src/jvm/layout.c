#include "jvm/layout.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

enum need { OPTIONAL, REQUIRED };
enum { NAME_MAX_BYTES = 64 };

static const struct wanted_field {
    size_t member;
    const char *types, *fields;
    enum need need;
} wanted_fields[] = {
#define WANT_FIELD(member, type, field, need) {offsetof(struct layout, member), type, field, need},
    LAYOUT_FIELDS(WANT_FIELD)};

static const struct wanted_number {
    size_t member;
    const char *names;
    intptr_t otherwise;
    bool is_size;
} wanted_numbers[] = {
#define WANT_SIZE(member, type, otherwise) {offsetof(struct layout, member), type, otherwise, true},
#define WANT_CONSTANT(member, name, otherwise) {offsetof(struct layout, member), name, otherwise, false},
    LAYOUT_SIZES(WANT_SIZE) LAYOUT_CONSTANTS(WANT_CONSTANT)};

static bool next_name(const char **list, char name[NAME_MAX_BYTES]) {
    const size_t size = strcspn(*list, " ");
    snprintf(name, NAME_MAX_BYTES, "%.*s", (int)size, *list);
    *list += size + ((*list)[size] == ' ');
    return size > 0;
}

static struct vm_field find_field(const struct vmstructs *tables, const struct wanted_field *wanted) {
    char type[NAME_MAX_BYTES], name[NAME_MAX_BYTES];
    struct vm_field found = {0};
    for (const char *types = wanted->types; !found.width && next_name(&types, type);)
        for (const char *names = wanted->fields; !found.width && next_name(&names, name);)
            found = vmstructs_field(tables, type, name);
    return found;
}

static intptr_t find_number(const struct vmstructs *tables, const struct wanted_number *wanted) {
    char name[NAME_MAX_BYTES];
    intptr_t value;
    for (const char *names = wanted->names; next_name(&names, name);)
        if (wanted->is_size ? (value = (intptr_t)vmstructs_size(tables, name)) != 0
                            : vmstructs_constant(tables, name, &value))
            return value;
    return wanted->otherwise;
}

/* The VM in JDK 8 has the major version 25. It alone has no third version number. */
static void read_version(struct layout *layout, const struct vmstructs *tables) {
    const struct vm_field major = vmstructs_field(tables, "Abstract_VM_Version", "_vm_major_version"),
                          third = vmstructs_field(tables, "Abstract_VM_Version", "_vm_security_version");
    const unsigned version = major.width ? *(const unsigned *)major.place : 0;
    layout->release = third.width ? version : version == 25 ? 8 : 0;
    layout->update = third.width ? *(const unsigned *)third.place : 0;
}

/* The error names the missing item by the first of its alternative names. */
static bool refuse(const struct layout *layout, const char *types, const char *names, struct error *error) {
    return fail(error, "This JVM (JDK %u) does not describe %.*s%s%.*s, so its stacks cannot be read",
                layout->release, (int)strcspn(types, " "), types, *types ? "::" : "",
                (int)strcspn(names, " "), names);
}

bool layout_read(struct layout *layout, const struct vmstructs *tables, struct error *error) {
    read_version(layout, tables);
    for (const struct wanted_field *wanted = wanted_fields; wanted < wanted_fields + COUNT_OF(wanted_fields);
         wanted++) {
        const struct vm_field field = find_field(tables, wanted);
        if (!field.width && wanted->need == REQUIRED)
            return refuse(layout, wanted->types, wanted->fields, error);
        memcpy((char *)layout + wanted->member, &field, sizeof field);
    }
    for (const struct wanted_number *wanted = wanted_numbers;
         wanted < wanted_numbers + COUNT_OF(wanted_numbers); wanted++) {
        const intptr_t value = find_number(tables, wanted);
        if (value == MUST_BE_STATED)
            return refuse(layout, "", wanted->names, error);
        memcpy((char *)layout + wanted->member, &value, sizeof value);
    }
    return true;
}

bool layout_read_library(struct layout *layout, void *library) {
    struct vmstructs tables;
    struct error ignored;
    return vmstructs_open(&tables, library) && layout_read(layout, &tables, &ignored);
}

static uintptr_t find_flag(const struct layout *layout, const char *wanted) {
    const char *name;
    for (uintptr_t flag = field_word(0, layout->flags);
         (name = (const char *)field_word(flag, layout->flag_name)); flag += layout->flag_size)
        if (strcmp(name, wanted) == 0)
            return flag;
    return 0;
}

bool *flag_address(const struct layout *layout, const char *name) {
    const uintptr_t flag = find_flag(layout, name);
    return flag ? (bool *)field_word(flag, layout->flag_address) : NULL;
}

bool flag_is_on(const struct layout *layout, const char *name, bool absent) {
    const bool *value = flag_address(layout, name);
    return value ? *value : absent;
}

bool flag_change_default(const struct layout *layout, const char *name, bool value) {
    const uintptr_t flag = find_flag(layout, name);
    if (!flag || field_signed(flag, layout->flag_origin) & layout->flag_origin_mask)
        return false;
    bool *const place = (bool *)field_word(flag, layout->flag_address);
    const bool changes = *place != value;
    *place = value;
    return changes;
}
