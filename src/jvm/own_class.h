/* The agent's own Java classes, which the Makefile compiles into OWN_CLASSES and the agent holds as bytes. */
#pragma once
#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

/* Defines `symbol_begin`, the bytes of a file in that folder. */
#define OWN_FILE(symbol, path)                                                                               \
    __asm__(".pushsection .rodata." #symbol ", \"a\"\n"                                                      \
            ".globl " #symbol "_begin, " #symbol "_end\n"                                                    \
            ".hidden " #symbol "_begin, " #symbol "_end\n" #symbol "_begin:\n"                               \
            ".incbin \"" OWN_CLASSES "/" path "\"\n" #symbol "_end:\n"                                       \
            ".popsection");                                                                                  \
    extern const jbyte symbol##_begin[] __attribute__((visibility("hidden"))),                               \
        symbol##_end[] __attribute__((visibility("hidden")));

#define OWN_FILE_SIZE(symbol) ((jsize)((uintptr_t)symbol##_end - (uintptr_t)symbol##_begin))

/* Defines `jclass function(JNIEnv *jni, jobject loader_or_null)`, which gives a local reference, or NULL and
 * an exception. */
#define OWN_CLASS(function, name)                                                                            \
    OWN_FILE(function, name ".class")                                                                        \
    static jclass function(JNIEnv *jni, jobject loader_or_null) {                                            \
        return (*jni)->DefineClass(jni, name, loader_or_null, function##_begin, OWN_FILE_SIZE(function));    \
    }

/* Like OWN_CLASS, for a class that uses Flight Recorder, which a JVM may lack. `jclass function(JNIEnv *jni)`
 * defines it once, and gives a global reference, or NULL and an exception. One thread at a time. */
#define OWN_JFR_CLASS(function, name)                                                                        \
    OWN_CLASS(function##_define, name)                                                                       \
    static jclass function(JNIEnv *jni) {                                                                    \
        static jclass type;                                                                                  \
        const bool is_wanted = !type && (*jni)->FindClass(jni, "jdk/jfr/FlightRecorder");                    \
        jclass defined = is_wanted ? function##_define(jni, NULL) : NULL;                                    \
        if (defined)                                                                                         \
            type = (*jni)->NewGlobalRef(jni, defined);                                                       \
        return type;                                                                                         \
    }
