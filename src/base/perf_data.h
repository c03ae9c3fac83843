/* The counters that a JVM keeps for jps and jstat, in its memory and in its hsperfdata file. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* The bytes are not trusted. Set the first two, and zero the rest. */
struct perf_data {
    const char *bytes;
    size_t size, next;
};

/* Borrowed from the bytes. The data is a text that may lack its NUL, or a number of 64 bits. */
struct perf_datum {
    const char *name, *data;
    size_t size;
};

bool perf_data_next(struct perf_data *all, struct perf_datum *datum);

/* The result's data is NULL if there is no such counter. */
struct perf_datum perf_data_find(struct perf_data all, const char *name);
