/* Looks addresses up in DWARF with libdw, which is loaded on first use. */
#pragma once
#include "base/error.h"
#include "profile/profile.h"

#include <stdio.h>

bool dwarf_lines_load(struct error *error);

/* For each address that the file describes, writes its function and then each one inlined there, as
 * "INDEX LINE SYMBOL" and a NUL. The first has no symbol. Takes sorted addresses, and descriptors of the
 * debug file and of its supplement or -1. It frees nothing, and a corrupt file can crash it: call it in a
 * child. */
bool dwarf_lines_write(int file, int supplement, const struct native_address *places, size_t count,
                       FILE *out);
