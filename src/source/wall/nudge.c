#include "source/wall/nudge.h"

#include "base/clock.h"
#include "source/thread_timer.h"

void nudge_arm(struct nudge *nudge, int32_t tid, int signal, uint64_t token, struct span span) {
    nudge->owed_value += span.value;
    nudge->owed_count += span.count;
    if (!nudge->token && thread_timer_create(tid, signal, token, &nudge->timer))
        nudge->token = token;
    if (nudge->token)
        thread_timer_arm(nudge->timer, 1, 0);
}

static struct span take_debt(struct nudge *nudge) {
    const uint64_t count = atomic_exchange(&nudge->owed_count, 0);
    return (struct span){count, atomic_exchange(&nudge->owed_value, 0)};
}

void nudge_take(struct nudge *nudge, struct recorder *recorder, const ucontext_t *context) {
    struct capture capture;
    if (!nudge->owed_count || !context || !capture_interrupted(&capture, recorder, EVENT_WALL, context, 0))
        return;
    const struct span debt = take_debt(nudge);
    capture.key.state = STATE_RUNNING;
    capture.began = clock_now() - debt.value;
    nudge->last_sample = capture_count(&capture, NULL, 0, debt.count, debt.value);
    capture_end(&capture);
}

void nudge_write_off(struct nudge *nudge, struct recorder *recorder, receipt otherwise) {
    const struct span debt = take_debt(nudge);
    const struct timed_amount amount = {clock_now() - debt.value, debt.count, debt.value};
    if ((debt.count || debt.value) && !recorder_repeat(recorder, nudge->last_sample, amount) &&
        !recorder_repeat(recorder, otherwise, amount))
        recorder_lose(recorder, EVENT_WALL, debt.count);
}

void nudge_close(struct nudge *nudge) {
    if (atomic_exchange(&nudge->token, 0))
        thread_timer_delete(nudge->timer);
}
