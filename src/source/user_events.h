/* Events that the application writes into JFR output. Any thread may call; nothing here is signal-safe. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

#include <pthread.h>

/* What a recording holds. Zero-initialised is empty. */
struct user_log {
    pthread_mutex_t lock;
    struct bytes records; /* each a struct user_record, then its data */
    /* These count bytes from the first record ever. The oldest make room once they have been read. */
    uint64_t first, read;
    uint64_t dropped; /* records that found no room */
};

struct user_record {
    uint64_t time; /* nanoseconds since the epoch */
    const char *name;
    uint32_t thread; /* a struct thread_record, or 0 */
    uint32_t size;
};

struct recorder;

/* Events go to this recorder from now on, or with NULL to none. False if the last one may still be in use. */
bool user_events_send_to(struct recorder *recorder_or_null);

/* -1 if there is no room. */
int user_events_register(const char *name);

bool user_events_emit(int key, const uint8_t *data, size_t size, struct error *error);
