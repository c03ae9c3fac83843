#include "jvm/top_frame.h"

#include "jvm/candidate.h"
#include "jvm/nmethod.h"
#include "native/aarch64/lookahead.h"

enum { METHOD_REGISTER = 12, BYTECODE_REGISTER = 22 };
enum { NEAR_STEPS = 96, FAR_STEPS = 2048, REACH_BYTES = 24 * INSTRUCTION_BYTES };
enum { MAX_ADAPTER_BYTES = 256 * 16, MAX_STUB_FRAME_BYTES = 1 << 14 };

static enum lookahead_end look_ahead(const struct top_frame *top, struct lookahead *ahead, uintptr_t low,
                                     uintptr_t high, unsigned steps) {
    *ahead = (struct lookahead){.registers = *top->registers, .stack = top->stack, .low = low, .high = high};
    for (unsigned i = 0; i < DWARF_X19 && !top->registers->interrupted; i++)
        ahead->registers.value[i] = 0;
    return lookahead_run(ahead, steps);
}

static struct java_frame caller_ahead(const struct lookahead *ahead, enum lookahead_end end) {
    const uintptr_t *value = ahead->registers.value;
    return (struct java_frame){lookahead_return_address(ahead, end), value[DWARF_SP], value[DWARF_FP]};
}

static uintptr_t link_register(const struct top_frame *top) {
    return without_signature(reg(top, DWARF_LINK));
}

/* An interpreted caller's sp can lie below the present one; see caller_sp_above. */
static bool try_sender(struct top_frame *top, struct java_frame caller) {
    if (caller.sp < reg(top, DWARF_SP) &&
        (hotspot_interprets(top->vm, caller.pc) || caller.pc == top->vm->call_stub_return))
        caller.sp = reg(top, DWARF_SP);
    return try_caller(top, caller);
}

/* Interpreter */

/* add x29, sp, more than 0 */
static bool sets_interpreter_fp(uint32_t instruction) {
    return (instruction & 0xffc003ff) == 0x910003fd && bits_of(instruction, 10, 12);
}

/* The frame can be read once "stp xzr, xN, [sp, ...]" has put the caller's sp in it. */
uintptr_t top_frame_find_push(uintptr_t begin, uintptr_t end) {
    while (begin < end && !sets_interpreter_fp(peek32(begin)))
        begin += INSTRUCTION_BYTES;
    while (begin < end && (peek32(begin) & 0xffc003ff) != 0xa90003ff)
        begin += INSTRUCTION_BYTES;
    return begin < end ? begin : end;
}

/* Which register passes the caller's sp to the interpreter: x13, or in later releases x19. */
static unsigned sender_register(const struct hotspot *vm) {
    return bits_of(peek32(vm->entries[0].frame_push), 10, 5);
}

/* Intrinsics have entries that build no frame. They may call, and then return by any register. */
static bool before_interpreter_frame(struct top_frame *top, const struct method_entry *entry) {
    const uintptr_t pc = reg(top, DWARF_PC);
    struct java_frame caller = {link_register(top), reg(top, sender_register(top->vm)), reg(top, DWARF_FP)};
    for (uintptr_t at = pc - INSTRUCTION_BYTES; at >= entry->begin && pc - at < REACH_BYTES;
         at -= INSTRUCTION_BYTES)
        if (sets_interpreter_fp(peek32(at)))
            caller.fp = stack_word(top->stack, caller.fp, SLOT_CALLER_FP);
    if ((caller.pc < entry->begin || caller.pc >= entry->end) && try_sender(top, caller)) {
        top->method = reg(top, METHOD_REGISTER);
        return true;
    }
    struct lookahead ahead;
    look_ahead(top, &ahead, entry->begin, entry->end, FAR_STEPS);
    return try_sender(top, caller_ahead(&ahead, AHEAD_RETURNS));
}

/* Whether pc is at "ldp x29, x30, [sp], 16", or follows it in a straight line. */
static bool has_popped_frame(uintptr_t pc) {
    for (uintptr_t at = pc; pc - at < REACH_BYTES; at -= INSTRUCTION_BYTES) {
        const uint32_t instruction = peek32(at);
        if (instruction == 0xa8c17bfd)
            return true;
        if (at != pc &&
            (is_return(instruction) || is_indirect_jump(instruction) || is_direct_jump(instruction)))
            break;
    }
    return false;
}

