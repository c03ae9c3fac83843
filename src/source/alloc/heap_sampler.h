/* JVMTI's SampledObjectAlloc, which JDK 11 and later have. */
#pragma once
#include "source/source.h"

struct source *heap_sampler_start(const struct java *java, struct recorder *recorder,
                                  const struct source_info *info, struct error *error);
