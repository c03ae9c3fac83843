#include "base/channel.h"
#include "base/clock.h"
#include "cli/attach/agent_client.h"
#include "cli/collect/collector.h"

#include <stdlib.h>

#define PROGRESS_PERIOD (400 * MILLISECOND)

struct attached {
    struct collector collector;
    struct agent_client client;
    struct origin origin;
};

static void take_period(struct attached *attached, struct merged_profile *merged) {
    struct agent_client *client = &attached->client;
    if (!client->profile || !client->ends_period)
        return;
    merged_profile_add(merged, client->profile, &attached->origin);
    client->profile = NULL;
    client->ends_period = attached->collector.owes_period = false;
}

static bool serve(struct collector *collector, struct merged_profile *merged, struct error *error) {
    static const char *const endings[] = {[TARGET_STATE_LIVES] = "Stopped by another command",
                                          [TARGET_STATE_EXITS] = "Process exited",
                                          [TARGET_STATE_DIED] = "Process was killed, or crashed",
                                          [TARGET_STATE_CUT_OFF] = "Connection lost"};
    struct agent_client *client = &((struct attached *)collector)->client;
    const bool received = agent_client_receive(client, error);
    if (received)
        take_period((struct attached *)collector, merged);
    collector->samples = client->samples;
    collector->ending = client->profile ? endings[client->target_state] : NULL;
    return received;
}

static void maintain(struct collector *collector, struct merged_profile *merged) {
    (void)merged;
    struct agent_client *client = &((struct attached *)collector)->client;
    if (clock_now() >= client->asked_at + PROGRESS_PERIOD)
        agent_client_ask_for_progress(client);
}

/* A JVM that is frozen is asked only once, so that the requests cannot fill the socket. */
static void end_period(struct collector *collector, struct merged_profile *merged) {
    (void)merged;
    if (!collector->owes_period)
        collector->owes_period = channel_send(collector->descriptor, MESSAGE_END_PERIOD, NULL, 0);
}

/* This fails if the target has just exited, and then its profile is already on the way. */
static void stop(struct collector *collector) {
    channel_send(collector->descriptor, MESSAGE_FINISH, NULL, 0);
}

static bool finish(struct collector *collector, struct merged_profile *merged, struct error *error) {
    struct attached *attached = (struct attached *)collector;
    struct agent_client *client = &attached->client;
    while (!client->profile) {
        if (!agent_client_await(client, error))
            return false;
        take_period(attached, merged);
    }
    collector->data_holder =
        client->target_state == TARGET_STATE_LIVES || client->target_state == TARGET_STATE_CUT_OFF
            ? attached->origin.pid
            : 0;
    merged_profile_add(merged, client->profile, &attached->origin);
    client->profile = NULL;
    return true;
}

static void release(struct collector *collector) {
    agent_client_close(&((struct attached *)collector)->client);
    free(collector);
}

struct collector *attached_start(pid_t pid, const char *library, const struct options *options,
                                 struct error *error) {
    struct attached *attached = malloc(sizeof *attached);
    if (!attached)
        fail_memory(error);
    if (!attached || !agent_client_open(&attached->client, pid, library, options, error)) {
        free(attached);
        return NULL;
    }
    attached->origin = origin_of(pid);
    attached->collector = (struct collector){.descriptor = attached->client.connection.channel,
                                             .serve = serve,
                                             .finish = finish,
                                             .maintain = maintain,
                                             .end_period = end_period,
                                             .stop = stop,
                                             .release = release};
    return &attached->collector;
}
