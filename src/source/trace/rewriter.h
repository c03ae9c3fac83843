/* Runs Rewriter.java, in a class loader of its own. Both stay for the life of the process. */
#pragma once
#include "base/error.h"

#include <jvmti.h>

/* Loads the rewriter and SondeCalls.java, unless that has been done. One thread at a time. */
bool rewriter_open(JNIEnv *jni, struct error *error);

bool rewriter_owns_loader(JNIEnv *jni, jobject loader_or_null);

/* Whether the loader's classes can call SondeCalls. A sandbox may let them have only the classes on a list.
 */
bool rewriter_is_seen_by(JNIEnv *jni, jobject loader_or_null);

/* The class with the methods that matching.h chooses rewritten, and with the `parameters` of
 * jvm/parameters.h. It is a local reference, or NULL if there is no change. It leaves no exception. */
jbyteArray rewriter_rewrite(JNIEnv *jni, const char *owner, const unsigned char *bytes, jint size,
                            const char *parameters, bool may_choose);
