/* Tests the walker on an unknown JDK, against the JVM's own trace of a known stack. */
#pragma once
#include "jvm/java.h"

/* Takes up to a second, on a JVM that has started. One call at a time; needs the peek guard. Either way,
 * `verdict` gets a sentence for the user. */
bool walk_check(const struct java *java, struct error *verdict);
