#include "agent/program.h"

#include "agent/cpu.h"
#include "base/array.h"
#include "base/sanitizers.h"
#include "native/loader.h"
#include "native/program_headers.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *program_symbol(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    dlerror();
    return found;
}

/* Calls `look` for the executable's segments of that type, until it gives something other than NULL. */
static const void *search_segments(uint32_t type,
                                   const void *(*look)(const uint8_t *start, const Elf64_Phdr *segment)) {
    const struct dl_phdr_info program = loader_executable();
    const void *found = NULL;
    for (const Elf64_Phdr *segment = program.dlpi_phdr;
         !found && segment < program.dlpi_phdr + program.dlpi_phnum; segment++)
        if (segment->p_type == type)
            found = look((const uint8_t *)(program.dlpi_addr + segment->p_vaddr), segment);
    return found;
}

static const void *needed_library(const uint8_t *start, const Elf64_Phdr *segment) {
    (void)segment;
    return dynamic_value((uintptr_t)start, DT_NEEDED) ? start : NULL;
}

static const void *go_build_id(const uint8_t *start, const Elf64_Phdr *segment) {
    static const char type_and_owner[] = "\4\0\0\0Go\0";
    return memmem(start, segment->p_memsz, type_and_owner, sizeof type_and_owner);
}

static bool holds_code(const Elf64_Phdr *segment) {
    const unsigned wanted = PF_R | PF_X;
    return (segment->p_flags & wanted) == wanted;
}

static const void *go_exit(const uint8_t *start, const Elf64_Phdr *segment) {
    return holds_code(segment) ? memmem(start, segment->p_filesz, GO_EXIT_CODE, sizeof GO_EXIT_CODE - 1)
                               : NULL;
}

static const void *own_risky_call(const uint8_t *start, const Elf64_Phdr *segment) {
    enum { REACH = 64, MAX_CODE_BYTES = 4 << 20 };
    const uint32_t numbers[] = {number_code(SYS_rt_sigaction), number_code(SYS_prctl),
                                number_code(SYS_seccomp)};
    const uint8_t *const end =
        start + (holds_code(segment) && segment->p_filesz <= MAX_CODE_BYTES ? segment->p_filesz : 0);
    for (const uint8_t *call = start;
         (call = memmem(call, (size_t)(end - call), SYSTEM_CALL_CODE, sizeof SYSTEM_CALL_CODE - 1)) != NULL;
         call++) {
        const uint8_t *from = call - start > REACH ? call - REACH : start;
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if (memmem(from, (size_t)(call - from), &numbers[i], sizeof *numbers))
                return call;
    }
    return NULL;
}

bool program_bypasses_libc(void) {
    return search_segments(PT_LOAD, own_risky_call) != NULL;
}

/* The symbol may also belong to a Go library in another program, where Go does not end the process. */
bool program_is_go_with_cgo(void) {
    return program_symbol("_cgo_topofstack") && search_segments(PT_LOAD, go_exit);
}

const char *program_obstacle(void) {
    if (sanitizer_excludes_agent())
        return "which is built with ThreadSanitizer or MemorySanitizer";
    if (!search_segments(PT_DYNAMIC, needed_library) ||
        (search_segments(PT_NOTE, go_build_id) && !program_is_go_with_cgo()))
        return "which handles signals without the C library";
    return NULL;
}

/* A goroutine's stack is too small for C, and several threads can exit at once. GO_EXIT_ENTRY knows these
 * sizes. */
_Alignas(16) __attribute__((used)) char go_exit_stacks[16][1 << 15];
__attribute__((used)) uint32_t go_exit_callers;

void go_exit_on_own_stack(int status);
__attribute__((used)) void go_exit_on_own_stack(int status) {
    _exit(status);
}

__attribute__((visibility("hidden"))) void go_exit_entry(void);
__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".type go_exit_entry, %function\n"
        "go_exit_entry:\n"
        ".cfi_startproc\n" GO_EXIT_ENTRY ".cfi_endproc\n"
        ".size go_exit_entry, . - go_exit_entry\n"
        ".popsection");

/* A trap would not do: Go also exits from its signal handler, where every signal is blocked. */
void program_redirect_go_exit(void) {
    uint8_t *code = (uint8_t *)search_segments(PT_LOAD, go_exit), *end = code + sizeof GO_EXIT_CODE - 1;
    uint8_t *page = (uint8_t *)((uintptr_t)code & -getauxval(AT_PAGESZ));
    if (!code || mprotect(page, (size_t)(end - page), PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return;
    write_jump(code, (uintptr_t)go_exit_entry);
    __builtin___clear_cache((char *)code, (char *)end);
    mprotect(page, (size_t)(end - page), PROT_READ | PROT_EXEC);
}
