/* Each instruction of HotSpot's prologues and epilogues, with the state of the frame before it runs. */
#include "jvm/x86_64/code.h"
#include "native/registers.h"
#include "unit/unit.h"

struct instruction {
    const char *bytes;
    size_t size;
    int phase;
};

#define AT(phase, bytes)                                                                                     \
    { bytes, sizeof(bytes) - 1, phase }
#define LISTING(...) ((const struct instruction[]){__VA_ARGS__, {0}})
#define STACK_BANG "\x89\x84\x24\x00\xc0\xfe\xff"
#define JUMP "\xe9\x00\x01\x00\x00"

static uint8_t code[1024];
static uint8_t *const start = code + 128;

/* Returns the end of the code. */
static uintptr_t assemble(const struct instruction *listing) {
    memset(code, 0xf4, sizeof code);
    uint8_t *at = start;
    for (; listing->size; listing++)
        at = mempcpy(at, listing->bytes, listing->size);
    return (uintptr_t)at;
}

enum part { PROLOGUE, EPILOGUE };

static void check(enum part part, intptr_t frame_words, const struct instruction *listing) {
    const uintptr_t end = assemble(listing), complete = part == PROLOGUE ? end : (uintptr_t)start;
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += listing++->size)
        if ((int)x86_frame_phase(pc, complete, frame_words) != listing->phase)
            fail_msg("wrong phase at byte %zu", pc - (uintptr_t)start);
}

TEST(a_prologue_with_an_inline_cache_check_and_an_entry_barrier) {
    check(PROLOGUE, 8,
          LISTING(AT(FRAME_ABSENT, "\x44\x8b\x56\x08"), AT(FRAME_ABSENT, "\x4c\x3b\xd0"),
                  AT(FRAME_ABSENT, "\x0f\x85\x00\x01\x00\x00"), AT(FRAME_ABSENT, STACK_BANG),
                  AT(FRAME_ABSENT, "\x55"), AT(FRAME_FP_PUSHED, "\x48\x83\xec\x30"),
                  AT(FRAME_BUILT, "\x41\x81\x7f\x20\x01\x00\x00\x00"),
                  AT(FRAME_BUILT, "\x0f\x85\x40\x00\x00\x00")));
}

TEST(a_large_prologue_that_sets_the_frame_pointer) {
    check(PROLOGUE, 34,
          LISTING(AT(FRAME_ABSENT, STACK_BANG), AT(FRAME_ABSENT, "\x55"), AT(FRAME_FP_PUSHED, "\x48\x8b\xec"),
                  AT(FRAME_FP_PUSHED, "\x48\x81\xec\x00\x01\x00\x00")));
}

TEST(a_small_leaf_lowers_the_stack_first) {
    check(PROLOGUE, 4,
          LISTING(AT(FRAME_ABSENT, "\x48\x81\xec\x18\x00\x00\x00"),
                  AT(FRAME_FP_UNSAVED, "\x48\x89\x6c\x24\x10")));
}

#define REMOVE_FRAME AT(FRAME_BUILT, "\x48\x83\xc4\x30"), AT(FRAME_FP_PUSHED, "\x5d")

TEST(epilogues_of_jdk_8_11_and_17) {
    check(EPILOGUE, 8,
          LISTING(REMOVE_FRAME, AT(FRAME_ABSENT, "\x85\x05\x00\x10\x00\x00"), AT(FRAME_ABSENT, "\xc3")));
    check(EPILOGUE, 8,
          LISTING(REMOVE_FRAME, AT(FRAME_ABSENT, "\x4d\x8b\x97\x08\x01\x00\x00"),
                  AT(FRAME_ABSENT, "\x41\x85\x02"), AT(FRAME_ABSENT, "\xc3")));
    check(EPILOGUE, 8,
          LISTING(AT(FRAME_BUILT, "\xc5\xf8\x77"), REMOVE_FRAME,
                  AT(FRAME_ABSENT, "\x49\x3b\xa7\x40\x03\x00\x00"),
                  AT(FRAME_ABSENT, "\x0f\x87\x01\x00\x00\x00"), AT(FRAME_ABSENT, "\xc3")));
}