/* A barrier also pops a frame, but then fp and the link register still belong to the same method. */
static bool after_interpreter_frame(struct top_frame *top) {
    struct lookahead ahead;
    const struct java_frame caller = caller_ahead(
        &ahead, look_ahead(top, &ahead, top->vm->interpreter_low, top->vm->interpreter_high, NEAR_STEPS));
    return !(stack_return(top->stack, caller.fp, SLOT_RETURN) == caller.pc &&
             !hotspot_interprets(top->vm, caller.pc) &&
             frame_is_interpreted(top->vm, top->stack, caller.fp)) &&
           try_sender(top, caller);
}

static bool in_interpreter_frame(struct top_frame *top) {
    uintptr_t fp = reg(top, DWARF_FP);
    if (!frame_is_interpreted(top->vm, top->stack, fp)) /* it may be a barrier's */
        fp = stack_word(top->stack, fp, SLOT_CALLER_FP);
    top->method = stack_word(top->stack, fp, top->vm->slots.method);
    struct method method;
    method_open(&top->vm->layout, top->method, &method);
    /* The slot is refreshed only at calls. */
    top->bytecode = method_runs(&method, reg(top, BYTECODE_REGISTER))
                        ? reg(top, BYTECODE_REGISTER)
                        : stack_word(top->stack, fp, top->vm->slots.bytecode);
    return top->method && fp - reg(top, DWARF_SP) < top->stack->high - reg(top, DWARF_SP) &&
           try_caller(top, interpreted_caller(top->vm, top->stack, fp));
}

bool top_frame_in_interpreter(struct top_frame *top) {
    const uintptr_t pc = reg(top, DWARF_PC);
    const struct method_entry *entry = entry_holding(top->vm, pc);
    if (entry && pc <= entry->frame_push)
        return before_interpreter_frame(top, entry);
    return (has_popped_frame(pc) && after_interpreter_frame(top)) || in_interpreter_frame(top);
}

/* Compiled code */

static bool try_frame_at(struct top_frame *top, const struct blob *blob, uintptr_t sp) {
    return try_caller(top, frame_ending_at(top->stack, words_above(sp, blob->frame_words)));
}

/* Like frame_ending_at, once the code that the lookahead has passed has run. */
static struct java_frame frame_ahead(const struct lookahead *ahead, uintptr_t end) {
    return (struct java_frame){without_signature(lookahead_word(ahead, words_above(end, -1))), end,
                               lookahead_word(ahead, words_above(end, -2))};
}

static bool try_frame_ahead(struct top_frame *top, const struct blob *blob, const struct lookahead *ahead) {
    return try_caller(top,
                      frame_ahead(ahead, words_above(ahead->registers.value[DWARF_SP], blob->frame_words)));
}

/* A method that jumps away has removed its frame, unless it is to a handler, or from the stub of one of its
 * own calls. Then the link register leads back into it, though it has not called itself. */
static bool has_left_method(const struct top_frame *top, const struct blob *blob, uintptr_t link) {
    return !blob_holds(top->vm, blob, link) ||
           direct_call_target(link) - blob->code <= nmethod_verified_entry(top->vm, blob) - blob->code;
}

/* Barriers and string searches push temporary data below the frame, and pop it later. C1 puts the entry from
 * a running loop, with a prologue of its own, among the method's blocks. */
static bool in_method_body(struct top_frame *top, const struct blob *blob, unsigned steps) {
    struct lookahead ahead;
    const enum lookahead_end end = look_ahead(top, &ahead, blob->code, blob_end(top->vm, blob), steps);
    const struct java_frame caller = caller_ahead(&ahead, end);
    if (caller.pc && (end == AHEAD_RETURNS || has_left_method(top, blob, caller.pc)) &&
        try_caller(top, caller))
        return true;
    const uintptr_t sp = reg(top, DWARF_SP), removed = words_above(ahead.highest_sp, -blob->frame_words);
    const uintptr_t link = ahead.registers.value[DWARF_LINK];
    const bool past_epilogue = removed >= sp && link && link == stack_word(top->stack, ahead.highest_sp, -1);
    return (try_frame_at(top, blob, past_epilogue ? removed : ahead.highest_sp) &&
            could_have_called(top, blob)) ||
           (ahead.registers.value[DWARF_SP] < sp && try_frame_ahead(top, blob, &ahead) &&
            could_have_called(top, blob));
}

