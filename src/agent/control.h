/* Carries out commands, one at a time. Any thread may call. */
#pragma once
#include "agent/run.h"

extern struct agent the_agent;

/* Takes ownership of the request, and answers it. Call on a thread of a JVM that has started, or with no
 * machine if none is at hand. */
bool control_execute(JavaVM *machine_or_null, struct request *request);

/* Like control_execute, on the JVM's first thread, before JNI works. */
bool control_execute_while_booting(JavaVM *machine, struct request *request);

/* Returns the number of samples since the last start. */
uint64_t control_count_samples(void);

/* Makes a run that began before its JVM walk Java frames from now on. Call it on a thread of that JVM. Pass
 * the library before JNI works, and the machine afterwards. */
void control_adopt_jvm(void *library, JavaVM *machine_or_null);

/* Adds a note to the summary, for a run that may never adopt that JVM. */
void control_note_unchecked_jvm(unsigned release);

/* What the present run, if there is one, needs of a JVM. */
struct jvm_needs {
    bool jvmti, rewriting;
};
struct jvm_needs control_jvm_needs(void);
