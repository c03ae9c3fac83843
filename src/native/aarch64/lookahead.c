#include "native/aarch64/lookahead.h"

#include <string.h>

/* Register 31 is sp in an address and in some sums, and zero elsewhere. */
enum { ZERO_REGISTER = 31, MAX_FRAME_BYTES = 1 << 20 };
/* A jump by x16 or x17 is a tail call, and one by a preserved register is a return. */
enum { FIRST_EXIT_REGISTER = 16 };

static unsigned first_register(uint32_t instruction) {
    return bits_of(instruction, 0, 5);
}

static unsigned base_register(uint32_t instruction) {
    return bits_of(instruction, 5, 5);
}

static uintptr_t plus(uintptr_t known_or_0, uintptr_t offset) {
    return known_or_0 ? known_or_0 + offset : 0;
}

uintptr_t lookahead_word(const struct lookahead *ahead, uintptr_t address) {
    for (unsigned i = 0; i < ahead->store_count; i++)
        if (ahead->stores[i].address == address)
            return ahead->stores[i].value;
    return address - ahead->highest_sp + MAX_FRAME_BYTES < 2 * (uintptr_t)MAX_FRAME_BYTES
               ? stack_word(ahead->stack, address, 0)
               : 0;
}

/* The address is 0 if it is unknown, or if less than a word is moved. */
static void transfer(struct lookahead *ahead, bool loads, unsigned number, uintptr_t address) {
    uintptr_t *value = ahead->registers.value;
    if (loads && number != ZERO_REGISTER)
        value[number] = address ? lookahead_word(ahead, address) : 0;
    if (loads || !address || (number != DWARF_FP && number != DWARF_LINK))
        return;
    unsigned i = 0;
    while (i < ahead->store_count && ahead->stores[i].address != address)
        i++;
    ahead->store_count += i == ahead->store_count;
    ahead->stores[i].address = address;
    ahead->stores[i].value = value[number];
}

/* For both kinds, an odd mode changes the base, and mode 1 does so after the access. */
static void run_load_or_store(struct lookahead *ahead, uint32_t instruction) {
    const bool pair = !bits_of(instruction, 28, 1), vector = bits_of(instruction, 26, 1);
    const unsigned size = bits_of(instruction, 30, 2);
    unsigned mode = 0;
    bool whole_words = size == 3;
    uintptr_t offset = bits_of(instruction, 10, 12) << size;
    if (pair) {
        mode = bits_of(instruction, 23, 2);
        whole_words = size == 2;
        offset = signed_bits_of(instruction, 15, 7) << (2 + (vector ? size : size / 2));
    } else if (!bits_of(instruction, 24, 1)) {
        const bool indexed_or_atomic = bits_of(instruction, 21, 1);
        mode = indexed_or_atomic ? 0 : bits_of(instruction, 10, 2);
        whole_words &= !indexed_or_atomic;
        offset = signed_bits_of(instruction, 12, 9);
    }
    uintptr_t *base = &ahead->registers.value[base_register(instruction)];
    const uintptr_t moved = plus(*base, offset), address = !whole_words ? 0 : mode == 1 ? *base : moved;
    const bool loads = bits_of(instruction, 22, pair ? 1 : 2);
    if (!vector)
        transfer(ahead, loads, first_register(instruction), address);
    if (!vector && pair)
        transfer(ahead, loads, bits_of(instruction, 10, 5), plus(address, sizeof address));
    if (mode % 2)
        *base = moved;
}

