#include "cli/push/push.h"

#include "base/watcher.h"
#include "cli/push/protocol.h"
#include "cli/terminal/display.h"
#include "cli/terminal/interrupt.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum { QUEUE_LENGTH = 8, MAX_TRIES = 8, MAX_NOTES = 100 };
#define FIRST_BACKOFF SECOND
#define MAX_BACKOFF (30 * SECOND)
#define EXIT_TIMEOUT (10 * SECOND)
#define LONG_PERIOD (SECOND * 60 * 55)

struct count {
    uint64_t periods, samples;
};

struct push {
    const struct options *options;
    struct log log;
    struct watcher *sender;
    sem_t wakeup;
    _Atomic bool is_ending, given_up;
    struct strings notes; /* that have been logged */
    uint64_t lost;        /* samples that were never taken */

    pthread_mutex_t lock; /* protects the fields below */
    struct profile *queue[QUEUE_LENGTH];
    unsigned queued;
    struct profile *period;   /* being sent; only the sender changes it */
    uint64_t pending_samples; /* of that period, neither sent nor dropped yet */
    struct count sent, dropped;

    /* The sender's */
    struct http *http;
    struct parts parts;
    struct part part; /* once it has been tried */
    struct http_request request;
    unsigned tries;
    uint64_t backoff_until, retry_after_until; /* from our backoff, and from the server's Retry-After */
    bool is_whole, was_failing;
    unsigned short seed[3];
};

static uint64_t profile_sample_count(const struct profile *profile) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        count += profile->samples.items[i].count;
    return count;
}

static struct profile *take_oldest(struct push *push) {
    struct profile *oldest = push->queue[0];
    memmove(push->queue, push->queue + 1, --push->queued * sizeof(struct profile *));
    return oldest;
}

/* Logs the notes that a summary would show. Most come with every period, and are logged once. */
static void take_notes(struct push *push, const struct profile *period) {
    for (uint32_t i = 0; i < period->events.count; i++)
        push->lost += period->events.items[i].lost;
    if (strings_end(&push->notes) > MAX_NOTES)
        strings_clear(&push->notes);
    for (uint32_t i = 0; i < period->notes.count; i++) {
        const char *note = profile_text(period, period->notes.items[i]);
        const uint32_t next = strings_end(&push->notes);
        char *text = strings_add(&push->notes, note) == next ? printable(note, strlen(note)) : NULL;
        if (text)
            log_line(&push->log, LOG_INFO, "%s", text);
        free(text);
    }
}

void push_add(struct push *push, struct profile *period_or_null) {
    struct profile *period = period_or_null;
    if (period)
        take_notes(push, period);
    if (period && !period->samples.count) {
        profile_free(period);
        return;
    }
    pthread_mutex_lock(&push->lock);
    if (!period || !profile_is_sound(period)) {
        push->dropped.periods++;
        pthread_mutex_unlock(&push->lock);
        log_line(&push->log, LOG_WARN, "Dropped a period: out of memory");
        profile_free(period);
        return;
    }
    struct profile *oldest = push->queued == QUEUE_LENGTH ? take_oldest(push) : NULL;
    const uint64_t samples = oldest ? profile_sample_count(oldest) : 0;
    push->dropped.periods += oldest != NULL;
    push->dropped.samples += samples;
    push->queue[push->queued++] = period;
    pthread_mutex_unlock(&push->lock);
    if (oldest)
        log_line(&push->log, LOG_WARN, "Dropped %" PRIu64 " samples: %d later periods are waiting", samples,
                 QUEUE_LENGTH);
    profile_free(oldest);
    sem_post(&push->wakeup);
}

static bool take_period(struct push *push) {
    pthread_mutex_lock(&push->lock);
    if (push->queued) {
        push->period = take_oldest(push);
        push->pending_samples = profile_sample_count(push->period);
    }
    pthread_mutex_unlock(&push->lock);
    return push->period != NULL;
}

static void end_period(struct push *push) {
    parts_end(&push->parts);
    pthread_mutex_lock(&push->lock);
    (push->is_whole ? &push->sent : &push->dropped)->periods++;
    push->dropped.samples += push->pending_samples;
    profile_free(push->period);
    push->period = NULL;
    pthread_mutex_unlock(&push->lock);
}

static void begin_period(struct push *push) {
    push->is_whole = parts_begin(&push->parts, push->period);
    if (push->is_whole) {
        pthread_mutex_lock(&push->lock);
        push->pending_samples = profile_sample_count(&push->parts.view);
        pthread_mutex_unlock(&push->lock);
    } else {
        log_line(&push->log, LOG_WARN, "Dropped a period: out of memory");
    }
    if (!push->is_whole || !parts_remain(&push->parts))
        end_period(push);
}

static bool ensure_period(struct push *push) {
    while (!push->period && take_period(push))
        begin_period(push);
    return push->period != NULL;
}

static void end_part(struct push *push, bool accepted) {
    const uint64_t samples = profile_sample_count(&push->part.view);
    pthread_mutex_lock(&push->lock);
    (accepted ? &push->sent : &push->dropped)->samples += samples;
    push->pending_samples -= samples;
    pthread_mutex_unlock(&push->lock);
    push->is_whole &= accepted;
    if (accepted) /* so that the next one is within the server's rate */
        push->backoff_until = clock_now() + push->part.size * SECOND / SERVER_BYTES_PER_SECOND;
    protocol_clear(&push->request);
    push->tries = 0;
    if (!parts_remain(&push->parts))
        end_period(push);
}

