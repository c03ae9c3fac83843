/* C++ names as programmers write them. */
#pragma once
#include <stddef.h>

struct demangled {
    char *text;             /* for the caller to free; NULL if the symbol is not a C++ name */
    size_t name_size;       /* the qualified name comes first */
    size_t parameters_size; /* then the parameter list, with any const */
};

struct demangled demangle(const char *symbol);
