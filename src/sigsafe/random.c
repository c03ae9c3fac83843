#include "sigsafe/random.h"

uint64_t random_seed;
