#include "jvm/x86_64/code.h"

#include "base/array.h"
#include "native/registers.h"

enum {
    PUSH_FP = 0x55,
    POP_RAX = 0x58,
    POP_RDX = 0x5a,
    POP_FP = 0x5d,
    RET = 0xc3,
    LEAVE = 0xc9,
    JMP = 0xe9,
    MAX_PROLOGUE_BYTES = 128
};

#define STACK_BANG "\x89\x84\x24" /* mov [rsp - N], eax */
enum { STACK_BANG_BYTES = 7 };

#define MATCHES(pc, bytes) matches(pc, bytes, sizeof(bytes) - 1)

static bool matches(uintptr_t pc, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (peek8(pc + i) != (uint8_t)bytes[i])
            return false;
    return true;
}

static bool is_mov_fp_sp(uintptr_t pc) {
    return MATCHES(pc, "\x48\x8b\xec") || MATCHES(pc, "\x48\x89\xe5");
}

uintptr_t x86_find_frame_push(uintptr_t begin, uintptr_t end) {
    while (begin < end && !(peek8(begin) == PUSH_FP && is_mov_fp_sp(begin + 1)))
        begin++;
    return begin;
}

enum stack_operation { ADD_SP = 0xc4, SUB_SP = 0xec };

/* The operand of "add rsp, N" or "sub rsp, N" at pc, or -1. */
static intptr_t stack_adjustment(uintptr_t pc, enum stack_operation operation) {
    const uint32_t start = peek32(pc), opcode = (uint32_t)operation << 16 | 0x8148;
    if ((start & 0xffffff) == (opcode | 0x0200))
        return (intptr_t)(start >> 24);
    return (start & 0xffffff) == opcode ? (intptr_t)peek32(pc + 3) : -1;
}

static bool follows_fp_push(uintptr_t pc) {
    return peek8(pc - 1) == PUSH_FP || (peek8(pc - 4) == PUSH_FP && is_mov_fp_sp(pc - 3));
}

static bool saves_fp(uintptr_t pc) {
    return MATCHES(pc, "\x48\x89\x6c\x24") || MATCHES(pc, "\x48\x89\xac\x24");
}

uintptr_t x86_stub_frame_complete(uintptr_t code, intptr_t frame_words) {
    enum { SHORT_SUB = 0x83 }; /* which JDK 26 and later use where it fits */
    const uintptr_t next = code + (peek8(code + 1) == SHORT_SUB ? 4 : 7);
    const bool made_by_c2 =
        stack_adjustment(code, SUB_SP) == (frame_words - 1) * (intptr_t)sizeof code && saves_fp(next);
    return made_by_c2 ? next + 1 : 0;
}

static enum frame_phase prologue_phase(uintptr_t pc, uintptr_t complete, intptr_t frame_bytes) {
    if (peek8(pc) == PUSH_FP || MATCHES(pc, STACK_BANG))
        return FRAME_ABSENT;
    for (uintptr_t at = pc; at < complete && at < pc + MAX_PROLOGUE_BYTES; at++) {
        const intptr_t lowered = stack_adjustment(at, SUB_SP);
        if (lowered == frame_bytes - 8)
            return FRAME_ABSENT;
        if (lowered == frame_bytes - 16)
            return at == pc || is_mov_fp_sp(pc) ? FRAME_FP_PUSHED : FRAME_ABSENT;
    }
    return saves_fp(pc) ? FRAME_FP_UNSAVED : FRAME_BUILT;
}

/* What can stand between "pop rbp" and the return, in or out of line. */
static const struct {
    char start[4];
    uint8_t start_size, size;
} return_polls[] = {
    {"\x49\x3b\xa7", 3, 7}, /* cmp rsp, [r15 + disp32] */
    {"\x49\x3b\x67", 3, 4}, /* cmp rsp, [r15 + disp8] */
    {"\x0f\x87", 2, 6},     /* ja */
    {"\x4d\x8b\x97", 3, 7}, /* mov r10, [r15 + disp32] */
    {"\x4d\x8b\x57", 3, 4}, /* mov r10, [r15 + disp8] */
    {"\x49\xba", 2, 10},    /* movabs r10 */
    {"\x41\x85\x02", 3, 3}, /* test [r10], eax */
    {"\x85\x05", 2, 6},     /* test [rip + disp32], eax */
    {"\xc5\xf8\x77", 3, 3}, /* vzeroupper */
};