/* ld1 and st1 of several vectors, which HotSpot's stubs push and pop with. */
static void run_vector_list(struct lookahead *ahead, uint32_t instruction) {
    static const uint8_t vectors[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    uintptr_t *value = ahead->registers.value, *base = &value[base_register(instruction)];
    const unsigned index = bits_of(instruction, 16, 5);
    const uintptr_t step = index == ZERO_REGISTER ? (uintptr_t)vectors[bits_of(instruction, 12, 4)]
                                                        << (3 + bits_of(instruction, 30, 1))
                                                  : value[index];
    *base = step ? plus(*base, step) : 0;
}

static bool holds_code(const struct lookahead *ahead, uintptr_t address) {
    return address >= ahead->low && address < ahead->high;
}

/* A switch statement adds an offset to the address of one of its cases. Any case serves us, so the offset is
 * ignored. */
static void run_arithmetic(struct lookahead *ahead, uint32_t instruction) {
    uintptr_t *value = ahead->registers.value;
    const unsigned result = first_register(instruction), index = bits_of(instruction, 16, 5);
    const uintptr_t base = value[base_register(instruction)],
                    other = index == ZERO_REGISTER ? 0 : value[index],
                    sign = bits_of(instruction, 30, 1) ? -(uintptr_t)1 : 1,
                    wide = (uintptr_t)bits_of(instruction, 5, 16) << 16 * bits_of(instruction, 21, 2);
    if ((instruction & 0xbf800000) == 0x91000000) /* add or sub, of a constant */
        value[result] = plus(base, sign * (bits_of(instruction, 10, 12) << 12 * bits_of(instruction, 22, 1)));
    else if ((instruction & 0xbf000000) == 0x8b000000 && base_register(instruction) != DWARF_SP &&
             holds_code(ahead, base) && result != ZERO_REGISTER)
        value[result] = base;
    else if ((instruction & 0xbfe00000) == 0x8b200000) /* of an extended register */
        value[result] = other ? plus(base, sign * (other << bits_of(instruction, 10, 3))) : 0;
    else if ((instruction & 0xfffffc00) == 0x927cec00) /* and, with -16 */
        value[result] = base & -(uintptr_t)16;
    else if (result == ZERO_REGISTER)
        return;
    else if ((instruction & 0xff000000) == 0x10000000) /* adr, of an instruction */
        value[result] = branch_target(value[DWARF_PC], instruction, 5, 19);
    else if ((instruction & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        value[result] = other;
    else if ((instruction & 0x7f800000) == 0x52800000) /* movz */
        value[result] = wide;
    else
        value[result] = (instruction & 0xff800000) == 0x92800000 /* movn */ ? ~wide : 0;
}

/* False at a trap. */
static bool run_in_line(struct lookahead *ahead, uint32_t instruction) {
    uintptr_t *value = ahead->registers.value;
    if (is_direct_call(instruction) || is_indirect_call(instruction)) {
        memset(value, 0, DWARF_X19 * sizeof *value);
        value[DWARF_LINK] = 0;
    } else if ((instruction & 0x2a000000) == 0x28000000) {
        run_load_or_store(ahead, instruction);
    } else if ((instruction & 0xbfa00000) == 0x0c800000) {
        run_vector_list(ahead, instruction);
    } else if ((instruction & 0x1c000000) == 0x10000000 || (instruction & 0x0e000000) == 0x0a000000) {
        run_arithmetic(ahead, instruction);
    } else if ((instruction & 0xffa0f81f) == 0x0420501f) { /* addvl or addpl, to sp */
        value[DWARF_SP] = 0;
    }
    const bool is_system_call = (instruction & 0xffe0001f) == 0xd4000001;
    return instruction >> 16 != 0 && (instruction >> 24 != 0xd4 || is_system_call);
}

/* Where a jump that stays in the function goes, or 0. clang may count a switch's cases from the adr itself,
 * and then the first follows the jump. */
static uintptr_t jump_target(const struct lookahead *ahead, uintptr_t pc, uint32_t instruction) {
    if (is_direct_jump(instruction))
        return branch_target(pc, instruction, 0, 26);
    const unsigned holder = base_register(instruction);
    const uintptr_t base = ahead->registers.value[holder];
    if (!is_indirect_jump(instruction) || holder >= FIRST_EXIT_REGISTER || !holds_code(ahead, base))
        return 0;
    return peek32(base) >> 5 == 0x10000000 >> 5 ? pc + INSTRUCTION_BYTES : base;
}

/* Where a conditional branch would go, or 0. */
static uintptr_t conditional_target(uintptr_t pc, uint32_t instruction) {
    if (instruction >> 24 == 0x54 || (instruction & 0x7e000000) == 0x34000000)
        return branch_target(pc, instruction, 5, 19);
    return (instruction & 0x7e000000) == 0x36000000 ? branch_target(pc, instruction, 5, 14) : 0;
}

/* At first no conditional branch is taken, since compilers make the usual path fall through. If that leads
 * round a loop, some forward branches are taken. */
enum lookahead_end lookahead_run(struct lookahead *ahead, unsigned steps) {
    uintptr_t *value = ahead->registers.value, pc = value[DWARF_PC];
    uint32_t laps = 0, toss = 1;
    ahead->highest_sp = value[DWARF_SP];
    for (; steps > 0 && ahead->store_count + 2 <= LOOKAHEAD_STORES; steps--) {
        if (!holds_code(ahead, pc))
            return AHEAD_LEAVES;
        const uint32_t instruction = peek32(pc);
        value[DWARF_PC] = pc;
        const uintptr_t jump = jump_target(ahead, pc, instruction),
                        optional = conditional_target(pc, instruction);
        if (jump) {
            laps += jump <= pc;
            pc = jump;
        } else if (is_return(instruction) || is_indirect_jump(instruction)) {
            const unsigned holder = base_register(instruction);
            ahead->target = value[holder == ZERO_REGISTER ? DWARF_LINK : holder];
            return is_return(instruction) ? AHEAD_RETURNS : AHEAD_LEAVES;
        } else if (laps > 1 && optional > pc && (toss = toss * 1664525 + 1013904223) >> 31) {
            pc = optional;
        } else if (run_in_line(ahead, instruction)) {
            pc += INSTRUCTION_BYTES;
        } else {
            break;
        }
        if (value[DWARF_SP] > ahead->highest_sp)
            ahead->highest_sp = value[DWARF_SP];
    }
    return AHEAD_UNDECIDED;
}
