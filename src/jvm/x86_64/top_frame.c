#include "jvm/top_frame.h"

#include "jvm/candidate.h"
#include "jvm/nmethod.h"
#include "jvm/x86_64/code.h"

enum {
    MAX_PUSHED_BY_STUB = 48, /* words, like the next */
    MAX_STUB_SCRATCH = 160,
    MAX_SEARCH_WORDS = 8,
    NEAR_BYTES = 48, /* of code */
    FAR_BYTES = 512,
    MAX_ADAPTER_BYTES = 256 * 16,
    MAX_STUB_FRAME_BYTES = 1 << 14,
};

static uintptr_t word_at_sp(const struct top_frame *top, intptr_t index) {
    return stack_word(top->stack, reg(top, DWARF_SP), index);
}

static bool try_return_at(struct top_frame *top, intptr_t index) {
    return try_return(top, word_at_sp(top, index), words_above(reg(top, DWARF_SP), index + 1));
}

static bool try_frame_of(struct top_frame *top, intptr_t words) {
    return try_caller(top, frame_ending_at(top->stack, words_above(reg(top, DWARF_SP), words)));
}

/* Interpreter */

uintptr_t top_frame_find_push(uintptr_t begin, uintptr_t end) {
    return x86_find_frame_push(begin, end);
}

/* The return address passes through rax while the locals are cleared. r13 is the caller's sp. JDK 8's entry
 * for getters builds no frame, and returns through rdi. */
static bool before_interpreter_frame(struct top_frame *top, bool fp_pushed) {
    const uintptr_t caller_sp = reg(top, DWARF_R13);
    top->method = reg(top, DWARF_RBX);
    return try_return(top, word_at_sp(top, fp_pushed), caller_sp) ||
           try_return(top, reg(top, DWARF_RAX), caller_sp) || try_return(top, reg(top, DWARF_RDI), caller_sp);
}

/* Each slot is in its register until it has been pushed. */
static bool in_interpreter_frame(struct top_frame *top) {
    const uintptr_t sp = reg(top, DWARF_SP), fp = reg(top, DWARF_FP);
    const intptr_t lowest_slot = (intptr_t)(sp - fp) / (intptr_t)sizeof sp,
                   bytecode_slot = top->vm->slots.bytecode;
    struct java_frame caller = interpreted_caller(top->vm, top->stack, fp);
    if (lowest_slot > top->vm->slots.caller_sp)
        caller.sp = reg(top, DWARF_R13);
    top->method = lowest_slot > top->vm->slots.method ? reg(top, DWARF_RBX)
                                                      : stack_word(top->stack, fp, top->vm->slots.method);
    struct method method;
    method_open(&top->vm->layout, top->method, &method);
    /* The slot is refreshed only at calls. */
    if (method_runs(&method, reg(top, DWARF_R13)))
        top->bytecode = reg(top, DWARF_R13);
    else if (lowest_slot <= bytecode_slot)
        top->bytecode = stack_word(top->stack, fp, bytecode_slot);
    return fp >= sp && try_caller(top, caller);
}

/* The return address is in rdx and the caller's sp in rbx, but the address and the exception are pushed for a
 * call, perhaps with a word for alignment. */
static bool after_throwing_frame(struct top_frame *top) {
    const uintptr_t sp = reg(top, DWARF_SP), in_transit = reg(top, DWARF_RDX);
    const bool interrupted = top->registers->interrupted;
    return (interrupted && try_return(top, in_transit, reg(top, DWARF_RBX))) ||
           try_return(top, word_at_sp(top, 0), words_above(sp, 2)) ||
           try_return(top, word_at_sp(top, 1), words_above(sp, 3)) ||
           (interrupted &&
            (try_return(top, word_at_sp(top, 0), reg(top, DWARF_RBX)) || try_return(top, in_transit, sp) ||
             try_return(top, in_transit, words_above(sp, 1))));
}

bool top_frame_in_interpreter(struct top_frame *top) {
    const uintptr_t pc = reg(top, DWARF_PC);
    const struct method_entry *entry = entry_holding(top->vm, pc);
    if (entry && pc <= entry->frame_push + 1)
        return before_interpreter_frame(top, pc > entry->frame_push);
    if (x86_interpreter_rethrows(pc))
        return after_throwing_frame(top);
    const struct exit_state exit =
        top->registers->interrupted ? x86_interpreter_exit(pc) : (struct exit_state){0};
    if (exit.phase == EXIT_NOT_BEGUN)
        return in_interpreter_frame(top);
    return try_return(top,
                      exit.phase == EXIT_RETURN_POPPED ? reg(top, exit.return_register) : word_at_sp(top, 0),
                      reg(top, exit.sp_register));
}

/* Compiled code */

static bool try_frame_with(struct top_frame *top, const struct blob *blob, intptr_t extra_words) {
    return try_frame_of(top, blob->frame_words + extra_words) && could_have_called(top, blob);
}

