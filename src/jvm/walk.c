#include "jvm/walk.h"

#include "jvm/nmethod.h"
#include "jvm/top_frame.h"

enum { MAX_STUB_NAME = 96, MAX_IRREGULAR_FRAMES = 16 };

struct walk {
    struct walker *walker;
    const struct hotspot *vm;
    struct stack_memory stack;
    struct trace *trace;
    struct registers *registers;
    struct java_frame frame;
    struct java_frame anchor; /* where Java resumes below the native frames; no sp if unknown */
    bool below_java;
    bool deoptimising;
    unsigned irregular_frames;
    /* Within one stack a method's address cannot change its meaning, which makes recursion cheap. */
    struct method last_method;
    uintptr_t last_method_address, last_bytecode;
    raw_frame last_interpreted;
};

/* What the next frame is known by. */
enum next { BY_REGISTERS, BY_FRAME, FINISHED };

static enum next broken(struct walk *walk, enum marker why) {
    trace_push(walk->trace, raw_marker(walk->deoptimising ? MARKER_BREAK_DEOPT : why));
    return FINISHED;
}

static enum next go_to(struct walk *walk, struct java_frame caller) {
    walk->frame = caller;
    return BY_FRAME;
}

/* The other registers keep their values, since small stubs leave alone those that a callee must preserve. */
static enum next go_to_irregular(struct walk *walk, struct java_frame caller) {
    uintptr_t *value = walk->registers->value;
    value[DWARF_PC] = caller.pc;
    value[DWARF_SP] = caller.sp;
    value[DWARF_FP] = caller.fp;
    value[DWARF_RAX] = 0;
    walk->registers->interrupted = false;
    return BY_REGISTERS;
}

/* A bytecode of 0 stands for the method's start. */
static bool push_interpreted(struct walk *walk, uintptr_t address, uintptr_t bytecode) {
    const struct layout *layout = &walk->vm->layout;
    struct method *method = &walk->last_method;
    const bool same_method = address && address == walk->last_method_address;
    if (!same_method || bytecode != walk->last_bytecode) {
        uint32_t name = raw_id(walk->last_interpreted);
        walk->last_method_address = 0;
        if (!same_method)
            method_open(layout, address, method);
        if (bytecode && !method_runs(method, bytecode))
            return false;
        if (!same_method && !method_name(layout, method, walk->walker->store, walk->trace->workspace, &name))
            return false;
        const uint16_t bci = bytecode && method->code_size ? (uint16_t)(bytecode - method->code) : 0;
        walk->last_interpreted = raw_java(RAW_INTERPRETED, name, method_line(layout, method, bci), bci);
        walk->last_method_address = address;
        walk->last_bytecode = bytecode;
    }
    trace_push(walk->trace, walk->last_interpreted);
    return true;
}

static void push_stub(struct walk *walk, const struct blob *blob, uintptr_t pc) {
    char *name = walk->trace->workspace;
    const uint32_t id = store_name(walk->walker->store, name, peek_string(name, blob->name, MAX_STUB_NAME));
    const bool holds_many = peek_starts_with(blob->name, "StubRoutines");
    trace_push(walk->trace, raw_make(RAW_STUB, id, holds_many ? (uint32_t)(pc - walk->vm->code_low) : 0));
}

static bool push_blob(struct walk *walk, const struct blob *blob, struct java_frame frame, bool interrupted) {
    if (blob->kind == BLOB_STUB) {
        push_stub(walk, blob, frame.pc);
        return true;
    }
    const uintptr_t pc = nmethod_true_pc(walk->vm, blob, &walk->stack, frame.sp, frame.pc);
    return nmethod_push_frames(walk->vm, blob, pc, interrupted, walk->walker->store, &walk->walker->sites,
                               walk->trace);
}

static enum marker break_in(const struct blob *blob) {
    return blob->kind == BLOB_STUB ? MARKER_BREAK_STUB : MARKER_BREAK_COMPILED;
}

static enum next step_entry(struct walk *walk) {
    const uintptr_t anchor = frame_entry_anchor(walk->vm, &walk->stack, walk->frame);
    if (!anchor)
        return broken(walk, MARKER_BREAK_STUB);
    walk->anchor = frame_at_anchor(walk->vm, &walk->stack, anchor);
    walk->below_java = !walk->anchor.sp;
    if (walk->below_java && !walk->walker->with_launcher)
        return FINISHED;
    if (!walk->below_java && walk->anchor.sp <= walk->frame.fp)
        return broken(walk, MARKER_BREAK_STUB);
    return go_to_irregular(walk, frame_ending_at(&walk->stack, words_above(walk->frame.fp, 2)));
}

static enum next step_interpreted(struct walk *walk) {
    const uintptr_t fp = walk->frame.fp;
    const struct java_frame caller = interpreted_caller(&walk->stack, fp);
    if (fp < walk->frame.sp || caller.sp <= fp ||
        !push_interpreted(walk, stack_word(&walk->stack, fp, SLOT_METHOD),
                          stack_word(&walk->stack, fp, slot_bytecode(walk->vm))))
        return broken(walk, MARKER_BREAK_INTERPRETED);
    return go_to(walk, caller);
}

