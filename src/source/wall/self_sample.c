#include "source/wall/self_sample.h"

#include "base/clock.h"
#include "source/thread_timer.h"

/* A thread that runs this long without answering is in a long call, or blocks the signal. */
#define LONGEST_ALARM (2 * MILLISECOND)

bool self_sample_add_alarm(struct self_sample *self_sample, struct self_sample_plan *plan, int32_t tid,
                           uint64_t token) {
    self_sample->has_alarm = plan->alarms_left && cpu_alarm_open(&self_sample->alarm, tid, token);
    plan->alarms_left -= self_sample->has_alarm;
    return self_sample->has_alarm;
}

void self_sample_close_alarm(struct self_sample *self_sample, struct self_sample_plan *plan) {
    plan->alarms_left += self_sample->has_alarm;
    self_sample->has_alarm = self_sample->wants_alarm = self_sample->alarm_is_on = false;
    cpu_alarm_close(&self_sample->alarm);
}

static bool arm_alarm(struct self_sample *self_sample, struct self_sample_plan *plan, uint64_t cpu_time) {
    const bool is_new = !atomic_exchange(&self_sample->wants_alarm, true);
    self_sample->alarmed_at = is_new ? cpu_time : self_sample->alarmed_at;
    const bool on = cpu_time - self_sample->alarmed_at < LONGEST_ALARM;
    if (!is_new && on == self_sample->alarm_is_on)
        return on;
    self_sample->alarm_is_on = on;
    if (!cpu_alarm_switch(&self_sample->alarm, on))
        self_sample_close_alarm(self_sample, plan);
    return self_sample->alarm_is_on;
}

void self_sample_arm(struct self_sample *self_sample, struct self_sample_plan *plan, int32_t tid,
                     uint64_t cpu_time, uint64_t token) {
    if (self_sample->has_alarm && arm_alarm(self_sample, plan, cpu_time))
        return;
    if (!self_sample->token &&
        thread_timer_create(tid, thread_cpu_clock(tid), plan->timer_signal, token, &self_sample->timer))
        self_sample->token = token;
    if (self_sample->token)
        thread_timer_arm(self_sample->timer, plan->timer_delay, 0);
}

static void assign_stack(struct self_sample *self_sample, const struct self_sample_plan *plan,
                         struct interruption interruption, uint64_t places) {
    struct capture capture;
    if (!pending_samples_is_due(&self_sample->pending) || !interruption.context ||
        !capture_interrupted(&capture, plan->recorder, EVENT_WALL, interruption, 0))
        return;
    const uint64_t count = pending_samples_take(&self_sample->pending, places);
    capture.key.state = STATE_RUNNING;
    capture.began = ticker_first_of(plan->period, count);
    capture_count(&capture, NULL, 0, count, count * plan->period);
    capture_end(&capture);
}

void self_sample_take_timer(struct self_sample *self_sample, const struct self_sample_plan *plan,
                            struct interruption interruption) {
    const uint64_t before = self_sample->pending.packed;
    assign_stack(self_sample, plan, interruption, plan->timer_limits.per_stack);
    if (!pending_samples_is_due(&self_sample->pending))
        self_sample->wants_alarm = false;
    else if (self_sample->pending.packed != before)
        thread_timer_arm(self_sample->timer, plan->timer_delay, 0);
}

void self_sample_take_alarm(struct self_sample *self_sample, const struct self_sample_plan *plan,
                            struct interruption interruption) {
    if (!self_sample->has_alarm || !cpu_alarm_take(&self_sample->alarm))
        return;
    if (!plan->wakeup)
        cpu_alarm_switch(&self_sample->alarm, false);
    self_sample->wants_alarm = false;
    assign_stack(self_sample, plan, interruption, UINT64_MAX);
    if (plan->wakeup)
        sem_post(plan->wakeup);
}

void self_sample_silence(struct self_sample *self_sample) {
    if (self_sample->alarm_is_on && !self_sample->wants_alarm)
        self_sample->alarm_is_on = !cpu_alarm_switch(&self_sample->alarm, false);
}

void self_sample_close(struct self_sample *self_sample, struct self_sample_plan *plan) {
    if (atomic_exchange(&self_sample->token, 0))
        thread_timer_delete(self_sample->timer);
    self_sample_close_alarm(self_sample, plan);
}
