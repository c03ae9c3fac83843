/* A command from code in this process, through the C or the Java interface. */
#pragma once
#include "agent/request.h"

#include <jni.h>

/* Fills a zeroed reply, whose bytes are for the caller to free. With no machine, it uses any JVM that runs
 * here. */
void call_execute(JavaVM *machine_or_null, const char *command, struct reply *reply);
