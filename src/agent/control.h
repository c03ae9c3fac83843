/* Carries out commands, one at a time. Any thread may call. */
#pragma once
#include "agent/run.h"

extern struct agent the_agent;

/* Takes ownership of the request, and answers it. Call on a thread of a JVM that has started, or with no
 * machine if none is at hand. */
bool control_execute(JavaVM *machine_or_null, struct request *request);

/* The same on the JVM's first thread, before JNI works. */
bool control_execute_while_booting(JavaVM *machine, struct request *request);

/* Since the last start. */
uint64_t control_count_samples(void);

/* For a run that began before its JVM: from now on it walks Java frames. Call on a thread of that JVM, with
 * its library before JNI works, and with its machine afterwards. */
void control_adopt_jvm(void *library, JavaVM *machine_or_null);

/* For the summary of a run that may never meet that JVM. */
void control_note_unchecked_jvm(unsigned release);
