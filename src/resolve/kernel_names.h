/* Kernel frames are named by whoever writes the profile, which spares a process that has a CLI the list. */
#pragma once
#include "native/symbol_cache.h"
#include "profile/profile.h"

/* Names those that still have an address, and takes it away. Check the profile's out_of_memory. */
void kernel_names_add(struct profile *profile, struct symbol_cache *cache);
