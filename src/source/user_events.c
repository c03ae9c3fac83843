#include "source/user_events.h"

#include "base/clock.h"
#include "source/recorder.h"
#include "source/thread_names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAMES = 4096, MAX_LOG_BYTES = 16 << 20 };

static const char *_Atomic names[MAX_NAMES];
static struct gate gate;

bool user_events_send_to(struct recorder *recorder_or_null) {
    if (recorder_or_null)
        gate_open(&gate, recorder_or_null);
    return recorder_or_null || gate.process != getpid() || gate_replace(&gate, NULL);
}

int user_events_register(const char *name) {
    char *copy = strdup(name);
    int key = 0;
    for (; copy && key < MAX_NAMES; key++) {
        const char *taken = NULL;
        if (atomic_compare_exchange_strong(&names[key], &taken, copy))
            return key;
        if (strcmp(taken, name) == 0)
            break;
    }
    const bool found = copy && key < MAX_NAMES;
    free(copy);
    return found ? key : -1;
}

static void forget_what_was_read(struct user_log *log) {
    const size_t size = log->read - log->first;
    if (size)
        memmove(log->records.data, log->records.data + size, log->records.size -= size);
    log->first = log->read;
}

static void append(struct recorder *recorder, const char *name, const uint8_t *data, size_t size) {
    struct recording *recording = gate_enter(&recorder->recording);
    if (!recording)
        return;
    char thread_name[THREAD_NAME_BYTES];
    const struct identity thread =
        identify_thread(recorder->vm, hotspot_current_thread(recorder->vm), gettid(), thread_name);
    const struct user_record record = {clock_read(CLOCK_REALTIME), name,
                                       thread_names_note(recording->store, &thread), (uint32_t)size};
    struct user_log *log = recording->user_log;
    pthread_mutex_lock(&log->lock);
    if (log->records.size >= MAX_LOG_BYTES)
        forget_what_was_read(log);
    const size_t before = log->records.size;
    if (before < MAX_LOG_BYTES) {
        bytes_add(&log->records, &record, sizeof record);
        bytes_add(&log->records, data, size);
    }
    if (log->records.size != before + sizeof record + size) {
        log->records.size = before;
        log->dropped++;
    }
    pthread_mutex_unlock(&log->lock);
    gate_leave(&recorder->recording);
}

bool user_events_emit(int key, const uint8_t *data, size_t size, struct error *error) {
    const char *name = key >= 0 && key < MAX_NAMES ? names[key] : NULL;
    if (!name)
        return fail(error, "No JFR event is registered with that key");
    /* In a forked child, the recorder is the parent's until a run begins. */
    struct recorder *recorder = gate.state && gate.process == getpid() ? gate_enter(&gate) : NULL;
    if (recorder) {
        append(recorder, name, data, size);
        gate_leave(&gate);
    }
    return true;
}
