#include "jvm/layout.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

enum need { OPTIONAL, REQUIRED };
enum { NAME_MAX_BYTES = 48 };

static const struct wanted_field {
    size_t member;
    const char *types, *fields;
    enum need need;
} wanted_fields[] = {
#define WANT_FIELD(member, type, field, need) {offsetof(struct layout, member), type, field, need},
    LAYOUT_FIELDS(WANT_FIELD)};

static const struct wanted_size {
    size_t member;
    const char *types;
} wanted_sizes[] = {
#define WANT_SIZE(member, type) {offsetof(struct layout, member), type},
    LAYOUT_SIZES(WANT_SIZE)};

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

static uintptr_t find_size(const struct vmstructs *tables, const char *types) {
    char type[NAME_MAX_BYTES];
    uintptr_t size = 0;
    while (!size && next_name(&types, type))
        size = vmstructs_size(tables, type);
    return size;
}

/* The VM in JDK 8 has the major version 25. It alone has no third version number. */
static unsigned read_release(const struct vmstructs *tables) {
    const struct vm_field major = vmstructs_field(tables, "Abstract_VM_Version", "_vm_major_version");
    const unsigned version = major.width ? *(const unsigned *)major.place : 0;
    const bool has_third = vmstructs_field(tables, "Abstract_VM_Version", "_vm_security_version").width;
    return has_third ? version : version == 25 ? 8 : 0;
}

bool layout_read(struct layout *layout, const struct vmstructs *tables, struct error *error) {
    layout->release = read_release(tables);
    if (layout->release < JDK_OLDEST)
        return fail(error, "Cannot tell this JVM's version; sonde knows HotSpot %d to %d", JDK_OLDEST,
                    JDK_NEWEST);
    if (layout->release > JDK_NEWEST)
        return fail(error, "JDK %u is newer than this sonde, which knows the frames of HotSpot %d to %d",
                    layout->release, JDK_OLDEST, JDK_NEWEST);
    return layout_read_fields(layout, tables, error);
}

bool layout_read_fields(struct layout *layout, const struct vmstructs *tables, struct error *error) {
    for (const struct wanted_field *wanted = wanted_fields; wanted < wanted_fields + COUNT_OF(wanted_fields);
         wanted++) {
        const struct vm_field field = find_field(tables, wanted);
        if (!field.width && wanted->need == REQUIRED)
            return fail(error, "This JVM does not describe %s::%s, so its stacks cannot be read",
                        wanted->types, wanted->fields);
        memcpy((char *)layout + wanted->member, &field, sizeof field);
    }
    for (const struct wanted_size *wanted = wanted_sizes; wanted < wanted_sizes + COUNT_OF(wanted_sizes);
         wanted++) {
        const uintptr_t size = find_size(tables, wanted->types);
        if (!size)
            return fail(error, "This JVM does not describe %s, so its stacks cannot be read", wanted->types);
        memcpy((char *)layout + wanted->member, &size, sizeof size);
    }
    return true;
}
