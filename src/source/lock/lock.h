/* Times the waits of platform threads and carriers for monitors and for the locks of java.util.concurrent.
 * Every such wait ends in the JVM's call to pthread_cond_wait, so that import is redirected, and JVMTI is not
 * needed. */
#pragma once
#include "source/source.h"

extern const struct source_kind lock_source;
