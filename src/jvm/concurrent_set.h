/* Reads a ConcurrentHashMap.newKeySet() by JNI while others change it. A member may be missed. */
#pragma once
#include "jvm/java.h"

struct set_reader {
    JNIEnv *jni;
    jclass view_class;
    jfieldID map, table, hash, key, next, next_table, first;
};

/* False if this JDK's classes lack a field. After success, call set_reader_close. */
bool set_reader_open(struct set_reader *reader, const struct java *java, JNIEnv *jni);
void set_reader_close(const struct set_reader *reader);

/* A local reference to the set's array of bins, or NULL. */
jobjectArray set_bins(const struct set_reader *reader, jobject set_or_null);

/* Visits the members of every `stride`th bin. A member's reference is good only during the visit. */
void set_visit(const struct set_reader *reader, jobjectArray bins, uint32_t first, uint32_t stride,
               void (*visit)(jobject member, void *context), void *context);
