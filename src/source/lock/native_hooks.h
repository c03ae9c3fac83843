/* Hooks the functions that take a pthread mutex or read-write lock. Needs the peek guard. */
#pragma once
#include "source/lock/native_waits.h"

/* The gate's state is the recorder. */
extern struct gate native_lock_gate;

void native_hooks_install(void);

/* The leaf for the C library's function that holds the address, or MARKER_UNKNOWN if that takes no lock. */
enum marker native_hook_at(uintptr_t address);

/* Counts a part of a wait. False if the handle is no longer good. */
bool native_wait_count(struct recorder *recorder, sample_handle sample, uint64_t from, uint64_t to);

/* Holders that need their names, by their ids modulo the size. The reader sets a place to 0. */
enum { UNNAMED_HOLDERS = 256 };
extern _Atomic int32_t unnamed_holders[UNNAMED_HOLDERS];
