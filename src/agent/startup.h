/* Waits until a starting JVM is ready: for a command from -agentpath, or for a run that was there first. */
#pragma once
#include "agent/request.h"

#include <jni.h>

/* Call from Agent_OnLoad. Takes ownership of the request, unless it fails. */
bool startup_execute_later(JavaVM *machine, struct request *request, struct error *error);

/* Call from Agent_OnLoad in place of that, if a preloaded run is on. */
void startup_adopt_later(JavaVM *machine);

/* A JVM that does not know of us gives itself away by its handler for faults, and then starts threads. The
 * first is signal-safe. */
void startup_notice_fault_handler(const void *handler);
void startup_notice_new_thread(void);

/* Call when JNI_CreateJavaVM has returned. A JDK that we do not know can be met only then. */
void startup_notice_started(JavaVM *machine);
