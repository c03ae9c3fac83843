/* Turns the JVM's heap sampler on and off. The caller serialises, and is a thread of the JVM. */
#pragma once
#include "jvm/java.h"

/* Needs the peek guard. */
bool sampler_switch_on(const struct java *java, jvmtiEnv *tool, struct error *error);
void sampler_switch_off(jvmtiEnv *tool);
