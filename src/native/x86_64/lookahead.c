#include "native/x86_64/lookahead.h"

#include "native/x86_64/instruction.h"

enum {
    MAX_STEPS = 4096,
    MAX_WAITING = 12,
    BRANCH_BITS = 2048,
    MAX_LEAF_BYTES = 4096,
    MAX_FRAME_BYTES = 1 << 28,
    WORD = sizeof(uintptr_t)
};

enum {
    ADD_TO = 0x01,
    ADD_FROM = 0x03,
    AND_TO = 0x21,
    AND_FROM = 0x23,
    SUB_TO = 0x29,
    SUB_FROM = 0x2b,
    PUSH = 0x50,
    POP = 0x58,
    PUSH_WORD = 0x68,
    PUSH_BYTE = 0x6a,
    BRANCH = 0x70,
    ARITHMETIC_WORD = 0x81,
    ARITHMETIC_BYTE = 0x83,
    EXCHANGE = 0x87,
    MOVE_TO = 0x89,
    MOVE_FROM = 0x8b,
    LOAD_ADDRESS = 0x8d,
    POP_MEMORY = 0x8f,
    PUSH_FLAGS = 0x9c,
    POP_FLAGS = 0x9d,
    RETURN = 0xc3,
    LEAVE = 0xc9,
    BREAKPOINT = 0xcc,
    LOOP = 0xe0,
    CALL = 0xe8,
    JUMP = 0xe9,
    JUMP_SHORT = 0xeb,
    HALT = 0xf4,
    INDIRECT = 0xff,
    UNDEFINED = X86_ESCAPED | 0x0b,
    BRANCH_FAR = X86_ESCAPED | 0x80,
};

/* What the `reg` field makes of the arithmetic and the indirect opcodes. */
enum { DO_ADD = 0, DO_SUB = 5, DO_COMPARE = 7, DO_CALL = 2, DO_JUMP = 4, DO_PUSH = 6 };

/* An address on the stack, from the value that a register had at the start. */
struct __attribute__((packed)) place {
    int32_t offset;
    uint8_t base;
};
enum { NOWHERE, FROM_SP, FROM_FP };

/* One path through the code. Registers are indexed as in a rule. */
struct path {
    uint32_t pc; /* in the module */
    struct place sp, fp;
    struct place top_call; /* sp at the call with the least on the stack */
    struct place saved[PRESERVED_REGISTERS], restored[PRESERVED_REGISTERS];
};

static struct place moved(struct place place, int64_t bytes) {
    const int64_t offset = place.offset + bytes;
    return offset / MAX_FRAME_BYTES == 0 ? (struct place){(int32_t)offset, place.base}
                                         : (struct place){0, NOWHERE};
}

static bool is_same(struct place one, struct place other) {
    return one.base == other.base && one.offset == other.offset;
}

/* 0 for one that a function need not preserve. */
static unsigned column_of(unsigned x86_register) {
    return x86_register == X86_FP      ? 1
           : x86_register == DWARF_RBX ? 2
           : x86_register >= DWARF_R12 ? x86_register - 9
                                       : 0;
}

/* What was saved on this path is still in its register at the start. */
static void restore(struct path *path, unsigned x86_register, struct place from) {
    const unsigned column = column_of(x86_register);
    path->restored[column] = is_same(path->saved[column], from) ? (struct place){0, NOWHERE} : from;
    if (x86_register == X86_FP)
        path->fp = (struct place){0, path->restored[column].base ? NOWHERE : FROM_FP};
}

static void pop(struct path *path, unsigned x86_register) {
    restore(path, x86_register, path->sp);
    path->sp = x86_register == X86_SP ? (struct place){0, NOWHERE} : moved(path->sp, WORD);
}

static struct place value_of(const struct path *path, unsigned x86_register) {
    return x86_register == X86_SP ? path->sp : x86_register == X86_FP ? path->fp : (struct place){0, NOWHERE};
}

static void assign(struct path *path, unsigned x86_register, struct place value) {
    if (x86_register == X86_SP)
        path->sp = value;
    else if (x86_register == X86_FP)
        path->fp = value;
}

