/* An empty folder for each test that writes files. It is the current folder while the test runs. */
#pragma once
#include "unit/unit.h"

int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

/* Makes a new file, so that a mapping of an older one is not disturbed. */
void scratch_write(const char *path, const void *bytes, size_t size);

/* The entries of the current folder, hidden ones included. */
int scratch_count(void);
