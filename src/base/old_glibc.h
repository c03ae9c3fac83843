/* Supplies the declarations that glibc 2.17 lacks. `make dist` includes this before every source file. */
#pragma once
#include <semaphore.h>

#if __GLIBC__ == 2 && __GLIBC_MINOR__ == 17
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define _SYS_RANDOM_H /* keeps the build machine's newer header out */
#define MFD_CLOEXEC 1U
#define SCHED_DEADLINE 6

#define SHF_COMPRESSED (1 << 11)
typedef struct {
    uint32_t ch_type, ch_size, ch_addralign;
} Elf32_Chdr; /* libelf.h declares neither once it sees the flag */
typedef struct {
    uint32_t ch_type, ch_reserved;
    uint64_t ch_size, ch_addralign;
} Elf64_Chdr;

#define gettid() ((pid_t)syscall(SYS_gettid))
#define getrandom(...) syscall(SYS_getrandom, __VA_ARGS__)
#define memfd_create(...) ((int)syscall(SYS_memfd_create, __VA_ARGS__))

#define sem_clockwait sem_wait_by_clock
int sem_wait_by_clock(sem_t *semaphore, clockid_t clock, const struct timespec *until);
#endif
