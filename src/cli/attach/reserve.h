/* The pieces that the agent sends during a run, kept in case the process dies. */
#pragma once
#include "profile/merge.h"

/* Zero-initialised is empty. */
struct reserve {
    struct merger merger;
    uint64_t table_bytes; /* all but the samples, which can be joined */
};

void reserve_add(struct reserve *reserve, const char *bytes, size_t size);

/* Empties it. The caller owns the result, which is NULL if nothing of use has come. */
struct profile *reserve_take(struct reserve *reserve);
