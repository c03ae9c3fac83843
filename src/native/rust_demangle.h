/* Rust names as a backtrace shows them, without hashes. */
#pragma once
#include "native/name_text.h"

/* Each adds to an empty text. False, with anything in the text, if the symbol is not of its scheme. */
bool rust_demangle_legacy(const char *symbol, struct name_text *text);
bool rust_demangle_v0(const char *symbol, struct name_text *text);