static bool in_method(struct top_frame *top, const struct blob *blob) {
    const uintptr_t pc = reg(top, DWARF_PC), complete = blob_frame_complete(top->vm, blob);
    struct lookahead ahead;
    if (pc <= nmethod_verified_entry(top->vm, blob))
        return try_return(top, link_register(top), reg(top, DWARF_SP));
    if (pc < complete && look_ahead(top, &ahead, blob->code, complete, NEAR_STEPS) == AHEAD_LEAVES &&
        try_frame_ahead(top, blob, &ahead))
        return true;
    /* The last is for a call site that the JVM has pointed at another method since. */
    return in_method_body(top, blob, NEAR_STEPS) || in_method_body(top, blob, FAR_STEPS) ||
           try_frame_at(top, blob, reg(top, DWARF_SP));
}

/* Stubs */

/* A compiled caller that pushed two arguments pops them immediately after the call, with an add, an ldr or an
 * ldp. */
static bool try_caller_with_arguments(struct top_frame *top, struct java_frame caller) {
    const uint32_t next = hotspot_generated(top->vm, caller.pc) ? peek32(caller.pc) : 0;
    if (next == 0x910043ff || (next & 0xffffffe0) == 0xf84107e0 ||
        ((next & 0xffff83e0) == 0xa8c103e0 && bits_of(next, 10, 5) != DWARF_LINK))
        caller.sp = words_above(caller.sp, 2);
    return try_sender(top, caller);
}

static bool try_any_caller(struct top_frame *top, struct java_frame caller) {
    if (try_caller_with_arguments(top, caller))
        return true;
    top->caller = caller;
    return caller.sp >= reg(top, DWARF_SP) && is_irregular_caller(top, caller.pc);
}

/* A stub that keeps no frame pointer leaves an older frame's in the register. */
static bool by_frame_pointer(struct top_frame *top, const struct lookahead *ahead) {
    const uintptr_t fp = ahead->registers.value[DWARF_FP];
    const struct java_frame caller = frame_ahead(ahead, words_above(fp, 2));
    const uintptr_t called = hotspot_generated(top->vm, caller.pc) ? direct_call_target(caller.pc) : 0;
    struct blob blob;
    return fp - ahead->registers.value[DWARF_SP] <= MAX_STUB_FRAME_BYTES &&
           !frame_is_interpreted(top->vm, top->stack, fp) &&
           (!called || (blob_find(top->vm, called, &blob) && blob.kind == BLOB_STUB)) &&
           try_any_caller(top, caller);
}

/* On the way into the interpreter, sp has made room for arguments. An adapter's last step there is
 * "ldr x8, [x12, ...]; br x8", and on its other ways out it has not set the sender's register. */
static bool passes_sender(const struct top_frame *top, const struct blob *blob, uintptr_t jump) {
    return peek_starts_with(blob->name, "MethodHandles") ||
           (blob_is_adapter(top->vm, blob) && (peek32(jump - INSTRUCTION_BYTES) & 0xffc003ff) == 0xf9400188);
}

/* The lookahead often takes the path for a pending exception, which jumps away with the frame still in
 * place. */
static bool in_stub(struct top_frame *top, const struct blob *blob) {
    struct lookahead ahead;
    const enum lookahead_end end = look_ahead(top, &ahead, blob->code, blob_end(top->vm, blob), FAR_STEPS);
    const struct java_frame caller = caller_ahead(&ahead, end);
    const uintptr_t sender = ahead.registers.value[sender_register(top->vm)];
    if (passes_sender(top, blob, ahead.registers.value[DWARF_PC]) &&
        sender - caller.sp <= MAX_ADAPTER_BYTES &&
        try_sender(top, (struct java_frame){caller.pc, sender, caller.fp}))
        return true;
    return (caller.pc && try_any_caller(top, caller)) ||
           (blob->frame_words > 0 && try_frame_ahead(top, blob, &ahead)) || by_frame_pointer(top, &ahead) ||
           (!blob_holds(top->vm, blob, link_register(top)) &&
            try_return(top, link_register(top), reg(top, DWARF_SP)));
}

bool top_frame_in_blob(struct top_frame *top, const struct blob *blob) {
    return blob->kind != BLOB_STUB && blob->frame_words > 0 ? in_method(top, blob) : in_stub(top, blob);
}
