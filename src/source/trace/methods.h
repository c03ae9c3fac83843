/* Prepares the JVM for tracing methods. */
#pragma once
#include "jvm/java.h"

/* Gets JVMTI's capability to rewrite classes, unless we have it. Before JDK 23, if that is not requested
 * while the JVM starts, the first rewriting discards all compiled code. */
bool methods_acquire_tool(const struct java *java, struct error *error);
