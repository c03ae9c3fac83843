/* CFI from .debug_frame, which is all that code has when it is built without unwind tables. That section is
 * not loaded with the code, so it is copied from the file or its debug file. */
#pragma once
#include "native/eh_frame.h"
#include "native/elf_file.h"
#include "native/modules.h"

/* In .eh_frame, or else in what has been loaded of .debug_frame. Signal-safe; needs the peek guard. */
bool module_find_fde(const struct module *module, uintptr_t pc, struct fde *fde);

/* Loads .debug_frame for the executable, and for the modules in which a walk has found no CFI. Returns
 * whether it loaded any. Call it from one thread at a time; handlers may run meanwhile. Needs the peek
 * guard. */
bool debug_frames_load(struct modules *modules);
