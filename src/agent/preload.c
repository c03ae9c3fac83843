#include "agent/preload.h"

#include "agent/control.h"
#include "agent/fatal_signals.h"
#include "agent/next_program.h"
#include "agent/perf_map_flags.h"
#include "agent/program.h"
#include "agent/request_parse.h"
#include "agent/startup.h"
#include "base/text.h"
#include "native/imports.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

/* "PID COMMAND" of the process that was first given the command, and owns its file. */
#define OWNER_VARIABLE "SONDE_OWNER"
/* The first process's working folder. Relative names are resolved from it, also after a chdir and in child
 * processes. */
#define FOLDER_VARIABLE "SONDE_FOLDER"

static bool has_begun;
static const char *own_library; /* an absolute path */

static const char *own_path(void) {
    Dl_info own;
    return dladdr(own_code_begin, &own) ? own.dli_fname : "";
}

bool preload_is_ours(void) {
    const char *preloaded = secure_getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, file_name_of(own_path()));
}

bool preload_has_begun(void) {
    return has_begun;
}

/* Allocations and locks need a JVM that has loaded us as its agent, and an unknown JDK must be checked once
 * it has started. The java command looks up JNI_CreateJavaVM by name, so we give it a wrapper that does both.
 * JAVA_TOOL_OPTIONS would make the JVM print a line. */

typedef jint jvm_creator(JavaVM **machine, void **jni, void *arguments);
static jvm_creator *create_plain_jvm;
static bool needs_agent;

static jint create_jvm(JavaVM **machine, void **jni, void *arguments) {
    JavaVMInitArgs longer = *(JavaVMInitArgs *)arguments;
    const size_t count = (size_t)longer.nOptions;
    JavaVMOption *options = needs_agent ? calloc(count + 1, sizeof *options) : NULL;
    if (options && asprintf(&options[count].optionString, "-agentpath:%s", own_library) >= 0) {
        longer.options = memcpy(options, longer.options, count * sizeof *options);
        longer.nOptions++;
    }
    const jint result = create_plain_jvm(machine, jni, &longer);
    free(options);
    if (result == JNI_OK && !needs_agent)
        startup_notice_started(*machine);
    return result;
}

static void *look_up_for_launcher(void *library, const char *name) {
    void *found = dlsym(library, name);
    if (!found || !has_begun || strcmp(name, "JNI_CreateJavaVM") != 0)
        return found;
    create_plain_jvm = (jvm_creator *)found;
    return (void *)create_jvm;
}

static void wrap_java_command(void) {
    const uintptr_t launcher = (uintptr_t)program_symbol("JLI_Launch");
    peek_guard_acquire();
    if (launcher)
        imports_redirect_within(launcher, "dlsym", (uintptr_t)dlsym, (uintptr_t)look_up_for_launcher);
    peek_guard_release();
}

static bool is_descendant(const char *command) {
    const char *owner = getenv(OWNER_VARIABLE), *owners_command = owner ? strchr(owner, ' ') : NULL;
    if (owners_command && strcmp(owners_command + 1, command) == 0)
        return strtol(owner, NULL, 10) != getpid();
    char *value;
    if (asprintf(&value, "%d %s", getpid(), command) >= 0) {
        setenv(OWNER_VARIABLE, value, true);
        free(value);
    }
    char *folder = getcwd(NULL, 0);
    setenv(FOLDER_VARIABLE, folder ? folder : ".", true);
    free(folder);
    return false;
}

static struct request *request_in_environment(void) {
    const char *command = getenv("SONDE_COMMAND"), *launch = getenv(LAUNCH_VARIABLE);
    if (!command)
        command = getenv("ASPROF_COMMAND");
    if (!command)
        return launch ? request_from_launcher(launch) : NULL;
    const bool in_descendant = is_descendant(command);
    return request_from_preload(command, in_descendant, getenv(FOLDER_VARIABLE));
}

/* A launching CLI samples a program from outside if we could hurt it, would not see how it ends, or could
 * not walk its stacks. */
static bool runs_inside(struct request *request, bool is_go) {
    const char *obstacle = program_obstacle();
    if (request->origin == FROM_LAUNCHER) {
        struct outside_request outside = {0};
        snprintf(outside.reason, sizeof outside.reason, "%s", obstacle ? obstacle : "");
        return !((obstacle || is_go || program_bypasses_libc() ||
                  perf_map_is_wanted(&request->options.sampling)) &&
                 launcher_request_outside(&request->launcher, &outside)) &&
               !obstacle;
    }
    if (obstacle)
        log_line(&request->log, LOG_ERROR,
                 "sonde cannot run inside this program, %s. Launch it with: sonde -- COMMAND", obstacle);
    return !obstacle;
}

void preload_begin(void) {
    own_library = next_program_prepare(own_path());
    struct request *request = request_in_environment();
    if (!request)
        return;
    next_program_set_launcher(&request->launcher);
    needs_agent = sampling_needs_jvm(&request->options.sampling);
    const bool starts = action_starts(request->options.action), is_go = program_is_go_with_cgo();
    if (starts && !runs_inside(request, is_go)) {
        request_free(request);
        return;
    }
    if (starts)
        wrap_java_command(); /* before the engines, which may redirect the same import */
    if (!(has_begun = control_execute(NULL, request) && starts))
        return;
    fatal_signals_watch_all(true);
    if (is_go)
        program_redirect_go_exit();
}
