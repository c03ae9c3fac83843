/* A JVMTI environment that does not slow virtual threads. Not signal-safe. */
#pragma once
#include "jvm/java.h"

/* Like java_new_tool, for a caller that never asks about a virtual thread, and is content to be told of its
 * carrier. The caller serialises. Without libjvm's symbols, it gives an ordinary environment. */
jvmtiEnv *java_new_sampling_tool(const struct java *java, const jvmtiEventCallbacks *callbacks);
