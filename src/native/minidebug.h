/* MiniDebugInfo: an ELF file with the symbols that .dynsym lacks, compressed into .gnu_debugdata. */
#pragma once
#include "base/bytes.h"
#include "native/elf_file.h"

enum { MINIDEBUG_MAX_BYTES = 64 << 20 };

/* The caller frees the data. Empty if there is none, or it is damaged or too large. */
struct bytes minidebug_unpack(const struct elf_file *file);