/* A random delay up to a limit that doubles, so that many clients do not all retry at once. */
static uint64_t backoff(struct push *push) {
    const uint64_t limit = push->is_ending ? FIRST_BACKOFF : FIRST_BACKOFF << (push->tries - 1);
    return (uint64_t)(erand48(push->seed) * (double)(limit < MAX_BACKOFF ? limit : MAX_BACKOFF));
}

static enum verdict try_part(struct push *push, struct error *reason) {
    if (!push->tries)
        push->part = parts_take(&push->parts);
    if (push->given_up ||
        (!push->tries && !protocol_pack(push->options, &push->part, &push->request, reason)))
        return VERDICT_REFUSED;
    struct http_response response;
    http_post(push->http, &push->request, &response);
    const enum verdict verdict = protocol_judge(&push->options->push, &response, reason);
    push->tries++;
    if (verdict == VERDICT_AGAIN) {
        push->retry_after_until =
            clock_now() + (response.retry_after < INT32_MAX ? response.retry_after : INT32_MAX) * SECOND;
        push->backoff_until = response.retry_after ? 0 : clock_now() + backoff(push);
        if (!push->was_failing && !push->given_up)
            log_line(&push->log, LOG_WARN, "Cannot push yet: %s", reason->text);
    }
    push->was_failing = verdict == VERDICT_AGAIN;
    return verdict == VERDICT_AGAIN && push->tries == MAX_TRIES ? VERDICT_REFUSED : verdict;
}

/* After we have given up, the remaining parts still pass through here, to be counted as dropped. */
static uint64_t send_what_is_due(struct watcher *watcher, void *context, bool readable) {
    (void)watcher, (void)readable;
    struct push *push = context;
    while (ensure_period(push)) {
        if (push->given_up && !push->tries) {
            push->is_whole = false;
            end_period(push);
            continue;
        }
        const uint64_t now = clock_now();
        if (push->is_ending && push->backoff_until > now + FIRST_BACKOFF)
            push->backoff_until = now;
        const uint64_t due =
            push->retry_after_until > push->backoff_until ? push->retry_after_until : push->backoff_until;
        if (due > now && !push->given_up)
            return due;
        struct error reason = {0};
        const enum verdict verdict = try_part(push, &reason);
        if (verdict == VERDICT_ACCEPTED && *reason.text)
            log_line(&push->log, LOG_WARN, "Pushed, but %s", reason.text);
        else if (verdict == VERDICT_REFUSED && *reason.text)
            log_line(&push->log, LOG_WARN, "Dropped %" PRIu64 " samples: %s",
                     profile_sample_count(&push->part.view), reason.text);
        if (verdict != VERDICT_AGAIN)
            end_part(push, verdict == VERDICT_ACCEPTED);
    }
    return clock_now() + 3600 * SECOND;
}

static void release(struct push *push) {
    http_free(push->http);
    strings_clear(&push->notes);
    free(push);
}

struct push *push_start(const struct options *options, struct error *error) {
    struct push *push = malloc(sizeof *push);
    if (!push) {
        fail_memory(error);
        return NULL;
    }
    *push = (struct push){
        .options = options, .log = *LOG_TO_STDERR(options->log_level), .lock = PTHREAD_MUTEX_INITIALIZER};
    push->parts = (struct parts){.options = options, .log = &push->log};
    if (when_span(options->push.period) > LONG_PERIOD)
        log_line(&push->log, LOG_WARN,
                 "By default, Pyroscope refuses a period that began more than an hour ago");
    memcpy(push->seed, &(uint64_t){clock_now()}, sizeof push->seed);
    sem_init(&push->wakeup, 0, 0);
    const struct watcher_job job = {
        .step = send_what_is_due, .context = push, .channel = -1, .wakeup = &push->wakeup};
    if ((push->http = http_new(&push->given_up, error)) != NULL &&
        (push->sender = watcher_start(job, error)) != NULL)
        return push;
    release(push);
    return NULL;
}

void push_cancel(struct push *push_or_null) {
    if (push_or_null && watcher_end(push_or_null->sender))
        release(push_or_null);
}

static bool is_busy(struct push *push) {
    pthread_mutex_lock(&push->lock);
    const bool busy = push->period || push->queued;
    pthread_mutex_unlock(&push->lock);
    return busy;
}

static void wait_for_sender(struct push *push, uint64_t timeout) {
    sem_post(&push->wakeup);
    for (const uint64_t limit = clock_now() + timeout;
         is_busy(push) && clock_now() < limit &&
         wait_for(-1, -1, clock_now() + 10 * MILLISECOND) == WOKEN_BY_TIME;) {
    }
}

static struct count count_unsent(const struct push *push) {
    struct count count = {push->dropped.periods + push->queued + (push->period != NULL),
                          push->dropped.samples + (push->period ? push->pending_samples : 0)};
    for (unsigned i = 0; i < push->queued; i++)
        count.samples += profile_sample_count(push->queue[i]);
    return count;
}

bool push_finish(struct push *push, struct error *error) {
    push->is_ending = true;
    wait_for_sender(push, EXIT_TIMEOUT);
    push->given_up = true;
    wait_for_sender(push, 2 * SECOND);
    /* The sender can be stuck, for example in a DNS lookup. */
    const bool ended = !is_busy(push) && watcher_end(push->sender);
    pthread_mutex_lock(&push->lock);
    const struct count sent = push->sent, dropped = count_unsent(push);
    pthread_mutex_unlock(&push->lock);
    log_line(&push->log, LOG_INFO,
             "Pushed %" PRIu64 " samples in %" PRIu64 " periods; %" PRIu64 " were lost in sampling",
             sent.samples, sent.periods, push->lost);
    if (ended)
        release(push);
    return !dropped.periods || fail(error, "Dropped %" PRIu64 " samples in %" PRIu64 " periods",
                                    dropped.samples, dropped.periods);
}
