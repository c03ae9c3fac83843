#include "agent/first_copy.h"

#include "agent/control.h"
#include "agent/java_spans.h"
#include "agent/lifetime.h"
#include "agent/preload.h"
#include "agent/request.h"
#include "agent/request_parse.h"
#include "agent/startup.h"
#include "base/channel.h"
#include "base/text.h"
#include "base/unique_symbol.h"
#include "source/thread_filter.h"
#include "source/user_events.h"

#include <jni.h>
#include <stdlib.h>

/* Commands from code in this process, through the C or the Java interface */

struct task {
    struct java java;
    struct request *request;
};

static void *execute_attached(void *context) {
    struct task *task = context;
    const struct jni_scope scope = java_enter(&task->java);
    control_execute(scope.jni ? task->java.machine : NULL, task->request);
    java_leave(&task->java, scope);
    return NULL;
}

/* Only the JVM's threads can start a run in it. Attaching the caller would change its name and its stack. */
static void execute_with_any_jvm(struct request *request) {
    struct task task = {.request = request};
    const enum action action = request->options.action;
    void *jni;
    pthread_t thread;
    if (!(action_starts(action) || action == ACTION_CHECK) || !java_locate_running(&task.java) ||
        (*task.java.machine)->GetEnv(task.java.machine, &jni, JNI_VERSION_1_6) == JNI_OK)
        control_execute(task.java.machine, request);
    else if (pthread_create(&thread, NULL, execute_attached, &task) == 0)
        pthread_join(thread, NULL);
    else
        execute_attached(&task);
}

/* A stop that cannot write its file leaves the run on. */
static bool may_write_file(struct request *request, struct reply *reply) {
    if (reply->refuses_file && request->options.file)
        fail_with(&reply->error, ERROR_BAD_OPTIONS, "A command that returns bytes cannot name a file");
    else if (request->options.report.format == FORMAT_JFR || request_check_file(request, &reply->error))
        return true;
    else
        reply->error.code = ERROR_BAD_FILE;
    request_free(request);
    return false;
}

/* Fills a zeroed reply, and returns its output for the caller to free, or NULL on failure. Without a machine,
 * it uses any JVM in this process. */
static char *call_execute(JavaVM *machine_or_null, const char *command, struct reply *reply) {
    fail_memory(&reply->error);
    int cancellation;
    /* Cancellation would leave our lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    struct request *request = request_from_call(command, reply);
    if (request && may_write_file(request, reply)) {
        if (machine_or_null)
            control_execute(machine_or_null, request);
        else
            execute_with_any_jvm(request);
    }
    pthread_setcancelstate(cancellation, NULL);
    char *bytes = writer_take_text(&reply->output);
    if (!reply->error.code && (bytes || fail_memory(&reply->error)))
        return bytes;
    free(bytes);
    return NULL;
}

/* The table of entry points */

DEFINE_UNIQUE_POINTER(sonde_first_copy_1);

static jint on_load(JavaVM *vm, char *options) {
    if (preload_has_begun()) {
        startup_adopt_later(vm);
        return JNI_OK;
    }
    struct request *request = request_from_text(options);
    struct error error;
    if (request && startup_execute_later(vm, request, &error))
        return JNI_OK;
    if (request)
        request_refuse(request, &error);
    request_free(request);
    return AGENT_RESULT_BAD_OPTIONS;
}

static jint on_attach(JavaVM *vm, char *options) {
    const bool from_cli = options && starts_with(options, CHANNEL_OPTION);
    struct request *request =
        from_cli ? request_from_cli(options + strlen(CHANNEL_OPTION)) : request_from_text(options);
    if (!request)
        return AGENT_RESULT_BAD_OPTIONS;
    return control_execute(vm, request) ? JNI_OK : AGENT_RESULT_FAILED;
}

static void on_unload(void) {
    lifetime_shut_down(&the_agent, true);
}

/* Before the first run we cannot read a thread's id. That does no harm, because a start clears the chosen
 * threads anyway. */
static void choose_thread(JNIEnv *jni, jobject thread_or_null, bool wanted) {
    if (!hotspot_is_present(&the_agent.java.vm))
        return;
    peek_guard_acquire();
    filter_choose(thread_or_null ? java_thread_tid(&the_agent.java, jni, thread_or_null) : gettid(), wanted);
    peek_guard_release();
}

const struct entry_points *first_copy(void) {
    static const struct entry_points own = {CHANNEL_PROTOCOL, on_load,
                                            on_attach,        on_unload,
                                            call_execute,     control_count_samples,
                                            choose_thread,    user_events_register,
                                            user_events_emit, &own_span_functions,
                                            java_spans_bind,  java_spans_bind_recording};
    const struct entry_points *first = sonde_first_copy_1;
    if (!first && atomic_compare_exchange_strong(&sonde_first_copy_1, &first, &own))
        return &own;
    return strcmp(first->protocol, own.protocol) == 0 ? first : &own;
}

/* musl's loader identifies a library by its file, not its name. The CLI is about to delete the copy that it
 * brought in, so keep the file open: later commands load the agent through that descriptor. */
#ifndef __GLIBC__
#include <dlfcn.h>
#include <fcntl.h>

__attribute__((constructor)) static void keep_own_file(void) {
    Dl_info own;
    if (dladdr((void *)keep_own_file, &own) &&
        (starts_with(file_name_of(own.dli_fname), "libsonde-") || starts_with(own.dli_fname, "/proc/")))
        open(own.dli_fname, O_RDONLY | O_CLOEXEC);
}
#endif
