/* The life cycle of a run. One command is carried out at a time; any thread may call. */
#pragma once
#include "agent/request.h"

#include <jni.h>

/* Takes ownership of the request, and answers it. Call on a thread of a JVM that has started. */
bool control_execute(JavaVM *machine, struct request *request);

/* The same on the JVM's first thread, before JNI works. */
bool control_execute_while_booting(JavaVM *machine, struct request *request);

/* The process is ending: a run is stopped and its profile delivered, and no other will start. */
void control_shut_down(bool jvm_usable);