static intptr_t words_borrowed(const struct top_frame *top, uintptr_t complete, uintptr_t reach) {
    const uintptr_t pc = reg(top, DWARF_PC);
    return x86_words_borrowed(pc - complete > reach ? pc - reach : complete, pc);
}

/* The frame is built, but the method may have more than the frame on the stack. */
static bool in_method_body(struct top_frame *top, const struct blob *blob, uintptr_t complete) {
    const uintptr_t sp = reg(top, DWARF_SP);
    /* A string search keeps the true sp on top of what it has pushed. */
    const intptr_t to_saved_sp = (intptr_t)(word_at_sp(top, 0) - sp) / (intptr_t)sizeof sp;
    if (to_saved_sp > 0 && to_saved_sp <= MAX_SEARCH_WORDS && x86_searches_string(reg(top, DWARF_PC)) &&
        try_frame_with(top, blob, to_saved_sp))
        return true;
    const intptr_t pushed = x86_words_pushed(reg(top, DWARF_PC));
    const intptr_t borrowed =
        words_borrowed(top, complete, top->registers->interrupted ? NEAR_BYTES : FAR_BYTES);
    if ((borrowed && try_frame_with(top, blob, borrowed + pushed)) || try_frame_with(top, blob, pushed) ||
        try_frame_with(top, blob, words_borrowed(top, complete, FAR_BYTES)))
        return true;
    for (intptr_t extra = 0; extra <= MAX_SEARCH_WORDS; extra++)
        if (try_frame_with(top, blob, extra))
            return true;
    /* A return poll's slow path runs without the frame. Failing that, the call site was redirected. */
    return (try_return_at(top, 0) && could_have_called(top, blob)) ||
           try_frame_of(top, blob->frame_words + pushed);
}

static bool in_fixed_frame(struct top_frame *top, const struct blob *blob, uintptr_t complete) {
    const uintptr_t pc = reg(top, DWARF_PC);
    enum frame_phase phase = FRAME_BUILT;
    if (blob->kind != BLOB_STUB && pc <= nmethod_verified_entry(top->vm, blob))
        phase = FRAME_ABSENT;
    else if (top->registers->interrupted)
        phase = x86_frame_phase(pc, complete, blob->frame_words);
    /* A wrapper keeps a frame pointer, and removes its frame in one instruction. */
    if (blob->kind == BLOB_NATIVE_WRAPPER && pc >= complete &&
        reg(top, DWARF_FP) != words_above(reg(top, DWARF_SP), blob->frame_words - 2) && try_return_at(top, 0))
        return true;
    switch (phase) {
    case FRAME_ABSENT:
        return try_return_at(top, 0);
    case FRAME_FP_PUSHED:
        return try_frame_of(top, 2);
    case FRAME_FP_UNSAVED:
        return try_return_at(top, blob->frame_words - 1);
    case FRAME_WORD_ON_TOP:
        return try_frame_of(top, blob->frame_words + 1);
    case FRAME_RETURN_IN_RDX:
        return try_return(top, reg(top, DWARF_RDX), reg(top, DWARF_SP));
    default:
        return blob->kind == BLOB_NMETHOD && pc >= complete ? in_method_body(top, blob, complete)
                                                            : try_frame_of(top, blob->frame_words);
    }
}

/* Stubs */

/* The return address passes through rax while arguments are rearranged, and r13 marks where it was. */
static bool in_adapter(struct top_frame *top, const struct blob *blob) {
    const uintptr_t sp = reg(top, DWARF_SP), mark = reg(top, DWARF_R13), in_transit = reg(top, DWARF_RAX);
    const enum adapter_mark kind =
        mark - sp <= MAX_ADAPTER_BYTES ? x86_adapter_mark(blob->code, reg(top, DWARF_PC)) : MARK_STALE;
    if (kind == MARK_RETURN_SLOT && try_return(top, stack_word(top->stack, mark, 0), words_above(mark, 1)))
        return true;
    const bool marked = kind == MARK_CALLER_SP;
    const bool popped = marked && stack_word(top->stack, mark, -1) == in_transit;
    return (popped && try_return(top, in_transit, mark)) ||
           (marked && mark > sp && try_return(top, word_at_sp(top, 0), mark)) || try_return_at(top, 0) ||
           try_return(top, in_transit, sp);
}

/* A caller that pushed arguments pops them when the stub returns. */
static bool try_caller_with_arguments(struct top_frame *top, struct java_frame caller) {
    if (hotspot_generated(top->vm, caller.pc) && !hotspot_interprets(top->vm, caller.pc))
        caller.sp = words_above(caller.sp, x86_words_pushed(caller.pc));
    return try_caller(top, caller);
}

static bool calls_into(const struct top_frame *top, uintptr_t return_address, const struct blob *blob) {
    return hotspot_generated(top->vm, return_address) &&
           blob_holds(top->vm, blob, direct_call_target(return_address));
}

