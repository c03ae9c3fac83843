/* Work in the places where unwinders go wrong. Each takes about that many milliseconds of the thread's time.
 */
#pragma once
#include "targets/burn.h"

#include <alloca.h>
#include <signal.h>
#include <stdexcept>
#include <stdlib.h>
#include <string.h>
#include <string>

static volatile long sink;

#define REPEAT_FOR(millis, batch)                                                                            \
    for (const int64_t end = thread_nanos_after(millis); thread_nanos() < end;)                              \
        for (int round = 0; round < (batch); round++)

extern "C" {

OWN_FRAME int compare(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

OWN_FRAME void in_qsort(int millis) {
    static thread_local int numbers[4096];
    REPEAT_FOR(millis, 4) {
        for (int i = 0; i < 4096; i++)
            numbers[i] = i * 7919 % 4099;
        qsort(numbers, 4096, sizeof *numbers, compare);
    }
}

/* The callee is so short that much of the time is in the stub. */
OWN_FRAME void in_plt(int millis) {
    const char *volatile empty = "";
    REPEAT_FOR(millis, 200000) sink = (long)strlen(empty);
}

OWN_FRAME void in_vdso(int millis) {
    REPEAT_FOR(millis, 20000) sink = nanos_on(CLOCK_MONOTONIC);
}

OWN_FRAME void handler(int) {
    for (int i = 0; i < 20000; i++)
        sink = i;
}

OWN_FRAME void in_signal(int millis) {
    signal(SIGUSR2, handler);
    REPEAT_FOR(millis, 50) raise(SIGUSR2);
}

OWN_FRAME void thrower(int depth) {
    const std::string cleaned_up(40, 'x');
    if (depth == 0)
        throw std::runtime_error(cleaned_up);
    if (depth > 0)
        thrower(depth - 1);
    sink = (long)cleaned_up.size();
}

OWN_FRAME void in_exceptions(int millis) {
    REPEAT_FOR(millis, 100) {
        try {
            thrower(3);
        } catch (const std::exception &) {
            sink = round;
        }
    }
}

OWN_FRAME void with_alloca(int size) {
    alignas(64) volatile char aligned[64];
    aligned[0] = *(char *)memset(alloca((size_t)size), 1, (size_t)size);
    sink = aligned[0];
}

OWN_FRAME void in_odd_frames(int millis) {
    REPEAT_FOR(millis, 50000) with_alloca(round % 200 + 1);
}

OWN_FRAME void leaf(int millis) {
    burn(millis);
}

OWN_FRAME void descend(int depth, int millis) {
    volatile char room[200];
    room[0] = 0;
    depth ? descend(depth - 1, millis) : leaf(millis);
    sink = room[0];
}
}

static const struct {
    const char *name;
    void (*work)(int millis);
} shapes[] = {{"qsort", in_qsort},           {"plt", in_plt},       {"vdso", in_vdso}, {"signal", in_signal},
              {"exceptions", in_exceptions}, {"odd", in_odd_frames}};
