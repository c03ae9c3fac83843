/* cmocka, with the headers that it needs first, and what nearly every test uses. */
#pragma once
#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Defines a test, for a list of cmocka_unit_test(name). */
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part))                                                                             \
            fail_msg("'%s' is not in '%.2000s'", part, text);                                                \
    } while (0)

/* Compares a string and frees it. */
#define assert_owned_string(actual, expected)                                                                \
    do {                                                                                                     \
        char *owned = (actual);                                                                              \
        assert_string_equal(owned ? owned : "(null)", expected);                                             \
        free(owned);                                                                                         \
    } while (0)

/* cmocka's macro would hide the product's function. Its fail_msg needs the macro, so it is redone too. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

/* The same numbers from the same seed on every machine. */
static inline uint32_t seeded_below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

/* Changes one to four bytes, favouring the values at which lengths and counts go wrong. */
static inline void corrupt(void *bytes, size_t size, uint64_t *seed) {
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    for (uint32_t left = 1 + seeded_below(seed, 4); left > 0; left--) {
        const uint32_t at = seeded_below(seed, (uint32_t)size), pick = seeded_below(seed, 512);
        ((uint8_t *)bytes)[at] = pick < 256 ? (uint8_t)pick : edges[pick % sizeof edges];
    }
}