/* For stubs that push a few registers: the nearest return address whose call leads to this one. */
static bool by_calling_instruction(struct top_frame *top, const struct blob *blob, intptr_t first,
                                   intptr_t end) {
    for (intptr_t index = first; index < end; index++) {
        if (!calls_into(top, word_at_sp(top, index), blob))
            continue;
        struct java_frame caller = frame_ending_at(top->stack, words_above(reg(top, DWARF_SP), index + 1));
        if (reg(top, DWARF_FP) != words_above(caller.sp, -2))
            caller.fp = reg(top, DWARF_FP);
        if (try_caller_with_arguments(top, caller))
            return true;
    }
    return false;
}

/* A stub that keeps no frame pointer leaves an older frame's in the register. */
static bool by_frame_pointer(struct top_frame *top, const struct blob *blob) {
    const uintptr_t pc = reg(top, DWARF_PC), fp = reg(top, DWARF_FP);
    const bool never_set = pc - blob->code < FAR_BYTES && x86_find_frame_push(blob->code, pc) == pc;
    if (never_set || fp - reg(top, DWARF_SP) > MAX_STUB_FRAME_BYTES ||
        frame_is_interpreted(top->vm, top->stack, fp))
        return false;
    const struct java_frame caller = frame_ending_at(top->stack, words_above(fp, 2));
    /* The entry barrier pushes a word before it saves fp. */
    const struct java_frame past_barrier = {stack_word(top->stack, fp, 2), words_above(fp, 3), caller.fp};
    if (try_caller_with_arguments(top, caller) || try_caller(top, past_barrier))
        return true;
    top->caller = caller;
    return is_irregular_caller(top, caller.pc);
}

/* C1's stubs for exceptions return to the handler or to the throwing instruction, which follow no call. */
static bool try_handler(struct top_frame *top, struct java_frame handler) {
    struct blob method;
    if (!blob_find(top->vm, handler.pc, &method) || method.kind != BLOB_NMETHOD ||
        !try_caller(top, compiled_caller(top->stack, handler, &method)))
        return false;
    top->caller = handler;
    return true;
}

static bool before_exception_handler(struct top_frame *top, const struct blob *blob) {
    const struct java_frame caller = frame_ending_at(top->stack, words_above(reg(top, DWARF_FP), 2));
    return reg(top, DWARF_FP) >= reg(top, DWARF_SP) &&
           caller.sp <= words_above(reg(top, DWARF_SP), blob->frame_words) && try_handler(top, caller);
}

static bool in_frameless_code(struct top_frame *top, const struct blob *blob) {
    if (blob_is_adapter(top->vm, blob))
        return in_adapter(top, blob);
    const bool fp_just_pushed = word_at_sp(top, 0) == reg(top, DWARF_FP);
    const struct java_frame at_top = {word_at_sp(top, 0), words_above(reg(top, DWARF_SP), 1),
                                      reg(top, DWARF_FP)};
    const enum stub_exit exit =
        top->registers->interrupted ? x86_stub_exit(reg(top, DWARF_PC)) : STUB_NOT_LEFT;
    if (exit == STUB_TARGET_IN_RCX)
        return try_handler(top,
                           (struct java_frame){reg(top, DWARF_RCX), reg(top, DWARF_SP), reg(top, DWARF_FP)});
    if (try_caller_with_arguments(top, at_top) ||
        (exit == STUB_TARGET_ON_STACK && try_handler(top, at_top)) ||
        (fp_just_pushed && try_return_at(top, 1)) ||
        by_calling_instruction(top, blob, 0, MAX_PUSHED_BY_STUB) || by_frame_pointer(top, blob))
        return true;
    if (before_exception_handler(top, blob))
        return true;
    /* The stub that forwards an exception is jumped to, and may align the stack for its own call. */
    if (words_borrowed(top, blob->code, NEAR_BYTES) == 1 && try_return_at(top, 1))
        return true;
    /* The AVX2 hashes fill a large frame with their tables, and use fp as any other register. */
    if (by_calling_instruction(top, blob, MAX_PUSHED_BY_STUB, MAX_STUB_SCRATCH))
        return true;
    /* An exception travels with the address that it is to return to in rdx. */
    if (top->registers->interrupted && try_return(top, reg(top, DWARF_RDX), reg(top, DWARF_SP)))
        return true;
    top->caller = at_top;
    return is_irregular_caller(top, top->caller.pc);
}

bool top_frame_in_blob(struct top_frame *top, const struct blob *blob) {
    uintptr_t complete = blob->frame_words > 0 ? blob_frame_complete(top->vm, blob) : 0;
    if (!complete && blob->kind == BLOB_STUB)
        complete = x86_stub_frame_complete(blob->code, blob->frame_words);
    return (complete && in_fixed_frame(top, blob, complete)) ||
           (blob->kind != BLOB_NMETHOD && in_frameless_code(top, blob));
}
