/* The texts of --help and --version. */
#pragma once
#include <stdio.h>

void write_usage(FILE *out);

/* `program` is the name that we were run under. */
void write_version(const char *program, FILE *out);
