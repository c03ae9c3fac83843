/* C++ and Rust names as programmers write them. */
#pragma once
#include <stddef.h>

struct demangled {
    char *text;             /* for the caller to free; NULL if the symbol is of neither language */
    size_t name_size;       /* the qualified name comes first */
    size_t parameters_size; /* then the parameter list, with any const */
};

/* A name longer than MAX_DEMANGLED is cut there, and ends in three dots. */
struct demangled demangle(const char *symbol);
