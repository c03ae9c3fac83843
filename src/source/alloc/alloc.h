/* Samples allocations: by the JVM's own sampler where there is one, and otherwise as it hands out TLABs. */
#pragma once
#include "jvm/java.h"
#include "source/alloc/weight.h"
#include "source/source.h"

/* JVMTI's SampledObjectAlloc, which JDK 11 and later have. */
struct source *heap_sampler_start(const struct java *java, struct recorder *recorder,
                                  const struct source_info *info, struct error *error);

/* Finds the two functions that the JVM calls when a thread takes a new TLAB, or allocates outside one. That
 * needs libjvm's symbols, and must succeed before tlab_trap_start, which traps them. */
bool tlab_trap_check(const struct hotspot *vm, struct source_info *info, struct error *error);

struct source *tlab_trap_start(const struct java *java, struct recorder *recorder,
                               const struct source_info *info, struct error *error);

/* Turns the JVM's heap sampler on and off. The caller serialises, and is a thread of the JVM. Needs the peek
 * guard. */
bool sampler_switch_on(const struct java *java, jvmtiEnv *tool, struct error *error);
void sampler_switch_off(jvmtiEnv *tool);
