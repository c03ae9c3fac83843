/* The unwinder at every instruction of a library, against a list of the calls that are really open. All of
 * the library's code is replaced by traps, and one instruction at a time is put back. */
#include "native/trap.h"
#include "native/unwind.h"
#include "unit/guarded.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_DEPTH = 64, MAX_INSTRUCTIONS = 1024 };

static raw_frame frames[MAX_DEPTH];
static struct trace trace;
static uint32_t *code, original[MAX_INSTRUCTIONS], *running;
static size_t code_size;
static uintptr_t open_calls[MAX_DEPTH];
static unsigned open_count, steps, signed_steps, wrong_steps, lost_callers;
static void (*check)(const ucontext_t *context);

static enum unwind_end unwind(enum native_frames how, struct registers registers) {
    trace = (struct trace){.frames = frames, .capacity = MAX_DEPTH, .workspace = workspace};
    return unwind_native(&(struct unwinder){.modules = modules, .frames = how},
                         &(struct stack_memory){registers.value[DWARF_SP], UINTPTR_MAX, 0}, &registers,
                         &trace);
}

static struct registers registers_in(const ucontext_t *context) {
    struct registers registers;
    registers_from_context(&registers, context);
    return registers;
}

static uintptr_t address_at(uint32_t depth) {
    const raw_frame frame = frames[depth];
    return depth < trace.depth && raw_tag(frame) == RAW_NATIVE
               ? modules->items[raw_id(frame)].low + raw_low(frame)
               : 0;
}

/* Whether the trace goes on from `depth` with the outermost `count` open calls. */
static bool has_callers(uint32_t depth, unsigned count) {
    while (count > 0 && address_at(depth++) == open_calls[count - 1] - 1)
        count--;
    return count == 0;
}

static void expect(bool right, const char *what, const ucontext_t *context) {
    if (!right && wrong_steps++ < 5)
        print_error("Wrong %s at instruction %td\n", what, (const uint32_t *)context_pc(context) - code);
}

static void check_both_ways(const ucontext_t *context) {
    const struct registers registers = registers_in(context);
    expect(unwind(NATIVE_BY_CFI, registers) == UNWIND_ROOT && has_callers(1, open_count), "by CFI", context);
    expect(unwind(NATIVE_BY_FRAME_POINTER, registers) == UNWIND_ROOT && has_callers(1, open_count), "by fp",
           context);
    signed_steps += without_signature(registers.value[DWARF_LINK]) != registers.value[DWARF_LINK];
}

static void check_from_handler(const ucontext_t *context) {
    ucontext_t own;
    getcontext(&own);
    for (enum native_frames how = NATIVE_BY_CFI; how <= NATIVE_BY_FRAME_POINTER; how++) {
        const bool whole = unwind(how, registers_in(&own)) == UNWIND_ROOT;
        uint32_t depth = 0;
        while (depth < trace.depth && address_at(depth) != (uintptr_t)context_pc(context))
            depth++;
        expect(whole && has_callers(depth + 1, open_count), "from the handler", context);
    }
}

/* With only what the kernel tells of a blocked thread, a stack may be cut or have a gap, but is never false.
 */
static void check_as_blocked(const ucontext_t *context) {
    const struct registers known = {.value = {[DWARF_PC] = context_register(context, DWARF_PC),
                                              [DWARF_SP] = context_register(context, DWARF_SP)},
                                    .interrupted = true};
    for (enum native_frames how = NATIVE_BY_CFI; how <= NATIVE_BY_FRAME_POINTER; how++) {
        const bool whole = unwind(how, known) == UNWIND_ROOT;
        const bool has_gap = trace.depth > 1 && frames[1] == raw_marker(MARKER_UNKNOWN);
        lost_callers += whole && has_gap;
        expect(whole ? has_callers(1 + has_gap, open_count - has_gap) : trace.depth == 1, "when blocked",
               context);
    }
}

