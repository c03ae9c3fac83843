/* Decides whether a process can be attached to without harm, and says why not. */
#pragma once
#include "cli/target/process.h"

/* Fills `process`. One that has only just been launched is given a moment to become a JVM. */
bool readiness_await_jvm(struct process *process, pid_t pid, struct error *error);

/* Whether, after that moment, it is no JVM and is not becoming one. False too if that cannot be told. */
bool readiness_is_native(pid_t pid);

/* The same without waiting. For a JVM, and for what cannot be told, an attach has the answer. */
enum readiness { READINESS_NATIVE, READINESS_TOO_EARLY, READINESS_ATTACH };
enum readiness readiness_now(pid_t pid);

/* Whether SIGQUIT would make this JVM open its attach socket, and do nothing else. */
bool readiness_allows_sigquit(const struct process *process, struct error *error);