/* Go before 1.21 saves and restores its frame pointer with moves. */
static void apply_move(struct path *path, const struct x86_instruction *instruction) {
    const struct place address = moved(value_of(path, instruction->base), instruction->displacement);
    const bool is_fp_on_stack = instruction->reg == X86_FP && instruction->base == X86_SP;
    if (instruction->opcode == LOAD_ADDRESS)
        assign(path, instruction->reg, address);
    else if (is_fp_on_stack && instruction->opcode == MOVE_FROM)
        restore(path, X86_FP, address);
    else if (is_fp_on_stack && is_same(path->fp, (struct place){0, FROM_FP}))
        path->saved[column_of(X86_FP)] = address;
    else if (instruction->opcode == MOVE_FROM)
        assign(path, instruction->reg, value_of(path, instruction->direct));
    else
        assign(path, instruction->direct, value_of(path, instruction->reg));
}

static void apply(struct path *path, const struct x86_instruction *instruction) {
    const struct place nowhere = {0, NOWHERE};
    const unsigned opcode = instruction->opcode, operation = instruction->reg & 7;
    const int64_t amount = instruction->immediate;
    if ((opcode & ~7U) == PUSH) {
        path->saved[column_of(instruction->reg)] = path->sp = moved(path->sp, -WORD);
    } else if ((opcode & ~7U) == POP) {
        pop(path, instruction->reg);
    } else if (opcode == PUSH_WORD || opcode == PUSH_BYTE || opcode == PUSH_FLAGS ||
               (opcode == INDIRECT && operation == DO_PUSH)) {
        path->sp = moved(path->sp, -WORD);
    } else if (opcode == POP_MEMORY || opcode == POP_FLAGS) {
        path->sp = moved(path->sp, WORD);
    } else if (opcode == LEAVE) {
        path->sp = path->fp;
        pop(path, X86_FP);
    } else if ((opcode == ARITHMETIC_BYTE || opcode == ARITHMETIC_WORD) && operation != DO_COMPARE) {
        assign(path, instruction->direct,
               operation == DO_ADD || operation == DO_SUB
                   ? moved(value_of(path, instruction->direct), operation == DO_ADD ? amount : -amount)
                   : nowhere);
    } else if (opcode == MOVE_TO || opcode == MOVE_FROM || opcode == LOAD_ADDRESS) {
        apply_move(path, instruction);
    } else if (opcode == ADD_TO || opcode == AND_TO || opcode == SUB_TO || opcode == EXCHANGE) {
        assign(path, instruction->direct, nowhere);
    }
    if (opcode == ADD_FROM || opcode == AND_FROM || opcode == SUB_FROM || opcode == EXCHANGE)
        assign(path, instruction->reg, nowhere);
}

/* After a call that never returns, the code runs on into another function, which returns at the depth of that
 * call. A function that makes calls has a frame, and so returns from further up. */
static bool make_rule(const struct path *path, struct cfi_rule *rule) {
    const struct place sp = path->sp;
    if (!sp.base || sp.offset < 0 || (path->top_call.base == sp.base && sp.offset <= path->top_call.offset))
        return false;
    *rule = (struct cfi_rule){.cfa_offset = sp.offset + WORD,
                              .cfa_register = sp.base == FROM_SP ? DWARF_SP : DWARF_FP,
                              .saved = {{SAVED_AT_CFA, 0, -WORD}}};
    for (unsigned i = 1; i < PRESERVED_REGISTERS; i++) {
        const int offset = path->restored[i].offset - rule->cfa_offset;
        if (path->restored[i].base)
            rule->saved[i] = (struct saved_register){
                path->restored[i].base == sp.base && offset == (saved_offset)offset ? SAVED_AT_CFA
                                                                                    : SAVED_UNSUPPORTED,
                0, (saved_offset)offset};
    }
    return true;
}

