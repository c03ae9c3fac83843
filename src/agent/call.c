#include "agent/call.h"

#include "agent/arrival.h"
#include "agent/control.h"
#include "agent/request_files.h"
#include "base/memory_stream.h"

struct errand {
    struct java java;
    struct request *request;
};

static void *execute_attached(void *context) {
    struct errand *errand = context;
    const struct java_visit visit = java_enter(&errand->java);
    control_execute(visit.jni ? errand->java.machine : NULL, errand->request);
    java_leave(&errand->java, visit);
    return NULL;
}

/* Only the JVM's threads can start a run in it. Attaching the caller would change its name and its stack. */
static void execute_with_any_jvm(struct request *request) {
    struct errand errand = {.request = request};
    const enum action action = request->options.action;
    void *jni;
    pthread_t thread;
    if (!(action_starts(action) || action == ACTION_CHECK) || !java_locate_running(&errand.java) ||
        (*errand.java.machine)->GetEnv(errand.java.machine, &jni, JNI_VERSION_1_6) == JNI_OK)
        control_execute(errand.java.machine, request);
    else if (pthread_create(&thread, NULL, execute_attached, &errand) == 0)
        pthread_join(thread, NULL);
    else
        execute_attached(&errand);
}

/* A stop that cannot write its file leaves the run on. */
static bool may_write_file(struct request *request, struct reply *reply) {
    const bool refused = reply->refuses_file && request->options.file;
    if (refused)
        fail(&reply->error, "A command that returns bytes cannot name a file");
    else if (request->options.report.format == FORMAT_JFR || request_check_file(request, &reply->error))
        return true;
    reply->outcome = refused ? OUTCOME_BAD_OPTIONS : OUTCOME_BAD_FILE;
    request_free(request);
    return false;
}

void call_execute(JavaVM *machine_or_null, const char *command, struct reply *reply) {
    reply->outcome = OUTCOME_FAILED;
    fail_memory(&reply->error);
    struct bytes written = {0};
    if (!(reply->out = memory_stream_open(&written)))
        return;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation); /* it would leave our lock held */
    struct request *request = request_from_call(command, reply);
    if (request && may_write_file(request, reply)) {
        if (machine_or_null)
            control_execute(machine_or_null, request);
        else
            execute_with_any_jvm(request);
    }
    reply->bytes = memory_stream_close(reply->out, &written);
    reply->size = written.size;
    if (!reply->bytes && reply->outcome == OUTCOME_DONE)
        reply->outcome = OUTCOME_FAILED;
    pthread_setcancelstate(cancellation, NULL);
}
