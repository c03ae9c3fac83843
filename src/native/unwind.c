#include "native/unwind.h"

#include "native/cfi.h"
#include "native/debug_frame.h"
#include "native/second_unwinder.h"

enum { MAX_FRAMES = 1 << 17 };

/* While an exception is thrown, a return address is changed to where it will be caught, which follows no
 * call. A thread inside sigreturn is past the end of its trampoline. */
static void find_rule(const struct module *module, uintptr_t pc, bool interrupted, struct cfi_rule *rule) {
    if (!interrupted && !follows_call(pc + 1)) {
        cfi_rule_at(module, pc + 1, rule);
        if (rule->found)
            return;
    }
    cfi_rule_at(module, pc, rule);
    if (rule->found || !interrupted)
        return;
    struct cfi_rule before;
    cfi_rule_at(module, pc - 1, &before);
    if (before.found && before.signal_frame)
        *rule = before;
}

static const struct cfi_rule *rule_for(struct modules *modules, const struct module *module, uintptr_t pc,
                                       bool interrupted, struct cfi_rule *uncached) {
    const uint32_t id = module_id(modules, module),
                   variant = 2U * (module->debug_frame != NULL) + interrupted;
    const struct key key = {.number = (uint64_t)(4 * id + variant) << 32 | (pc - module->low)};
    const uint32_t cached = table_find(&modules->rules, &key);
    if (cached)
        return table_value(&modules->rules, cached);
    find_rule(module, pc, interrupted, uncached);
    if (!uncached->found) {
        modules->items[id].lacks_cfi = true;
        step_guess_rule(module, pc, interrupted, uncached);
    }
    table_intern(&modules->rules, &key, uncached, sizeof *uncached);
    return uncached;
}

static uintptr_t recover(struct saved_register saved, uintptr_t present, uintptr_t cfa,
                         const struct registers *registers, const struct stack_memory *stack) {
    switch (saved.how) {
    case SAVED_SAME:
        return present;
    case SAVED_AT_CFA: /* an epilogue's CFI still names what it has popped, which a copy of the stack lacks */
        return cfa + (uintptr_t)saved.offset < stack->low && registers->interrupted
                   ? present
                   : stack_word(stack, cfa + (uintptr_t)saved.offset, 0);
    case SAVED_AT_REGISTER:
        return stack_word(stack, registers->value[saved.base] + (uintptr_t)saved.offset, 0);
    case SAVED_IN_REGISTER:
        return registers->value[saved.base];
    default:
        return 0;
    }
}

static enum step step_by_rule(const struct cfi_rule *rule, const struct stack_memory *stack,
                              struct registers *registers) {
    const uintptr_t expression = rule->cfa_expression, offset = (uintptr_t)rule->cfa_offset;
    const uintptr_t cfa =
        expression ? dwarf_evaluate((struct dwarf_cursor){expression, expression + offset}, registers, stack)
                   : registers->value[rule->cfa_register] + offset;
    /* A handler may have run on another stack, and a leaf or vfork keeps its return address in a register. */
    const uintptr_t least = registers->value[DWARF_SP] + (rule->saved[0].how != SAVED_IN_REGISTER);
    if (cfa < least && !rule->signal_frame)
        return STEP_BROKEN;
    uintptr_t recovered[PRESERVED_REGISTERS];
    for (unsigned i = 0; i < PRESERVED_REGISTERS; i++)
        recovered[i] =
            recover(rule->saved[i], registers->value[preserved_registers[i]], cfa, registers, stack);
    for (unsigned i = 0; i < PRESERVED_REGISTERS; i++)
        registers->value[preserved_registers[i]] = recovered[i];
    registers->value[DWARF_SP] = cfa;
    registers->value[DWARF_PC] = without_signature(recovered[0]);
    registers->value[DWARF_LINK] = 0;
    registers->interrupted = rule->signal_frame;
    return STEP_CALLER;
}

/* Whether the caller is the one that the frame pointer, as it was before the step, also leads to. */
static bool came_from_record(const struct stack_memory *stack, uintptr_t fp, const struct registers *caller) {
    return stack_holds(stack, fp) && stack_return(stack, fp, 1) == caller->value[DWARF_PC] &&
           stack_word(stack, fp, 0) == caller->value[DWARF_FP];
}

/* Go fakes the return address of a goroutine's first function, and of a function that it preempts. */
static bool is_sound_caller(const struct step_site *site, uintptr_t fp, const struct registers *caller) {
    const uintptr_t pc = caller->value[DWARF_PC] ? code_in_reach(site->foreign, caller->value[DWARF_PC]) : 0;
    return pc &&
           (follows_call(pc) || (module_holds(site->module, pc) &&
                                 (came_from_record(site->stack, fp, caller) || !caller->value[DWARF_FP])));
}

