/* The unwinder on a made-up module, whose one function has the call frame instructions of each test. */
#include "native/unwind.h"
#include "unit/guarded.h"

/* The offsets are those of the fields below. */
enum { CIE_AT = 20, FDE_AT = 44, FUNCTION_AT = 256, FUNCTION_SIZE = 64 };
enum { STACK = 0x7000, CALLER = 0x9000, FP = STACK + 32 };

static struct __attribute__((packed, aligned(16))) image {
    uint8_t encodings[4];
    int32_t eh_frame, count, first_function, first_fde;
    uint32_t cie_size, cie_id;
    uint8_t cie[16];
    uint32_t fde_size, cie_distance;
    int32_t function, function_size;
    uint8_t augmentation_size, program[35];
    uint8_t code[512];
} image;

/* Each word differs, and looks like generated code, where the unwinder stops. */
static uintptr_t words[16];
static struct registers registers;
static raw_frame frames[8];
static struct trace trace;

#define DESCRIBE(bytes) describe(bytes, sizeof(bytes) - 1)

static void describe(const char *program, size_t size) {
    image = (struct image){
        .encodings = {1, 0x1b, 0x03, 0x3b},
        .count = 1,
        .first_function = FUNCTION_AT,
        .first_fde = FDE_AT,
        .cie_size = FDE_AT - CIE_AT - 4,
        /* version 1, "zR", units 1 and -8, pc-relative pointers; the CFA is rsp + 8, the pc just below it */
        .cie = {1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1},
        .fde_size = 13 + sizeof image.program,
        .cie_distance = FDE_AT + 4 - CIE_AT,
        .function = FUNCTION_AT - (FDE_AT + 8),
        .function_size = FUNCTION_SIZE};
    memcpy(image.program, program, size);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = CALLER + i;
}

static enum unwind_end unwind_as(enum native_frames how, uintptr_t offset, bool interrupted) {
    const uintptr_t low = (uintptr_t)&image;
    modules->items[1] = (struct module){
        .low = low, .high = low + sizeof image, .eh_frame_hdr = low, .permanent = true, .ready = true};
    modules->count = 2;
    modules->rules = (struct table){.arena = &store->arena}; /* the image changes under one id */
    registers_from_frame(&registers, low + FUNCTION_AT + offset, STACK, FP);
    registers.interrupted = interrupted;
    trace = (struct trace){.frames = frames, .capacity = COUNT_OF(frames), .workspace = workspace};
    return unwind_native(&(struct unwinder){modules, how, CALLER, CALLER + COUNT_OF(words), NULL},
                         &(struct stack_memory){STACK, STACK + sizeof words, (uintptr_t)words - STACK},
                         &registers, &trace);
}

/* The stack word that is taken as the return address at this offset in the function, or -1. */
static intptr_t return_slot(uintptr_t offset) {
    if (unwind_as(NATIVE_BY_CFI, offset, true) != UNWIND_GENERATED)
        return -1;
    return (intptr_t)registers.value[DWARF_PC] - CALLER;
}

/* push rbp at 0, mov rbp, rsp at 1, an early exit's ret at 10, and more of the body from 11 */
#define FRAMED "\x41\x0e\x10\x86\x02\x43\x0d\x06\x46\x0a\x0c\x07\x08\xc6\x41\x0b"

