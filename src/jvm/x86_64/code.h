/* Recognises the instructions with which HotSpot builds and removes frames on x86-64. Signal-safe; needs
 * the peek guard. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { DWARF_RCX = 2, DWARF_RDI = 5 };

/* The first "push rbp; mov rbp, rsp" in the range, or `end`. */
uintptr_t x86_find_frame_push(uintptr_t begin, uintptr_t end);

enum frame_phase {
    FRAME_ABSENT,     /* the return address is at sp[0] */
    FRAME_FP_PUSHED,  /* it is at sp[1], above the caller's fp */
    FRAME_FP_UNSAVED, /* the frame has its size, but the caller's fp is still in the register */
    FRAME_BUILT,
    FRAME_WORD_ON_TOP,   /* it is built, and one more word is pushed */
    FRAME_RETURN_IN_RDX, /* it is gone, and an exception is about to take the place of the return */
};

/* For code from the compilers. `complete` is where the JVM says that the prologue is over. */
enum frame_phase x86_frame_phase(uintptr_t pc, uintptr_t complete, intptr_t frame_words);

/* Where the prologue is over in a stub that C2 made, for which the JVM does not say. 0 if the code is no such
 * stub. */
uintptr_t x86_stub_frame_complete(uintptr_t code, intptr_t frame_words);

/* The words that are on the stack as arguments of a stub call at or around pc: push, push, call, pop, pop. */
intptr_t x86_words_pushed(uintptr_t pc);

/* The words by which the code in [from, pc) last lowered sp, if it has not raised it since. Barriers and
 * string searches use the stack in this way. Decoding backwards is unreliable, so this is only a hint. */
intptr_t x86_words_borrowed(uintptr_t from, uintptr_t pc);

/* Whether pc is near the instruction with which the intrinsic for String.indexOf compares text. */
bool x86_searches_string(uintptr_t pc);

/* What r13 holds at a pc in an adapter between compiled code and the interpreter. */
enum adapter_mark {
    MARK_STALE, /* compiled code seldom uses the register, so it may well point at an older frame */
    MARK_RETURN_SLOT,
    MARK_CALLER_SP,
};

enum adapter_mark x86_adapter_mark(uintptr_t begin, uintptr_t pc);

enum interpreter_exit {
    EXIT_NOT_BEGUN,
    EXIT_RETURN_ON_STACK, /* the frame is gone; the return address is at sp[0] */
    EXIT_RETURN_POPPED,   /* it is in `return_register` */
};

struct exit_state {
    enum interpreter_exit phase;
    unsigned return_register, sp_register; /* DWARF numbers; the second holds the caller's sp */
};

struct exit_state x86_interpreter_exit(uintptr_t pc);

/* Whether the frame is gone, and the code is on its way to the caller's exception handler. */
bool x86_interpreter_rethrows(uintptr_t pc);

/* Where a stub that has removed its frame with "leave" holds the address that it goes on to. */
enum stub_exit { STUB_NOT_LEFT, STUB_TARGET_ON_STACK, STUB_TARGET_IN_RCX };

enum stub_exit x86_stub_exit(uintptr_t pc);
