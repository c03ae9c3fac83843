#include "cli/gather/attached.h"

#include "base/channel.h"
#include "base/clock.h"
#include "cli/attach/conversation.h"

#include <stdlib.h>

#define PROGRESS_PERIOD (400 * MILLISECOND)

struct attached {
    struct supplier supplier;
    struct conversation talk;
    struct origin origin;
};

static void take_period(struct attached *attached, struct harvest *harvest) {
    struct conversation *talk = &attached->talk;
    if (!talk->profile || !talk->ends_period)
        return;
    harvest_add(harvest, talk->profile, &attached->origin);
    talk->profile = NULL;
    talk->ends_period = false;
}

static bool serve(struct supplier *supplier, struct harvest *harvest, struct error *error) {
    static const char *const endings[] = {[FATE_LIVES] = "Stopped by another command",
                                          [FATE_EXITS] = "Process exited",
                                          [FATE_DIED] = "Process was killed, or crashed",
                                          [FATE_CUT_OFF] = "Connection lost"};
    struct conversation *talk = &((struct attached *)supplier)->talk;
    const bool received = conversation_receive(talk, error);
    if (received)
        take_period((struct attached *)supplier, harvest);
    supplier->samples = talk->samples;
    supplier->ending = talk->profile ? endings[talk->fate] : NULL;
    return received;
}

static void tend(struct supplier *supplier, struct harvest *harvest) {
    (void)harvest;
    struct conversation *talk = &((struct attached *)supplier)->talk;
    if (clock_now() >= talk->asked_at + PROGRESS_PERIOD)
        conversation_ask_for_progress(talk);
}

/* This fails if the target has just exited, and then its profile is already on the way. */
static void stop(struct supplier *supplier) {
    channel_send(supplier->descriptor, MESSAGE_FINISH, NULL, 0);
}

static bool finish(struct supplier *supplier, struct harvest *harvest, struct error *error) {
    struct attached *attached = (struct attached *)supplier;
    struct conversation *talk = &attached->talk;
    while (!talk->profile) {
        if (!conversation_await(talk, error))
            return false;
        take_period(attached, harvest);
    }
    supplier->keeper = talk->fate == FATE_LIVES || talk->fate == FATE_CUT_OFF ? attached->origin.pid : 0;
    harvest_add(harvest, talk->profile, &attached->origin);
    talk->profile = NULL;
    return true;
}

static void release(struct supplier *supplier) {
    conversation_close(&((struct attached *)supplier)->talk);
    free(supplier);
}

struct supplier *attached_start(pid_t pid, const char *library, const struct options *options,
                                struct error *error) {
    struct attached *attached = malloc(sizeof *attached);
    if (!attached)
        fail_memory(error);
    if (!attached || !conversation_open(&attached->talk, pid, library, options, error)) {
        free(attached);
        return NULL;
    }
    attached->origin = origin_of(pid);
    attached->supplier = (struct supplier){.descriptor = attached->talk.link.channel,
                                           .serve = serve,
                                           .finish = finish,
                                           .tend = tend,
                                           .stop = stop,
                                           .release = release};
    return &attached->supplier;
}