TEST(the_stub_that_rethrows_pops_its_return_address) {
    const struct instruction *stub = LISTING(
        AT(FRAME_ABSENT, "\x48\x81\xec\x18\x00\x00\x00"), AT(FRAME_FP_UNSAVED, "\x48\x89\x6c\x24\x10"),
        AT(FRAME_BUILT, "\x48\xff\x74\x24\x18"), AT(FRAME_WORD_ON_TOP, "\x48\x8f\x04\x24"),
        AT(FRAME_BUILT, "\x48\x83\xc4\x10"), AT(FRAME_FP_PUSHED, "\x5d"), AT(FRAME_ABSENT, "\x5a"),
        AT(FRAME_RETURN_IN_RDX, "\x41\xff\xe2"));
    const uintptr_t end = assemble(stub), complete = x86_stub_frame_complete((uintptr_t)start, 4);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += stub++->size)
        assert_int_equal(x86_frame_phase(pc, complete, 4), stub->phase);
    assert_int_equal(x86_stub_frame_complete((uintptr_t)start, 6), 0);
    assemble(LISTING(AT(0, "\x48\x83\xec\x18"), AT(0, "\x48\x89\x6c\x24\x10"))); /* JDK 26 */
    assert_int_equal(x86_stub_frame_complete((uintptr_t)start, 4), (uintptr_t)start + 5);
}

TEST(the_interpreter_rethrows_from_its_leave_to_its_jump) {
    const struct instruction *exit = LISTING(
        AT(false, "\x48\x8b\x5d\xf8"), AT(false, "\xc9"), AT(true, "\x5a"), AT(true, "\x48\x8b\xe3"),
        AT(true, "\x50"), AT(true, "\x52"), AT(true, "\xe8\x00\x01\x00\x00"), AT(true, "\x48\x8b\xd8"),
        AT(true, "\x5a"), AT(true, "\x58"), AT(true, "\xff\xe3"), AT(false, "\x90"));
    const uintptr_t end = assemble(exit);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += exit++->size)
        assert_int_equal(x86_interpreter_rethrows(pc), exit->phase);
}

TEST(a_rethrow_has_no_frame_but_a_loop_poll_has) {
    check(EPILOGUE, 8, LISTING(REMOVE_FRAME, AT(FRAME_ABSENT, JUMP)));
    check(EPILOGUE, 8,
          LISTING(AT(FRAME_BUILT, "\x41\x85\x02"), AT(FRAME_BUILT, "\x83\xc0\x5d"), AT(FRAME_BUILT, JUMP)));
}

TEST(the_interpreter_returns_through_r13) {
    const struct instruction *listing =
        LISTING(AT(EXIT_NOT_BEGUN, "\x48\x8b\x5d\xf8"), AT(EXIT_NOT_BEGUN, "\xc9"),
                AT(EXIT_RETURN_ON_STACK, "\x41\x5d"), AT(EXIT_RETURN_POPPED, "\x48\x8b\xe3"),
                AT(EXIT_RETURN_POPPED, "\x41\xff\xe5"), AT(EXIT_NOT_BEGUN, "\x90"));
    const uintptr_t end = assemble(listing);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += listing++->size)
        assert_int_equal(x86_interpreter_exit(pc).phase, listing->phase);
    assert_int_equal(x86_interpreter_exit(end - 4).return_register, DWARF_R13);
}

TEST(a_stub_jumps_to_an_exception_handler_through_rcx_or_returns_to_it) {
    const struct instruction *listing =
        LISTING(AT(STUB_NOT_LEFT, "\x48\x89\x45\x08"), AT(STUB_NOT_LEFT, "\xc9"),
                AT(STUB_TARGET_ON_STACK, "\x59"), AT(STUB_TARGET_IN_RCX, "\xff\xe1"),
                AT(STUB_NOT_LEFT, "\xc9"), AT(STUB_TARGET_ON_STACK, "\xc3"), AT(STUB_NOT_LEFT, "\x90"));
    const uintptr_t end = assemble(listing);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += listing++->size)
        assert_int_equal(x86_stub_exit(pc), listing->phase);
}

