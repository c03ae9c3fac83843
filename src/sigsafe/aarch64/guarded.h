/* Instructions that the fault handler may skip, on AArch64. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

/* A move to the zero register before the instruction marks it for the fault handler. */
#define PEEK_GUARDED(instruction) "movz xzr, 0x736e\n" instruction "\n"
enum { PEEK_MARK_BYTES = 4 };

#define PEEK_LOAD8 "ldrb %w0, [%1]"
#define PEEK_LOAD16 "ldrh %w0, [%1]"
#define PEEK_LOAD32 "ldr %w0, [%1]"
#define PEEK_LOAD64 "ldr %0, [%1]"

/* 0 if the instruction is not marked. */
static inline size_t guarded_size(const uint8_t *code) {
    static const uint32_t mark = 0xd28e6ddf;
    return memcmp(code - PEEK_MARK_BYTES, &mark, sizeof mark) == 0 ? sizeof mark : 0;
}

static inline const uint8_t *context_pc(const ucontext_t *context) {
    return (const uint8_t *)context->uc_mcontext.pc;
}

static inline void context_skip(ucontext_t *context, size_t bytes) {
    context->uc_mcontext.pc += bytes;
}

/* A load that faults leaves a word that differs, and a store that faults leaves the status alone. */
static inline bool guarded_swap(uintptr_t address, uintptr_t expected, uintptr_t desired) {
    enum { STORED, DISTURBED, NOT_STORED };
    uint32_t status;
    do {
        uintptr_t found = ~expected;
        status = NOT_STORED;
        __asm__ volatile(
            PEEK_GUARDED("ldaxr %1, [%2]") "cmp %1, %3\nb.ne 1f\n" PEEK_GUARDED("stlxr %w0, %4, [%2]") "1:"
            : "+&r"(status), "+&r"(found)
            : "r"(address), "r"(expected), "r"(desired)
            : "memory", "cc");
    } while (status == DISTURBED);
    return status == STORED;
}
