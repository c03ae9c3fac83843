/* Describes a stack in one line, by its most informative frames. */
#pragma once
#include "base/writer.h"
#include "profile/profile.h"

/* Whether the frame is the application's. In a stack with Java frames, that means outside the JDK. In any
 * other, it means outside the C library. */
bool frame_is_own(const struct profile *profile, const struct frame *frame, bool has_java);

/* The JDK's tools, such as javac, are applications. */
bool owner_is_of_jdk(const char *owner);

/* A slash in the prefix also stands for a dot, which some files have in their packages. */
bool owner_starts_with(const char *owner, const char *prefix);

/* Writes the application's last few frames, and the frame of the JDK or of native code that they called. With
 * a method's name, it stops at that method, and is false if the stack does not have it. */
bool call_path_write(const struct profile *profile, uint32_t stack, const char *method_or_null,
                     struct writer *out);

/* Whether a thread that is parked there waits for a lock of java.util.concurrent. */
bool stack_takes_lock(const struct profile *profile, uint32_t stack);