static void check_marks(const struct instruction *listing) {
    const uintptr_t end = assemble(listing);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += listing++->size)
        assert_int_equal(x86_adapter_mark((uintptr_t)start, pc), listing->phase);
}

/* The end of the way out of the interpreter, then the check and the patching of the call site. */
#define ADAPTER_START                                                                                        \
    AT(MARK_CALLER_SP, "\x48\x8b\xc3"), AT(MARK_CALLER_SP, "\x41\xff\xe3"),                                  \
        AT(MARK_STALE, "\x48\x83\x7b\x48\x00"), AT(MARK_STALE, "\x0f\x84\x00\x01\x00\x00"),                  \
        AT(MARK_STALE, "\x4c\x8b\xec"), AT(MARK_RETURN_SLOT, "\x48\x83\xe4\xf0"),                            \
        AT(MARK_RETURN_SLOT, "\x49\x8b\xe5")

TEST(an_adapter_trusts_r13_only_once_it_is_set) {
    check_marks(LISTING(ADAPTER_START, AT(MARK_STALE, "\x58"), AT(MARK_STALE, "\x4c\x8b\xec"),
                        AT(MARK_CALLER_SP, "\x48\x83\xec\x10"), AT(MARK_CALLER_SP, "\xff\xe1")));
    check_marks(LISTING(ADAPTER_START, AT(MARK_STALE, "\x4c\x8d\x6c\x24\x08"), AT(MARK_CALLER_SP, "\x58"),
                        AT(MARK_CALLER_SP, "\x48\x83\xec\x10"), AT(MARK_CALLER_SP, "\xff\xe1")));
}

TEST(frame_pushes_are_found) {
    const uintptr_t begin = (uintptr_t)start,
                    end = assemble(
                        LISTING(AT(0, "\x55\x90"), AT(0, "\x55\x48\x8b\xec"), AT(0, "\x48\x83\xc4\x18")));
    assert_int_equal(x86_find_frame_push(begin, end), begin + 2);
    assert_int_equal(x86_find_frame_push(begin + 3, end), end);
}

/* Here and below, the number beside an instruction is the words that are on the stack before it. */
TEST(arguments_around_a_stub_call_are_counted) {
    const struct instruction *listing =
        LISTING(AT(0, "\x56"), AT(1, "\x41\x50"), AT(2, "\xe8\x00\x01\x00\x00"), AT(2, "\x41\x58"),
                AT(1, "\x5e"), AT(0, "\x5d"));
    const uintptr_t end = assemble(listing);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += listing++->size)
        assert_int_equal(x86_words_pushed(pc), listing->phase);
}

TEST(borrowed_stack_counts_until_it_is_given_back) {
    const struct instruction *listing =
        LISTING(AT(0, "\x48\x83\xec\x18"), AT(3, "\x90"), AT(3, "\x48\x83\xc4\x18"), AT(0, "\x90"));
    const uintptr_t end = assemble(listing);
    for (uintptr_t pc = (uintptr_t)start; pc < end; pc += listing++->size)
        assert_int_equal(x86_words_borrowed((uintptr_t)start, pc), listing->phase);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prologue_with_an_inline_cache_check_and_an_entry_barrier),
        cmocka_unit_test(a_large_prologue_that_sets_the_frame_pointer),
        cmocka_unit_test(a_small_leaf_lowers_the_stack_first),
        cmocka_unit_test(epilogues_of_jdk_8_11_and_17),
        cmocka_unit_test(the_stub_that_rethrows_pops_its_return_address),
        cmocka_unit_test(the_interpreter_rethrows_from_its_leave_to_its_jump),
        cmocka_unit_test(a_rethrow_has_no_frame_but_a_loop_poll_has),
        cmocka_unit_test(a_stub_jumps_to_an_exception_handler_through_rcx_or_returns_to_it),
        cmocka_unit_test(the_interpreter_returns_through_r13),
        cmocka_unit_test(an_adapter_trusts_r13_only_once_it_is_set),
        cmocka_unit_test(frame_pushes_are_found),
        cmocka_unit_test(arguments_around_a_stub_call_are_counted),
        cmocka_unit_test(borrowed_stack_counts_until_it_is_given_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
