/* Decides whether a process can be attached to without harm, and says why not. */
#pragma once
#include "cli/target/process.h"

/* Fills `process`. A process that has only just started gets a moment to become a JVM. */
bool readiness_await_jvm(struct process *process, pid_t pid, struct error *error);

/* Whether, after such a wait, the process is not a JVM and is not becoming one. Also false if that is
 * unknown. */
bool readiness_is_native(pid_t pid);

/* Classifies the process without waiting. A JVM gives READINESS_ATTACH, and so does an unclear case, which
 * the attach then decides. */
enum readiness { READINESS_NATIVE, READINESS_TOO_EARLY, READINESS_ATTACH };
enum readiness readiness_now(pid_t pid);

/* Whether SIGQUIT would make this JVM open its attach socket, and do nothing else. */
bool readiness_allows_sigquit(const struct process *process, struct error *error);
