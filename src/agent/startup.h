/* Waits until a starting JVM is ready: for a command from -agentpath, or for a run that was there first. */
#pragma once
#include "agent/request.h"

#include <jni.h>

/* Call from Agent_OnLoad. Takes ownership of the request, unless it fails. */
bool startup_execute_later(JavaVM *machine, struct request *request, struct error *error);

/* Call from Agent_OnLoad instead of startup_execute_later, if a preloaded run is active. */
void startup_adopt_later(JavaVM *machine);

/* A JVM that has not loaded us as its agent is detected when it installs its fault handler, and is ready once
 * it starts threads. startup_notice_fault_handler is signal-safe. */
void startup_notice_fault_handler(const void *handler);
void startup_notice_new_thread(void);

/* Call when JNI_CreateJavaVM has returned. An unknown JDK can be adopted only then. */
void startup_notice_started(JavaVM *machine);