static void put(uint32_t *at, uint32_t instruction) {
    *at = instruction;
    __builtin___clear_cache((char *)at, (char *)(at + 1));
}

static void on_step(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    uint32_t *pc = (uint32_t *)context_register(context, DWARF_PC);
    if (!running)
        open_calls[open_count++] = context_register(context, DWARF_LINK);
    open_count -= open_calls[open_count - 1] == (uintptr_t)pc;
    /* The unwinder reads the code. */
    memcpy(code, original, code_size);
    check(context);
    steps++;
    for (size_t i = 0; i < code_size / sizeof *code; i++)
        put(code + i, code + i == pc ? *pc : TRAP_UNDEFINED);
    if (is_direct_call(*pc) || is_indirect_call(*pc))
        open_calls[open_count++] = (uintptr_t)(pc + 1);
    running = pc;
}

static int find_code(struct dl_phdr_info *module, size_t size, void *path) {
    (void)size;
    for (unsigned i = 0; strcmp(module->dlpi_name, path) == 0 && i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_flags & PF_X) {
            code = (uint32_t *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
            code_size = module->dlpi_phdr[i].p_memsz;
        }
    return 0;
}

static void step_through(const char *build, void (*each)(const ucontext_t *context)) {
    void *library = plugin_open(plugin_path(build));
    int (*stepped)(void) = plugin_symbol(library, "stepped");
    dl_iterate_phdr(find_code, (void *)plugin_path(build));
    assert_in_range(code_size, 1, sizeof original);
    assert_int_equal(mprotect(code, code_size, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
    memcpy(original, code, code_size);
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    check = each;
    running = NULL;
    open_count = steps = signed_steps = wrong_steps = lost_callers = 0;
    put((uint32_t *)stepped, TRAP_UNDEFINED);
    assert_int_equal(stepped(), 16);
    for (size_t i = 0; i < code_size / sizeof *code; i++)
        put(code + i, original[i]);
    dlclose(library);
    assert_in_range(steps, 150, 1000);
    assert_int_equal(wrong_steps, 0);
}

static void step_through_signed(const char *build) {
    step_through(build, check_both_ways);
    assert_in_range(signed_steps, 20, steps);
}

TEST(every_instruction_of_gcc_and_of_the_plt) {
    step_through_signed("gcc");
}

TEST(every_instruction_of_clang_with_the_second_key) {
    step_through_signed("clang");
}

TEST(every_instruction_without_cfi) {
    step_through_signed("gcc_bare");
    step_through_signed("clang_bare");
}

TEST(through_a_signal_frame) {
    step_through("gcc", check_from_handler);
}

TEST(a_blocked_leaf_loses_only_its_caller) {
    step_through("gcc", check_as_blocked);
    assert_in_range(lost_callers, 40, 2 * steps);
}

static enum unwind_end end_in_binder;

static void unwind_in_binder(void) {
    ucontext_t own;
    getcontext(&own);
    end_in_binder = unwind(NATIVE_BY_CFI, registers_in(&own));
}

/* This program, the library's resolver, two frames of the loader, the library, and this program again. */
TEST(through_the_lazy_binder) {
    void *library = plugin_open(plugin_path("gcc"));
    ((int (*)(void (*)(void)))plugin_symbol(library, "bind_lazily"))(unwind_in_binder);
    assert_int_equal(end_in_binder, UNWIND_ROOT);
    assert_int_equal(raw_id(frames[4]), raw_id(frames[1]));
    assert_int_equal(raw_id(frames[5]), raw_id(frames[0]));
    dlclose(library);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        guarded_test(every_instruction_of_gcc_and_of_the_plt),
        guarded_test(every_instruction_of_clang_with_the_second_key),
        guarded_test(every_instruction_without_cfi),
        guarded_test(through_a_signal_frame),
        guarded_test(through_the_lazy_binder),
        guarded_test(a_blocked_leaf_loses_only_its_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
