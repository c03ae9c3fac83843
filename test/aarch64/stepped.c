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

OWN_FRAME static int tail_call(int count) {
    return varying(count + 1);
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