TEST(each_instruction_of_a_frame_has_its_rule) {
    DESCRIBE(FRAMED);
    static const struct {
        uintptr_t offset, slot, fp;
    } cases[] = {{0, 0, FP},         {1, 1, CALLER}, {3, 1, CALLER},
                 {4, 5, CALLER + 4}, {10, 0, FP},    {11, 5, CALLER + 4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(return_slot(cases[i].offset), cases[i].slot);
        assert_int_equal(registers.value[DWARF_SP], STACK + 8 * (cases[i].slot + 1));
        assert_int_equal(registers.value[DWARF_FP], cases[i].fp);
        assert_int_equal(trace.depth, 1);
        assert_int_equal(frames[0], raw_make(RAW_NATIVE, 1, FUNCTION_AT + cases[i].offset));
    }
    assert_int_equal(return_slot(FUNCTION_SIZE), -1);
    assert_int_equal(return_slot(-1), -1);
}

TEST(a_return_address_belongs_to_the_call_before_it) {
    DESCRIBE(FRAMED);
    assert_int_equal(unwind_as(NATIVE_BY_CFI, FUNCTION_SIZE, false), UNWIND_GENERATED);
    assert_int_equal(raw_low(frames[0]), FUNCTION_AT + FUNCTION_SIZE - 1);
}

TEST(a_plt_entry_has_pushed_a_word_from_its_eleventh_byte) {
    DESCRIBE("\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22");
    assert_int_equal(return_slot(16), 0);
    assert_int_equal(return_slot(26), 0);
    assert_int_equal(return_slot(27), 1);
    assert_int_equal(return_slot(32), 0);
}

TEST(a_realigned_frame_keeps_its_cfa_on_the_stack) {
    DESCRIBE("\x0f\x03\x76\x78\x06\x10\x06\x02\x76\x00"); /* the CFA is at rbp - 8, and rbp at rbp */
    words[3] = STACK + 12 * 8;
    assert_int_equal(return_slot(0), 11);
    assert_int_equal(registers.value[DWARF_FP], CALLER + 4);
}

TEST(the_size_of_an_expression_is_never_taken_for_an_offset) {
    DESCRIBE("\x0f\x08\x77\x10\x30\x22\x30\x22\x30\x22\x41\x0d\x06");
    assert_int_equal(return_slot(0), 1);
    assert_int_equal(return_slot(1), -1);
}

TEST(an_undefined_return_address_is_the_root) {
    DESCRIBE("\x07\x10");
    assert_int_equal(unwind_as(NATIVE_BY_CFI, 0, true), UNWIND_ROOT);
    assert_int_equal(unwind_as(NATIVE_BY_FRAME_POINTER, 0, true), UNWIND_ROOT);
}

TEST(unusable_rules_break_the_walk) {
    DESCRIBE("\x0e\x00"); /* does not move up the stack */
    assert_int_equal(return_slot(0), -1);
    DESCRIBE("\x0b"); /* restores what was never remembered */
    assert_int_equal(return_slot(0), -1);
    DESCRIBE("\x0c\x40\x08"); /* a register that does not exist */
    assert_int_equal(return_slot(0), -1);
    DESCRIBE("\x0e\x80\x10"); /* leaves the stack */
    assert_int_equal(return_slot(0), -1);
}

TEST(more_no_ops_than_any_padding_end_the_program) {
    DESCRIBE("\0\0\0\0\0\0\0\x0e\x10");
    assert_int_equal(return_slot(0), 1);
    DESCRIBE("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x0e\x10");
    assert_int_equal(return_slot(0), 0);
}

TEST(the_other_modes_use_the_frame_pointer_or_record_nothing) {
    DESCRIBE("");
    assert_int_equal(unwind_as(NATIVE_BY_FRAME_POINTER, 0, true), UNWIND_GENERATED);
    assert_int_equal(registers.value[DWARF_PC], CALLER + 5);
    assert_int_equal(unwind_as(NATIVE_HIDDEN, 0, true), UNWIND_GENERATED);
    assert_int_equal(trace.depth, 0);
}

TEST(a_leaf_without_cfi_returns_to_a_call) {
    DESCRIBE("\x07\x10");
    uint8_t *return_address = (uint8_t *)&image + FUNCTION_AT + 5;
    words[0] = (uintptr_t)return_address;
    assert_int_equal(unwind_as(NATIVE_BY_CFI, FUNCTION_SIZE, true), UNWIND_BROKEN);
    return_address[-5] = 0xe8; /* of a function that has a frame, so the word is left from an earlier call */
    return_address[0] = 0x55;
    assert_int_equal(unwind_as(NATIVE_BY_CFI, FUNCTION_SIZE, true), UNWIND_BROKEN);
    return_address[-4] = FUNCTION_SIZE - 5;
    assert_int_equal(unwind_as(NATIVE_BY_CFI, FUNCTION_SIZE, true), UNWIND_ROOT);
    assert_int_equal(trace.depth, 2);
}

TEST(corrupt_cfi_ends_the_walk_and_keeps_the_frame) {
    uint64_t seed = 1;
    unsigned broken = 0;
    for (int round = 0; round < 5000; round++) {
        DESCRIBE(FRAMED "\x41\x0f\x03\x76\x78\x06\x10\x06\x02\x76\x00");
        corrupt(&image, offsetof(struct image, code), &seed);
        const uint32_t offset = seeded_below(&seed, 16);
        broken += return_slot(offset) < 0;
        assert_int_equal(frames[0], raw_make(RAW_NATIVE, 1, FUNCTION_AT + offset));
    }
    assert_in_range(broken, 500, 4500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        guarded_test(each_instruction_of_a_frame_has_its_rule),
        guarded_test(a_return_address_belongs_to_the_call_before_it),
        guarded_test(a_plt_entry_has_pushed_a_word_from_its_eleventh_byte),
        guarded_test(a_realigned_frame_keeps_its_cfa_on_the_stack),
        guarded_test(the_size_of_an_expression_is_never_taken_for_an_offset),
        guarded_test(an_undefined_return_address_is_the_root),
        guarded_test(unusable_rules_break_the_walk),
        guarded_test(more_no_ops_than_any_padding_end_the_program),
        guarded_test(the_other_modes_use_the_frame_pointer_or_record_nothing),
        guarded_test(a_leaf_without_cfi_returns_to_a_call),
        guarded_test(corrupt_cfi_ends_the_walk_and_keeps_the_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
