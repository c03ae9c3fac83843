/* Frames of many shapes, for step_test to stop in at every instruction. */
#include "targets/burn.h"

#include <alloca.h>
#include <unistd.h>

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

OWN_FRAME static int leaf(int count) {
    for (int i = 0; i < count; i++)
        USE(i);
    return count + 1;
}

OWN_FRAME static int leaf_with_locals(int count) {
    int locals[12];
    USE(locals);
    return count + 1;
}

OWN_FRAME static int large(int count) {
    char locals[70000];
    USE(locals);
    return leaf(count) + 1;
}

OWN_FRAME static int varying(int count) {
    char *locals = alloca((size_t)count * 40 + 8);
    USE(locals);
    return large(count) + leaf_with_locals(count);
}

#define CASE(n)                                                                                              \
    case n:                                                                                                  \
        __asm__ volatile("nop // " #n);                                                                      \
        break;

OWN_FRAME static int by_table(int count) {
    int locals[12];
    USE(locals);
    // clang-format off
    switch (count) {
    CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11)
    default: __builtin_unreachable();
    }
    // clang-format on
    return count + 1;
}

OWN_FRAME static int tail_call(int count) {
    return varying(by_table(count));
}

/* Its frame is made only on the way that needs one. */
OWN_FRAME static int early_exit(int count) {
    return count == 0 ? 0 : tail_call(count) + (getppid() < 0);
}

int stepped(void) {
    int sum = 0;
    for (volatile int count = 0; count < 3; count++)
        sum += early_exit(count);
    return sum;
}

static void (*in_binder)(void);

__attribute__((used)) static int (*choose(void))(int) {
    in_binder();
    return leaf;
}

int chosen(int count) __attribute__((ifunc("choose")));

int bind_lazily(void (*callback)(void)) {
    in_binder = callback;
    return chosen(1) + 1;
}