/* The frame pointer of a leaf is its caller's, and following it would leave that caller out. */
static enum step step_by_guess(const struct step_site *site, struct registers *registers) {
    const enum rule_guess guess = site->rule->guess;
    const uintptr_t fp = registers->value[DWARF_FP];
    struct registers caller = *registers;
    enum step step = STEP_BROKEN;
    if (guess == GUESS_BY_CODE && step_by_rule(site->rule, site->stack, &caller) == STEP_CALLER &&
        is_sound_caller(site, fp, &caller))
        step = STEP_CALLER;
    if (step == STEP_BROKEN) {
        caller = *registers;
        step = step_without_cfi(site, &caller);
    }
    const bool has_records =
        RETURN_BY_DEFAULT_IN_REGISTER ? !site->module->eh_frame_hdr : guess >= GUESS_BY_FRAME_POINTER;
    if (step != STEP_CALLER && has_records) {
        caller = *registers;
        const bool is_sound =
            step_by_frame_pointer(site, &caller) == STEP_CALLER && is_sound_caller(site, fp, &caller);
        step = !is_sound                                     ? STEP_BROKEN
               : guess == GUESS_BY_FRAME_POINTER_UNLESS_LEAF ? STEP_PAST_CALLER
                                                             : STEP_CALLER;
    }
    if (step != STEP_BROKEN)
        *registers = caller;
    return step;
}

static enum step step_to_caller(const struct unwinder *unwinder, const struct step_site *site,
                                struct registers *registers) {
    const struct cfi_rule *rule = site->rule;
    const struct saved_register link = rule->saved[0];
    if (link.how == SAVED_UNDEFINED)
        return STEP_ROOT;
    if ((!rule->found || rule->signal_frame) && step_out_of_handler(site, registers))
        return STEP_CALLER;
    if (registers->interrupted && step_from_top(site, registers))
        return STEP_CALLER;
    if (rule->found && !rule->cfa_expression && !registers->value[rule->cfa_register])
        registers->value[rule->cfa_register] = step_find_base(site, registers);
    if (unwinder->frames == NATIVE_BY_FRAME_POINTER)
        return step_by_frame_pointer(site, registers);
    struct fde fde;
    if (unwinder->frames == NATIVE_BY_LIBUNWIND && rule->found &&
        eh_frame_find(site->module->eh_frame_hdr, site->pc, &fde))
        return second_unwinder_step(site, registers);
    if (!rule->found)
        return step_by_guess(site, registers);
    return link.how != SAVED_IN_REGISTER || registers->value[link.base]
               ? step_by_rule(rule, site->stack, registers)
               : step_without_cfi(site, registers);
}

static void record(const struct unwinder *unwinder, struct trace *trace, raw_frame frame) {
    if (unwinder->frames != NATIVE_HIDDEN)
        trace_push(trace, frame);
}

static void note_return_slot(struct trace *trace, const struct cfi_rule *rule, uintptr_t frame_end) {
    if (trace->return_slots && trace->depth - 1 < MOST_RETURN_SLOTS && rule->found && !rule->signal_frame &&
        rule->saved[0].how == SAVED_AT_CFA)
        trace->return_slots[trace->depth - 1] = frame_end + (uintptr_t)rule->saved[0].offset;
}

static const struct module *module_at(struct modules *modules, const struct module *last_or_null,
                                      uintptr_t pc, struct trace *trace) {
    return last_or_null && module_holds(last_or_null, pc) ? last_or_null
                                                          : modules_find(modules, pc, trace->workspace);
}

/* A chain of frame pointers ends in a null one. A null could be there by chance, so it counts only if the
 * chain had several links, or ends where no call was made. */
static bool ends_chain(const struct step_site *site, const struct registers *registers, unsigned links) {
    return !registers->value[DWARF_FP] && !site->rule->found &&
           (links > 1 || (!registers->interrupted && !follows_call(site->pc + 1)));
}

static bool is_generated(const struct unwinder *unwinder, const struct registers *registers) {
    const uintptr_t pc = registers->value[DWARF_PC];
    return (pc >= unwinder->generated_low && pc < unwinder->generated_high) ||
           code_is_generated(unwinder->foreign, pc - !registers->interrupted);
}

enum unwind_end unwind_native(const struct unwinder *unwinder, const struct stack_memory *stack,
                              struct registers *registers, struct trace *trace) {
    const struct module *module = NULL;
    for (unsigned i = 0, linked = 0; i < MAX_FRAMES && !trace->overrun; i++) {
        if (is_generated(unwinder, registers))
            return UNWIND_GENERATED;
        /* A call can be the last instruction of its function. */
        const uintptr_t pc =
            code_in_reach(unwinder->foreign, registers->value[DWARF_PC] - !registers->interrupted);
        module = module_at(unwinder->modules, module, pc, trace);
        struct step_site site = {stack, unwinder->foreign, module, pc, NULL, unwinder, trace->workspace};
        if (!module && step_out_of_handler(&site, registers))
            continue;
        if (!module)
            return UNWIND_BROKEN;
        record(unwinder, trace,
               raw_make(RAW_NATIVE, module_id(unwinder->modules, module), (uint32_t)(pc - module->low)));

        struct cfi_rule uncached;
        site.rule = rule_for(unwinder->modules, module, pc, registers->interrupted, &uncached);
        const uintptr_t fp = registers->value[DWARF_FP];
        if (i > 0 && ends_chain(&site, registers, linked))
            return UNWIND_ROOT;
        const enum step step = step_to_caller(unwinder, &site, registers);
        if (step >= STEP_ROOT)
            return step == STEP_ROOT ? UNWIND_ROOT : UNWIND_BROKEN;
        note_return_slot(trace, site.rule, registers->value[DWARF_SP]);
        linked = !site.rule->found && came_from_record(stack, fp, registers) ? linked + 1 : 0;
        if (step == STEP_PAST_CALLER)
            record(unwinder, trace, raw_marker(MARKER_UNKNOWN));
    }
    return trace->overrun ? UNWIND_ROOT : UNWIND_BROKEN;
}