static enum next step_blob(struct walk *walk) {
    struct blob blob;
    if (!blob_find(walk->vm, walk->frame.pc, &blob))
        return broken(walk, MARKER_BREAK_COMPILED);
    if (blob_is_return_barrier(&blob))
        return broken(walk, MARKER_BREAK_CONTINUATION);
    if (blob.frame_words <= 0)
        return go_to_irregular(walk, walk->frame);
    walk->deoptimising &= blob.kind == BLOB_STUB; /* the compiled frame has not been replaced yet */
    const uint32_t first = walk->trace->depth;
    if (!push_blob(walk, &blob, walk->frame, false))
        return broken(walk, break_in(&blob));
    const uint32_t end = walk->trace->depth;
    struct java_frame caller = compiled_caller(&walk->stack, walk->frame, &blob);
    /* A method that calls itself repeats its frames. Those awaiting deoptimisation share a pc but not a site.
     */
    if (caller.pc == walk->frame.pc && follows_call(caller.pc))
        for (; caller.pc == walk->frame.pc && !walk->trace->overrun;
             caller = compiled_caller(&walk->stack, caller, &blob))
            for (uint32_t i = first; i < end; i++)
                trace_push(walk->trace, walk->trace->frames[i]);
    return go_to(walk, caller);
}

static enum next step_complete_frame(struct walk *walk) {
    if (walk->frame.pc == walk->vm->call_stub_return)
        return step_entry(walk);
    if (!hotspot_interprets(walk->vm, walk->frame.pc))
        return step_blob(walk);
    /* Deoptimisation lays out interpreter frames first and fills them in later. */
    return walk->deoptimising ? broken(walk, MARKER_BREAK_DEOPT) : step_interpreted(walk);
}

static enum next step_top_frame(struct walk *walk) {
    const uintptr_t *value = walk->registers->value;
    const struct java_frame frame = {value[DWARF_PC], value[DWARF_SP], value[DWARF_FP]};
    struct top_frame top = {.vm = walk->vm, .stack = &walk->stack, .registers = walk->registers};
    if (frame.pc == walk->vm->call_stub_return)
        return go_to(walk, frame);
    if (hotspot_interprets(walk->vm, frame.pc)) {
        if (!top_frame_in_interpreter(&top) ||
            (top.method && !push_interpreted(walk, top.method, top.bytecode)))
            return broken(walk, MARKER_BREAK_INTERPRETED);
        return go_to(walk, top.caller);
    }
    struct blob blob;
    if (++walk->irregular_frames > MAX_IRREGULAR_FRAMES || !blob_find(walk->vm, frame.pc, &blob))
        return broken(walk, MARKER_BREAK_STUB);
    /* These two rebuild the stack below them. */
    walk->deoptimising = blob.kind == BLOB_STUB && (peek_starts_with(blob.name, "DeoptimizationBlob") ||
                                                    peek_starts_with(blob.name, "UncommonTrapBlob"));
    if (!push_blob(walk, &blob, frame, walk->registers->interrupted) || walk->deoptimising ||
        !top_frame_in_blob(&top, &blob))
        return broken(walk, break_in(&blob));
    return hotspot_generated(walk->vm, top.caller.pc) ? go_to(walk, top.caller)
                                                      : go_to_irregular(walk, top.caller);
}

/* An anchor is surer than unwinding, and bridges native code that has no unwind information. */
static enum next step_native_frames(struct walk *walk) {
    const uintptr_t sp = walk->registers->value[DWARF_SP];
    const enum unwind_end end =
        unwind_native(&walk->walker->native, &walk->stack, walk->registers, walk->trace);
    const struct java_frame anchor = walk->anchor;
    walk->anchor.sp = 0;
    if (end == UNWIND_BROKEN && walk->walker->native.frames != NATIVE_HIDDEN)
        trace_push(walk->trace, raw_marker(MARKER_UNKNOWN));
    if (anchor.sp)
        return go_to(walk, anchor);
    if (end != UNWIND_GENERATED || walk->below_java)
        return FINISHED;
    return walk->registers->value[DWARF_SP] >= sp ? step_top_frame(walk) : broken(walk, MARKER_UNKNOWN);
}

/* The key also leads to the JVM's other threads, which have a stack but no anchor. What is read in its place
 * then fails these checks. */
static void read_thread(struct walk *walk, uintptr_t thread) {
    const struct layout *layout = &walk->vm->layout;
    const uintptr_t sp = walk->registers->value[DWARF_SP],
                    base = field_word(thread, layout->thread_stack_base);
    if (base - sp > field_word(thread, layout->thread_stack_size))
        return;
    walk->stack.low = sp - RED_ZONE_BYTES;
    walk->stack.high = base;
    const struct java_frame anchor =
        frame_at_anchor(walk->vm, &walk->stack, thread + layout->thread_anchor.place);
    if (anchor.sp >= sp && anchor.sp < base && hotspot_generated(walk->vm, anchor.pc)) {
        walk->anchor = anchor;
        walk->deoptimising = field_word(thread, layout->thread_deopt_frames) != 0;
    }
}

void walk_stack(struct walker *walker, uintptr_t thread, struct registers *registers, struct trace *trace) {
    enum { LOWEST_MAPPED = 4096 };
    struct walk walk = {.walker = walker,
                        .vm = walker->vm,
                        .stack = {LOWEST_MAPPED, UINTPTR_MAX, 0},
                        .trace = trace,
                        .registers = registers};
    if (thread)
        read_thread(&walk, thread);
    for (enum next next = BY_REGISTERS; next != FINISHED && !trace->overrun;)
        next = next == BY_FRAME ? step_complete_frame(&walk) : step_native_frames(&walk);
    if (trace->depth == 0)
        trace_push(trace, raw_marker(MARKER_NO_JAVA_FRAME));
}
