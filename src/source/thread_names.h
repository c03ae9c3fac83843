/* Gives the records of sampled threads their full Java names. Not signal-safe; the caller serialises. */
#pragma once
#include "jvm/java.h"
#include "source/recorder.h"

/* From now on, a thread leaves its last name behind when it ends. */
bool thread_names_watch(const struct java *java, struct recorder *recorder, struct error *error);

/* False if the recorder may still be in use. */
bool thread_names_unwatch(void);

/* Takes the present names of the live threads. Needs the peek guard. */
void thread_names_refresh(const struct java *java, struct store *store);
