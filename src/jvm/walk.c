#include "jvm/walk.h"

#include "jvm/continuation.h"
#include "jvm/debug_info.h"
#include "jvm/frame_options.h"
#include "jvm/nmethod.h"
#include "jvm/threads.h"
#include "jvm/top_frame.h"

enum { MAX_STUB_NAME = 96, MAX_IRREGULAR_FRAMES = 16, MAX_CHUNKS = 1 << 12 };

struct walk {
    struct walker *walker;
    const struct hotspot *vm;
    uintptr_t thread;
    bool java_only;
    struct stack_memory stack;
    struct trace *trace;
    struct registers *registers;
    struct java_frame frame;
    struct java_frame anchor; /* where Java resumes below the native frames; no sp if unknown */
    bool below_java, is_between_java;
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

static enum next go_to_irregular(struct walk *walk, struct java_frame caller) {
    registers_return_to(walk->registers, caller.pc, caller.sp, caller.fp);
    return BY_REGISTERS;
}

/* The bytecode is a pointer or an index, so 0 stands for the method's start. */
static bool push_interpreted(struct walk *walk, uintptr_t address, uintptr_t bytecode) {
    const struct layout *layout = &walk->vm->layout;
    struct method *method = &walk->last_method;
    const bool same_method = address && address == walk->last_method_address;
    if (!same_method || bytecode != walk->last_bytecode) {
        uint32_t name = raw_id(walk->last_interpreted);
        walk->last_method_address = 0;
        if (!same_method)
            method_open(layout, address, method);
        const uintptr_t at = method_bytecode(method, bytecode);
        if (bytecode && !method_runs(method, at))
            return false;
        if (!same_method && !method_name(layout, method, walk->walker->store, walk->trace->workspace, &name))
            return false;
        const uint16_t bci = bytecode && method->code_size ? (uint16_t)(at - method->code) : 0;
        walk->last_interpreted = raw_java(RAW_INTERPRETED, name, method_line(layout, method, bci), bci);
        walk->last_method_address = address;
        walk->last_bytecode = bytecode;
    }
    trace_push(walk->trace, walk->last_interpreted);
    return true;
}

static void push_stub(struct walk *walk, const struct blob *blob, uintptr_t pc) {
    char *name = walk->trace->workspace;
    const char *dispatch = blob_dispatch_name(walk->vm, blob, pc);
    if (dispatch && walk->walker->with_receivers && walk->registers->interrupted)
        push_receiver(walk->walker, walk->registers, walk->trace);
    const uint32_t id =
        store_name(walk->walker->store, name,
                   peek_string(name, dispatch ? (uintptr_t)dispatch : blob->name, MAX_STUB_NAME));
    const bool holds_many = peek_starts_with(blob->name, "StubRoutines");
    trace_push(walk->trace, raw_make(RAW_STUB, id, holds_many ? (uint32_t)(pc - walk->vm->code_low) : 0));
}

static bool push_blob(struct walk *walk, const struct blob *blob, struct java_frame frame, bool interrupted) {
    if (blob->kind == BLOB_STUB) {
        if (!walk->java_only)
            push_stub(walk, blob, frame.pc);
        return true;
    }
    const uintptr_t pc = nmethod_true_pc(walk->vm, blob, &walk->stack, frame.sp, frame.pc);
    struct walker *walker = walk->walker;
    return (interrupted ? sites_push_interrupted : sites_push)(&walker->sites, walk->vm, blob, pc,
                                                               walker->store, walk->trace);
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
    if (walk->below_java && (walk->java_only || !walk->walker->is_mixed))
        return FINISHED;
    if (!walk->below_java && walk->anchor.sp <= walk->frame.fp)
        return broken(walk, MARKER_BREAK_STUB);
    if (walk->java_only) {
        walk->frame = walk->anchor;
        walk->anchor.sp = 0;
        return BY_FRAME;
    }
    walk->is_between_java = !walk->below_java;
    return go_to_irregular(walk, frame_ending_at(&walk->stack, words_above(walk->frame.fp, 2)));
}

static enum next step_interpreted(struct walk *walk) {
    const uintptr_t fp = walk->frame.fp;
    const struct java_frame caller = interpreted_caller(walk->vm, &walk->stack, fp);
    if (fp < walk->frame.sp || caller.sp <= fp ||
        !push_interpreted(walk, stack_word(&walk->stack, fp, walk->vm->slots.method),
                          stack_word(&walk->stack, fp, walk->vm->slots.bytecode)))
        return broken(walk, MARKER_BREAK_INTERPRETED);
    return go_to(walk, caller);
}

/* Deoptimisation lays out interpreter frames first, and fills them in from an array whose type ends with its
 * first element. */
static enum next step_unfilled_frames(struct walk *walk) {
    const struct layout *layout = &walk->vm->layout;
    const uintptr_t array =
        layout->deopt_frame_method.width ? field_word(walk->thread, layout->thread_deopt_frames) : 0;
    const intptr_t count = array ? field_signed(array, layout->deopt_frame_count) : 0;
    const uint32_t depth = walk->trace->depth;
    uintptr_t element = array + layout->deopt_array_size - layout->deopt_frame_size;
    struct java_frame frame = walk->frame;
    bool sound = count > 0 && count <= MAX_INLINE_DEPTH;
    for (intptr_t i = 0; sound && i < count; i++, element += layout->deopt_frame_size) {
        const intptr_t bci = field_signed(element, layout->deopt_frame_bci);
        sound = hotspot_interprets(walk->vm, frame.pc) &&
                push_interpreted(walk, field_word(element, layout->deopt_frame_method),
                                 bci < 0 ? 0 : (uintptr_t)bci);
        frame = interpreted_caller(walk->vm, &walk->stack, frame.fp);
    }
    if (!sound || frame.sp <= walk->frame.sp || !frame_is_plausible(walk->vm, &walk->stack, frame)) {
        walk->trace->depth = depth;
        return broken(walk, MARKER_BREAK_DEOPT);
    }
    walk->deoptimising = false;
    return go_to(walk, frame);
}

static bool push_chunk(struct walk *walk, struct chunk *chunk) {
    struct blob blob;
    walk->stack = chunk->stack;
    for (uintptr_t last_pc = 0; chunk->frame.sp && !walk->trace->overrun;) {
        const struct java_frame frame = chunk->frame;
        const bool interpreted = hotspot_interprets(walk->vm, frame.pc);
        if (interpreted ? !push_interpreted(walk, stack_word(&walk->stack, frame.fp, walk->vm->slots.method),
                                            stack_word(&walk->stack, frame.fp, walk->vm->slots.bytecode))
                        : ((!last_pc || frame.pc != last_pc) && !blob_find(walk->vm, frame.pc, &blob)) ||
                              blob.frame_words <= 0 || !push_blob(walk, &blob, frame, false))
            return false;
        last_pc = frame.pc;
        chunk_step(walk->vm, chunk, interpreted ? NULL : &blob);
        if (chunk->frame.sp && chunk->frame.sp <= frame.sp)
            return false;
    }
    return true;
}

static bool push_frozen(struct walk *walk, uintptr_t top_chunk) {
    const struct stack_memory own = walk->stack;
    struct chunk chunk = {.parent = top_chunk};
    bool sound = true;
    for (unsigned i = 0; sound && chunk.parent && !walk->trace->overrun; i++)
        sound = i < MAX_CHUNKS && chunk_open(walk->vm, chunk.parent, &chunk) && push_chunk(walk, &chunk);
    walk->stack = own;
    return sound;
}

/* The barrier has taken the place of the return into enterSpecial, so that frame is known only by name. */
static enum next step_barrier(struct walk *walk) {
    static const char enter_special[] =
        "jdk/internal/vm/Continuation\0enterSpecial\0(Ljdk/internal/vm/Continuation;ZZ)V";
    struct mount mount;
    if (!mount_find(walk->vm, walk->thread, &walk->stack, walk->frame, &mount) ||
        !push_frozen(walk, mount.top_chunk))
        return broken(walk, MARKER_BREAK_CONTINUATION);
    trace_push(walk->trace,
               raw_java(RAW_C2, store_name(walk->walker->store, enter_special, sizeof enter_special), 0, 0));
    return go_to(walk, mount.carrier);
}

static enum next step_blob(struct walk *walk) {
    if (sites_follow(&walk->walker->sites, walk->vm, &walk->stack, &walk->frame, walk->trace)) {
        walk->deoptimising = false;
        return BY_FRAME;
    }
    struct blob blob;
    if (!blob_find(walk->vm, walk->frame.pc, &blob))
        return broken(walk, MARKER_BREAK_COMPILED);
    if (blob_is_return_barrier(walk->vm, &blob, walk->frame.pc))
        return step_barrier(walk);
    if (blob.frame_words <= 0)
        return go_to_irregular(walk, walk->frame);
    walk->deoptimising &= blob.kind == BLOB_STUB; /* the compiled frame has not been replaced yet */
    return push_blob(walk, &blob, walk->frame, false)
               ? go_to(walk, compiled_caller(&walk->stack, walk->frame, &blob))
               : broken(walk, break_in(&blob));
}

static enum next step_complete_frame(struct walk *walk) {
    if (walk->frame.pc == walk->vm->call_stub_return)
        return step_entry(walk);
    if (!hotspot_interprets(walk->vm, walk->frame.pc))
        return step_blob(walk);
    return walk->deoptimising ? step_unfilled_frames(walk) : step_interpreted(walk);
}

/* The JVM clears the anchor while it fills in the new frames, but the stub that called it has a frame
 * pointer. In the stub's own code the stack is in no known state. */
static enum next step_deoptimisation_stub(struct walk *walk, uintptr_t fp) {
    const struct java_frame caller = frame_ending_at(&walk->stack, words_above(fp, 2));
    return !walk->registers->interrupted && hotspot_interprets(walk->vm, caller.pc)
               ? go_to(walk, caller)
               : broken(walk, MARKER_BREAK_DEOPT);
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
    walk->deoptimising = blob_deoptimises(walk->vm, &blob);
    if (!push_blob(walk, &blob, frame, walk->registers->interrupted))
        return broken(walk, break_in(&blob));
    if (walk->deoptimising)
        return step_deoptimisation_stub(walk, frame.fp);
    if (!top_frame_in_blob(&top, &blob))
        return broken(walk, break_in(&blob));
    return hotspot_generated(walk->vm, top.caller.pc) ? go_to(walk, top.caller)
                                                      : go_to_irregular(walk, top.caller);
}

/* An anchor is more reliable than unwinding, and bridges native code that has no unwind information. */
static enum next step_native_frames(struct walk *walk) {
    const uintptr_t sp = walk->registers->value[DWARF_SP];
    const uint32_t first = walk->trace->depth;
    const enum unwind_end end =
        unwind_native(&walk->walker->native, &walk->stack, walk->registers, walk->trace);
    if (walk->is_between_java && !walk->walker->is_mixed)
        drop_frames_of_jvm(walk->walker, walk->trace, first);
    walk->is_between_java = false;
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

/* The thread may be one of the JVM's that is no JavaThread, and has a stack but no anchor. What is read in
 * the anchor's place then fails these checks. */
static void read_thread(struct walk *walk, uintptr_t sp) {
    const struct layout *layout = &walk->vm->layout;
    if (!walk->thread || !thread_stack_holds(walk->vm, walk->thread, sp))
        return;
    walk->stack.low = sp - RED_ZONE_BYTES;
    walk->stack.high = field_word(walk->thread, layout->thread_stack_base);
    const uintptr_t fields = walk->thread + layout->thread_anchor.place;
    struct java_frame anchor = frame_at_anchor(walk->vm, &walk->stack, fields);
    /* Until the stub makes its call, the word that stands in for the pc is a stale one. */
    if (anchor.sp == sp && !field_word(fields, layout->anchor_pc))
        anchor.pc = walk->registers->value[DWARF_PC];
    /* On AArch64, an anchor's sp is stored before its fp. */
    if (anchor.sp >= sp && anchor.sp < walk->stack.high && hotspot_generated(walk->vm, anchor.pc) &&
        (anchor.fp || !hotspot_interprets(walk->vm, anchor.pc))) {
        walk->anchor = anchor;
        walk->deoptimising = field_word(walk->thread, layout->thread_deopt_frames) != 0;
    }
}

static struct walk walk_new(struct walker *walker, uintptr_t thread, struct registers *registers,
                            struct trace *trace) {
    enum { LOWEST_MAPPED = 4096 };
    return (struct walk){.walker = walker,
                         .vm = walker->vm,
                         .thread = thread,
                         .stack = {LOWEST_MAPPED, UINTPTR_MAX, 0},
                         .trace = trace,
                         .registers = registers};
}

static void walk_on(struct walk *walk, enum next next) {
    while (next != FINISHED && !walk->trace->overrun)
        next = next == BY_FRAME ? step_complete_frame(walk) : step_native_frames(walk);
    if (walk->trace->depth == 0)
        trace_push(walk->trace, raw_marker(MARKER_NO_JAVA_FRAME));
}

void walk_stack(struct walker *walker, uintptr_t thread, struct registers *registers, struct trace *trace) {
    struct walk walk = walk_new(walker, thread, registers, trace);
    read_thread(&walk, registers->value[DWARF_SP]);
    if (walker->with_addresses && registers->interrupted)
        push_address(walker, registers->value[DWARF_PC], trace);
    walk_on(&walk, BY_REGISTERS);
    if (walker->compilers[0].size || walker->compilers[1].size)
        insert_compiled_method(walker, thread, trace);
}

void walk_java_frames(struct walker *walker, uintptr_t thread, struct trace *trace) {
    struct registers registers = {0};
    struct walk walk = walk_new(walker, thread, &registers, trace);
    walk.java_only = true;
    read_thread(&walk, words_above(thread_anchor_sp(walk.vm, thread), -1)); /* the pc may lie there */
    walk.frame = walk.anchor;
    walk.anchor.sp = 0;
    walk_on(&walk, walk.frame.sp ? BY_FRAME : FINISHED);
}

void walk_frozen(struct walker *walker, uintptr_t top_chunk, struct trace *trace) {
    struct walk walk = walk_new(walker, 0, NULL, trace);
    walk.java_only = true;
    if (!push_frozen(&walk, top_chunk))
        broken(&walk, MARKER_BREAK_CONTINUATION);
}
