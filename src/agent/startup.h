/* Carries out a command from -agentpath once the JVM is ready for it. */
#pragma once
#include "agent/request.h"

#include <jni.h>

/* Call from Agent_OnLoad. Takes ownership of the request, unless it fails. */
bool startup_execute_later(JavaVM *machine, struct request *request, struct error *error);
