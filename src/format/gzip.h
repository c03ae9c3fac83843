/* Compresses what is written to a stream. */
#pragma once
#include <stdio.h>

/* NULL when memory runs out. fclose ends the gzip data and leaves `out`, which keeps its own errors, open. */
FILE *gzip_onto(FILE *out);