struct search {
    const struct module *module;
    struct path waiting[MAX_WAITING]; /* the other sides of branches; the oldest are overwritten */
    unsigned added, waiting_count;
    uint8_t seen_branches[BRANCH_BITS / 8];
    bool has_frame;
};

static bool is_first_visit(struct search *search, uint32_t pc) {
    uint8_t *byte = &search->seen_branches[pc % BRANCH_BITS / 8];
    const uint8_t before = *byte;
    *byte |= (uint8_t)(1 << pc % 8);
    return *byte != before;
}

enum outcome { GOES_ON, DEAD_END, RETURNS };

/* A jump through the GOT is a call of another library's function, in place of a return. */
static enum outcome advance(struct search *search, struct path *path) {
    struct x86_instruction instruction;
    const uintptr_t pc = search->module->low + path->pc;
    if (!module_holds(search->module, pc) || !peek16(pc) || !x86_decode(pc, &instruction))
        return DEAD_END;
    const unsigned opcode = instruction.opcode, operation = instruction.reg & 7;
    const bool jumps = opcode == JUMP || opcode == JUMP_SHORT;
    const bool branches =
        (opcode & ~15U) == BRANCH || (opcode & ~15U) == BRANCH_FAR || (opcode & ~3U) == LOOP;
    if (opcode == RETURN || (opcode == INDIRECT && operation == DO_JUMP))
        return opcode == RETURN || instruction.from_pc ? RETURNS : DEAD_END;
    if (opcode == BREAKPOINT || opcode == HALT || opcode == UNDEFINED ||
        ((jumps || branches) && !is_first_visit(search, path->pc)))
        return DEAD_END;
    if (opcode == CALL || (opcode == INDIRECT && operation == DO_CALL)) {
        if (path->top_call.base != path->sp.base || path->top_call.offset < path->sp.offset)
            path->top_call = path->sp;
        search->has_frame |= is_same(path->sp, (struct place){0, FROM_SP});
    }
    apply(path, &instruction);
    path->pc = (uint32_t)(instruction.next - search->module->low);
    const uint32_t target = path->pc + (uint32_t)instruction.immediate;
    if (branches) {
        struct path *other = &search->waiting[search->added++ % MAX_WAITING];
        *other = *path;
        other->pc = target;
        search->waiting_count += search->waiting_count < MAX_WAITING;
    }
    path->pc = jumps ? target : path->pc;
    return GOES_ON;
}

enum lookahead_end lookahead_rule(const struct module *module, uintptr_t pc, bool after_call,
                                  struct cfi_rule *rule) {
    struct search search = {.module = module, .has_frame = after_call};
    struct path path = {.pc = (uint32_t)(pc - module->low),
                        .sp = {0, FROM_SP},
                        .fp = {0, FROM_FP},
                        .top_call = {0, after_call ? FROM_SP : NOWHERE}};
    for (unsigned steps = 0; steps < MAX_STEPS; steps++) {
        const enum outcome outcome = advance(&search, &path);
        if (outcome == RETURNS && make_rule(&path, rule))
            return AHEAD_RETURNS;
        if (outcome == GOES_ON)
            continue;
        if (!search.waiting_count--)
            break;
        path = search.waiting[--search.added % MAX_WAITING];
    }
    return search.has_frame ? AHEAD_HAS_FRAME : AHEAD_UNKNOWN;
}

bool lookahead_is_leaf(uintptr_t function, uintptr_t pc) {
    const struct place start = {0, FROM_SP};
    struct path path = {.sp = start};
    struct x86_instruction instruction = {.next = function};
    while (pc - instruction.next - 1 < MAX_LEAF_BYTES && is_same(path.sp, start) &&
           x86_decode(instruction.next, &instruction))
        apply(&path, &instruction);
    return instruction.next == pc && is_same(path.sp, start);
}

bool lookahead_returns_between(uintptr_t begin, uintptr_t end) {
    struct x86_instruction instruction = {.next = begin};
    while (instruction.next < end)
        if (!x86_decode(instruction.next, &instruction) || instruction.opcode == RETURN ||
            instruction.opcode == BREAKPOINT)
            return true;
    return false;
}
