/* Libraries that a test builds in its scratch folder, and names as another process's. */
#pragma once
#include "unit/guarded.h"

/* The path of a file in fixtures/, valid until the next call. */
const char *fixture_path(const char *name);

/* A module for a file that is not loaded, as if it were at FAR_AWAY. The test closes `file`. */
#define FAR_AWAY (UINT64_C(1) << 40)
struct module foreign_module(const char *path, int root);

/* Where nm puts a symbol. */
uint64_t symbol_value(const char *path, const char *name);

/* Moves the debug information and .symtab of lib.so to lib.debug. `link` adds a .gnu_debuglink. */
void split_off_debug_file(bool link);

/* Moves lib.debug to where its build id puts it, under the folder root. */
void file_by_build_id(void);
