/* What the program's sanitizer, if it has one, must be told about our code. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizers' names
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void __lsan_disable(void);
OPTIONAL void __lsan_enable(void);
OPTIONAL void __msan_scoped_disable_interceptor_checks(void);
OPTIONAL void __msan_scoped_enable_interceptor_checks(void);
OPTIONAL void __tsan_init(void);
#undef OPTIONAL
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static inline bool sanitizer_finds_leaks(void) {
    return __lsan_disable != NULL;
}

/* ThreadSanitizer holds signals back, and so would move every sample. MemorySanitizer takes all that
 * uninstrumented code has written for uninitialised. */
static inline bool sanitizer_excludes_agent(void) {
    return __tsan_init != NULL || __msan_scoped_disable_interceptor_checks != NULL;
}

/* Between sanitizer_pause and sanitizer_resume, which nest, the sanitizer reports nothing that the calling
 * thread does. We need that because the leak check cannot see our pointers in mapped pages, and a forked
 * child leaks its parent's data on purpose. */
static inline void sanitizer_pause(void) {
    if (__lsan_disable)
        __lsan_disable();
    if (__msan_scoped_disable_interceptor_checks)
        __msan_scoped_disable_interceptor_checks();
}

static inline void sanitizer_resume(void) {
    if (__lsan_enable)
        __lsan_enable();
    if (__msan_scoped_enable_interceptor_checks)
        __msan_scoped_enable_interceptor_checks();
}
