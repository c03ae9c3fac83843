/* Instructions that the fault handler may skip, on x86-64. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

/* A no-op before the instruction marks it for the fault handler, and holds its length in the last byte. */
#define PEEK_MARK 0x0f, 0x1f, 0x80, 0x73, 0x6e, 0x64
#define PEEK_QUOTE(...) #__VA_ARGS__
#define PEEK_EXPAND(...) PEEK_QUOTE(__VA_ARGS__)
#define PEEK_GUARDED(instruction) ".byte " PEEK_EXPAND(PEEK_MARK) ", 2f - 1f\n1: " instruction "\n2:"
enum { PEEK_MARK_BYTES = 7 };

#define PEEK_LOAD8 "movzbl (%1), %k0"
#define PEEK_LOAD16 "movzwl (%1), %k0"
#define PEEK_LOAD32 "movl (%1), %k0"
#define PEEK_LOAD64 "movq (%1), %0"

/* 0 if the instruction is not marked. */
static inline size_t guarded_size(const uint8_t *code) {
    static const uint8_t mark[] = {PEEK_MARK};
    return memcmp(code - PEEK_MARK_BYTES, mark, sizeof mark) == 0 ? code[-1] : 0;
}

static inline const uint8_t *context_pc(const ucontext_t *context) {
    return (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
}

static inline void context_skip(ucontext_t *context, size_t bytes) {
    context->uc_mcontext.gregs[REG_RIP] += (greg_t)bytes;
}

static inline bool guarded_swap(uintptr_t address, uintptr_t expected, uintptr_t desired) {
    bool swapped;
    /* The test clears the zero flag, which a faulting swap leaves alone. */
    __asm__ volatile("test %%rsp, %%rsp\n" PEEK_GUARDED("lock cmpxchgq %3, (%2)")
                     : "=@ccz"(swapped), "+a"(expected)
                     : "r"(address), "r"(desired)
                     : "memory");
    return swapped;
}