static bool only_polls_before_return(uintptr_t pc) {
    for (unsigned steps = 0; steps < 4 && peek8(pc) != RET; steps++) {
        const uintptr_t before = pc;
        for (size_t i = 0; i < COUNT_OF(return_polls) && pc == before; i++)
            if (matches(pc, return_polls[i].start, return_polls[i].start_size))
                pc += return_polls[i].size;
        if (pc == before)
            return false;
    }
    return peek8(pc) == RET;
}

static bool follows_frame_removal(uintptr_t pc, intptr_t frame_bytes) {
    return peek8(pc - 1) == POP_FP && (stack_adjustment(pc - 5, ADD_SP) == frame_bytes - 16 ||
                                       stack_adjustment(pc - 8, ADD_SP) == frame_bytes - 16);
}

enum frame_phase x86_frame_phase(uintptr_t pc, uintptr_t complete, intptr_t frame_words) {
    const intptr_t frame_bytes = frame_words * (intptr_t)sizeof(uintptr_t);
    if (pc < complete)
        return prologue_phase(pc, complete, frame_bytes);
    /* C1 puts the entry from a running loop, with a prologue of its own, among the method's blocks. */
    const uintptr_t past_bang = pc + (MATCHES(pc, STACK_BANG) ? STACK_BANG_BYTES : 0);
    if (peek8(past_bang) == PUSH_FP && stack_adjustment(past_bang + 1, SUB_SP) == frame_bytes - 16)
        return FRAME_ABSENT;
    if (peek8(pc) == POP_FP || (follows_fp_push(pc) && stack_adjustment(pc, SUB_SP) == frame_bytes - 16))
        return FRAME_FP_PUSHED;
    if (peek8(pc - 1) == POP_RDX && follows_frame_removal(pc - 1, frame_bytes))
        return FRAME_RETURN_IN_RDX;
    if (MATCHES(pc, "\x48\x8f\x04\x24")) /* pop [rsp], which ends a move between two slots */
        return FRAME_WORD_ON_TOP;
    const bool leaves = peek8(pc) == JMP || peek8(pc) == POP_RDX;
    return only_polls_before_return(pc) || (leaves && follows_frame_removal(pc, frame_bytes)) ? FRAME_ABSENT
                                                                                              : FRAME_BUILT;
}

/* Skips a run of pushes or of pops, of any register but rsp and rbp, and returns how many there were. */
static intptr_t skip_run(uintptr_t *pc, uint8_t first_opcode) {
    enum { HIGH_REGISTER = 0x41, MAX_RUN = 16 };
    intptr_t count = 0;
    for (; count < MAX_RUN; count++) {
        const bool high = peek8(*pc) == HIGH_REGISTER;
        const uint8_t number = (uint8_t)(peek8(*pc + high) - first_opcode);
        if (number > 7 || (!high && (number == 4 || number == 5)))
            break;
        *pc += 1U + high;
    }
    return count;
}

intptr_t x86_words_pushed(uintptr_t pc) {
    enum { PUSH = 0x50, POP = 0x58, CALL = 0xe8, CALL_BYTES = 5 };
    const intptr_t pushes = skip_run(&pc, PUSH);
    if (peek8(pc) == CALL)
        pc += CALL_BYTES;
    const intptr_t pops = skip_run(&pc, POP);
    return pops > pushes ? pops - pushes : 0;
}

intptr_t x86_words_borrowed(uintptr_t from, uintptr_t pc) {
    for (uintptr_t at = pc - 4; at >= from && stack_adjustment(at, ADD_SP) < 0; at--) {
        const intptr_t lowered = stack_adjustment(at, SUB_SP);
        if (lowered > 0)
            return follows_fp_push(at) ? 0 : lowered / (intptr_t)sizeof(uintptr_t);
    }
    return 0;
}

