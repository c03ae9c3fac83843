#include "native/second_unwinder.h"

#if __has_include(<libunwind.h>)
#include <dlfcn.h>
#include <libunwind.h>

#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

/* The generic library exports this, and no header declares it. */
typedef int table_search(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table, unw_proc_info_t *found,
                         int with_unwind_info, void *context);

static struct {
    __typeof__(unw_init_remote) *init;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_register;
    table_search *search;
    unw_addr_space_t space;
} library;

struct frame_view {
    const struct step_site *site;
    const struct registers *registers;
};

/* Linkers write a header of three words, the last of which counts the rows. */
static int find_function(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *found, int with_unwind_info,
                         void *context) {
    const struct module *module = ((const struct frame_view *)context)->site->module;
    const uintptr_t header = module->eh_frame_hdr;
    unw_dyn_info_t table = {
        .start_ip = module->low,
        .end_ip = module->high,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = header, .table_len = peek32(header + 8), .table_data = header + 12}};
    return module_holds(module, pc) ? library.search(space, pc, &table, found, with_unwind_info, context)
                                    : -UNW_ENOINFO;
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *found, void *context) {
    (void)space, (void)found, (void)context;
}

static int find_generated_code(unw_addr_space_t space, unw_word_t *list,
                               void *context) { // NOLINT: libunwind's type
    (void)space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
                       void *context) {
    (void)space;
    const struct stack_memory *stack = ((const struct frame_view *)context)->site->stack;
    *value = stack_holds(stack, address) ? stack_word(stack, address, 0) : peek64(address);
    return writes ? -UNW_EINVAL : 0;
}

/* Its numbers are DWARF's. */
static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes,
                         void *context) {
    (void)space;
    const struct frame_view *view = context;
    *value = number == DWARF_PC                   ? view->site->pc
             : (unsigned)number < DWARF_REGISTERS ? view->registers->value[number]
                                                  : 0;
    return writes ? -UNW_EINVAL : 0;
}

bool second_unwinder_load(struct error *error) {
    static const char name[] = "libunwind-" NAME_OF(UNW_TARGET) ".so.8";
    if (library.space)
        return true;
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    __typeof__(unw_create_addr_space) *create = handle ? dlsym(handle, NAME_OF(unw_create_addr_space)) : NULL;
    if (!create)
        return fail(error, "cstack=unwind needs %s (Debian's libunwind8): %s", name, dlerror());
    library.init = dlsym(handle, NAME_OF(unw_init_remote));
    library.step = dlsym(handle, NAME_OF(unw_step));
    library.get_register = dlsym(handle, NAME_OF(unw_get_reg));
    library.search = dlsym(handle, NAME_OF(UNW_OBJ(dwarf_search_unwind_table)));
    /* A later release reads more members. */
    static union {
        unw_accessors_t known;
        void *room[32];
    } accessors = {.known = {.find_proc_info = find_function,
                             .put_unwind_info = release_function,
                             .get_dyn_info_list_addr = find_generated_code,
                             .access_mem = read_memory,
                             .access_reg = read_register}};
    library.space = library.init && library.step && library.get_register && library.search
                        ? create(&accessors.known, 0)
                        : NULL;
    return library.space || fail(error, "%s is not the libunwind that sonde knows", name);
}

enum step second_unwinder_step(const struct step_site *site, struct registers *registers) {
    const struct registers before = *registers;
    struct frame_view view = {site, &before};
    unw_cursor_t cursor;
    const int result = library.init(&cursor, library.space, &view) == 0 ? library.step(&cursor) : -1;
    if (result <= 0)
        return STEP_BROKEN;
    for (unsigned i = 0; i <= PRESERVED_REGISTERS; i++) {
        const unsigned number = i < PRESERVED_REGISTERS ? preserved_registers[i] : DWARF_SP;
        unw_word_t value = 0;
        library.get_register(&cursor, number == DWARF_PC ? UNW_REG_IP : (unw_regnum_t)number, &value);
        registers->value[number] = value;
    }
    registers->value[DWARF_PC] = without_signature(registers->value[DWARF_PC]);
    registers->value[DWARF_LINK] = 0;
    registers->interrupted = site->rule->signal_frame;
    return registers->value[DWARF_SP] >= before.value[DWARF_SP] || registers->interrupted ? STEP_CALLER
                                                                                          : STEP_BROKEN;
}

#else

bool second_unwinder_load(struct error *error) {
    return fail(error,
                "cstack=unwind is not in this build of sonde, which was made without libunwind's header");
}

enum step second_unwinder_step(const struct step_site *site, struct registers *registers) {
    (void)site, (void)registers;
    return STEP_BROKEN;
}

#endif