bool x86_searches_string(uintptr_t pc) {
    enum { REACH = 320, PCMPESTRI = 0x613a0f66, VPCMPESTRI = 0x6179e3c4, VEX_REGISTER_BITS = 0xe000 };
    for (uintptr_t at = pc - REACH; at < pc + REACH; at++) {
        const uint32_t start = peek32(at);
        /* A prefix for high registers may come between the first byte and the rest. */
        if ((start | 0xff) == (PCMPESTRI | 0xff) || (start | VEX_REGISTER_BITS) == VPCMPESTRI)
            return true;
    }
    return false;
}

/* An adapter has two parts. The part from the interpreter to compiled code comes first, has r13 set, and ends
 * in "jmp r11". The part into the interpreter may use r13 to save sp while the call site is patched. */
enum adapter_mark x86_adapter_mark(uintptr_t begin, uintptr_t pc) {
    for (uintptr_t at = pc - 3; at >= begin; at--) {
        if (MATCHES(at, "\x41\xff\xe3") || MATCHES(at, "\x49\x8b\xe5")) /* jmp r11; mov rsp, r13 */
            return MARK_STALE;
        if (MATCHES(at, "\x4c\x8b\xec")) /* mov r13, rsp */
            return peek8(at - 1) == POP_RAX ? MARK_CALLER_SP : MARK_RETURN_SLOT;
        if (MATCHES(at, "\x4c\x8d\x6c\x24\x08")) /* lea r13, [rsp + 8] */
            break;
    }
    return MARK_CALLER_SP;
}

enum { DWARF_R11 = 11 };

/* After "leave", each pops the return address, restores the caller's sp and ends with a jump. */
static const struct {
    char pop_and_restore[6], jump[4];
    uint8_t size, jump_size, return_register, sp_register;
} interpreter_exits[] = {
    {"\x41\x5d\x48\x8b\xe3", "\x41\xff\xe5", 5, 3, DWARF_R13, DWARF_RBX}, /* return bytecodes */
    {"\x5f\x49\x8b\xe3", "\xff\xe7", 4, 2, DWARF_RDI, DWARF_R11},         /* native methods */
};

struct exit_state x86_interpreter_exit(uintptr_t pc) {
    enum { FLAG_STORE_BYTES = 8, MAX_TAIL_BYTES = 32 };
    for (size_t i = 0; i < COUNT_OF(interpreter_exits); i++) {
        const char *pop = interpreter_exits[i].pop_and_restore;
        const size_t size = interpreter_exits[i].size;
        struct exit_state state = {EXIT_RETURN_ON_STACK, interpreter_exits[i].return_register,
                                   interpreter_exits[i].sp_register};
        if (matches(pc, pop, size) || (peek8(pc - 1) == LEAVE && matches(pc + FLAG_STORE_BYTES, pop, size)))
            return state;
        state.phase = EXIT_RETURN_POPPED;
        for (uintptr_t at = pc - 1; at > pc - MAX_TAIL_BYTES &&
                                    !matches(at, interpreter_exits[i].jump, interpreter_exits[i].jump_size);
             at--)
            if (matches(at, pop, size))
                return state;
    }
    return (struct exit_state){.phase = EXIT_NOT_BEGUN};
}

bool x86_interpreter_rethrows(uintptr_t pc) {
    enum { MAX_TAIL_BYTES = 128, JUMP_TO_RBX = 0xe3ff };
    const uint32_t pop_rdx_and_restore_sp = 0xe38b485a;
    for (uintptr_t at = pc; at > pc - MAX_TAIL_BYTES; at--) {
        const uint32_t start = peek32(at);
        if (start == pop_rdx_and_restore_sp)
            return true;
        if ((uint16_t)start == JUMP_TO_RBX && at != pc)
            break;
    }
    return false;
}

enum stub_exit x86_stub_exit(uintptr_t pc) {
    if (MATCHES(pc - 2, "\xc9\x59\xff\xe1")) /* leave; pop rcx; jmp rcx */
        return STUB_TARGET_IN_RCX;
    return MATCHES(pc - 1, "\xc9\x59\xff\xe1") || MATCHES(pc - 1, "\xc9\xc3") ? STUB_TARGET_ON_STACK
                                                                              : STUB_NOT_LEFT;
}
