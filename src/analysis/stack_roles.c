#include "analysis/stack_roles.h"

#include "base/text.h"
#include "profile/call_path.h"

#include <stdlib.h>

/* `owner` is how a Java class begins, or NULL for a native function. A name may have a * first or last. */
static const struct role_pattern {
    uint16_t role;
    const char *owner, *name;
} role_patterns[] = {
    {ROLE_JVM, NULL, "thread_native_entry"},
    {ROLE_JVM, NULL, "java_start"},
    {ROLE_JVM, NULL, "JavaMain"},
    {ROLE_JVM, NULL, "JLI_Launch"},
    {ROLE_COMPILER, NULL, "CompileBroker::compiler_thread_loop"},
    {ROLE_COLLECTOR, NULL, "ConcurrentGCThread::run"},
    {ROLE_COLLECTOR, NULL, "WorkerThread::run"},
    {ROLE_COLLECTOR, NULL, "GangWorker::*"},
    {ROLE_COLLECTOR, NULL, "GCTaskThread::run"},
    {ROLE_COLLECTOR, NULL, "VM_G1*"},
    {ROLE_COLLECTOR, NULL, "VM_Gen*"},
    {ROLE_COLLECTOR, NULL, "VM_Parallel*"},
    {ROLE_COLLECTOR, NULL, "VM_Serial*"},
    {ROLE_COLLECTOR, NULL, "VM_Z*"},
    {ROLE_COLLECTOR, NULL, "VM_Shenandoah*"},

    {ROLE_AWAITS_WORK, "java/util/concurrent/", "getTask"},
    {ROLE_AWAITS_WORK, "org/apache/tomcat/util/threads/", "getTask"},
    {ROLE_AWAITS_WORK, "org/jboss/threads/", "getOrAddNode"},
    {ROLE_AWAITS_WORK, "io/netty/util/concurrent/", "takeTask"},
    {ROLE_AWAITS_WORK, "java/util/concurrent/", "awaitWork"},
    {ROLE_AWAITS_WORK, "java/lang/ref/ReferenceQueue", "remove"},
    {ROLE_AWAITS_WORK, "sun/nio/ch/SelectorImpl", "select"},
    {ROLE_AWAITS_WORK, "sun/nio/ch/ServerSocket", "accept"},
    {ROLE_AWAITS_WORK, "java/net/ServerSocket", "accept"},
    {ROLE_AWAITS_WORK, "io/netty/channel/", "epollWait*"},
    {ROLE_AWAITS_WORK, "org/eclipse/jetty/util/thread/", "idleJobPoll"},
    {ROLE_AWAITS_WORK, NULL, "epoll_wait"},
    {ROLE_AWAITS_WORK, NULL, "epoll_pwait"},
    {ROLE_AWAITS_WORK, NULL, "accept"},
    {ROLE_AWAITS_WORK, NULL, "accept4"},
    {ROLE_AWAITS_WORK, NULL, "sigwait*"},
    {ROLE_AWAITS_WORK, NULL, "sigsuspend"},

    {ROLE_TAKES, "java/util/concurrent/", "take"},
    {ROLE_IS_IDLE, NULL, "(idle)"},

    {ROLE_BLOCKS, NULL, "pthread_cond_wait*"},
    {ROLE_BLOCKS, NULL, "pthread_cond_timedwait*"},
    {ROLE_BLOCKS, NULL, "pthread_cond_clockwait"},
    {ROLE_BLOCKS, NULL, "pthread_join"},
    {ROLE_BLOCKS, NULL, "__futex_abstimed_wait*"},
    {ROLE_BLOCKS, NULL, "__lll_lock_wait*"},
    {ROLE_BLOCKS, NULL, "sem_wait*"},
    {ROLE_BLOCKS, NULL, "*Semaphore::wait"},
    {ROLE_BLOCKS, NULL, "*nanosleep"},
    {ROLE_BLOCKS, NULL, "epoll_wait"},
    {ROLE_BLOCKS, NULL, "epoll_pwait"},
    {ROLE_BLOCKS, NULL, "accept"},
    {ROLE_BLOCKS, NULL, "accept4"},

    {ROLE_INITIALISES, "", "<clinit>"},

    {ROLE_THROWS, "java/lang/Throwable", "fillInStackTrace"},
    {ROLE_THROWS, "java/lang/Throwable", "<init>"},
    {ROLE_THROWS, NULL, "OptoRuntime::handle_exception_C*"},
    {ROLE_THROWS, NULL, "OptoRuntime::rethrow_C"},
    {ROLE_THROWS, NULL, "Runtime1::exception_handler_for_pc"},
    {ROLE_THROWS, NULL, "InterpreterRuntime::exception_handler_for_exception"},
    {ROLE_THROWS, NULL, "__cxa_throw"},
    {ROLE_THROWS, NULL, "_Unwind_Resume"},

    {ROLE_COMPILES_PATTERN, "java/util/regex/Pattern", "compile"},
    {ROLE_COMPILES_PATTERN, NULL, "regcomp"},
    {ROLE_COMPILES_PATTERN, NULL, "pcre2_compile*"},
    {ROLE_COMPILES_PATTERN, NULL, "std::__detail::_Compiler<*"},

    {ROLE_LOGS, "java/util/logging/", "*"},
    {ROLE_LOGS, "org/apache/logging/log4j/", "*"},
    {ROLE_LOGS, "org/apache/log4j/", "*"},
    {ROLE_LOGS, "org/apache/commons/logging/", "*"},
    {ROLE_LOGS, "org/apache/juli/logging/", "*"},
    {ROLE_LOGS, "org/jboss/logmanager/", "*"},
    {ROLE_LOGS, "org/slf4j/", "*"},
    {ROLE_LOGS, "ch/qos/logback/classic/Logger", "*"},
    {ROLE_LOGS, "ch/qos/logback/core/", "*"},
    {ROLE_LOGS, NULL, "spdlog::logger::*"},

    {ROLE_GROWS_COLLECTION, "java/util/", "grow"},
    {ROLE_GROWS_COLLECTION, "java/util/", "resize"},
    {ROLE_GROWS_COLLECTION, "java/util/", "rehash"},
    {ROLE_GROWS_COLLECTION, "java/util/ArrayDeque", "doubleCapacity"},
    {ROLE_GROWS_COLLECTION, "java/util/concurrent/ConcurrentHashMap", "transfer"},

    {ROLE_PARSES, "java/lang/", "parse*"},
    {ROLE_PARSES, "jdk/internal/math/", "parse*"},
    {ROLE_BOXES, "java/lang/Integer", "valueOf"},
    {ROLE_BOXES, "java/lang/Long", "valueOf"},
    {ROLE_BOXES, "java/lang/Double", "valueOf"},
    {ROLE_BOXES, "java/lang/Float", "valueOf"},
    {ROLE_BOXES, "java/lang/Short", "valueOf"},
    {ROLE_BOXES, "java/lang/Character", "valueOf"},
};

static uint16_t roles_of(const struct profile *profile, const struct frame *frame) {
    const char *owner = profile_text(profile, frame->owner), *name = profile_text(profile, frame->name);
    const bool is_java = kind_is_java(frame->kind);
    unsigned roles = is_java ? ROLE_JAVA : strcmp(file_name_of(owner), "libjvm.so") == 0 ? ROLE_JVM : 0;
    for (const struct role_pattern *pattern = role_patterns;
         pattern < role_patterns + COUNT_OF(role_patterns); pattern++)
        if (is_java == (pattern->owner != NULL) && (*pattern->name == *name || *pattern->name == '*') &&
            (!is_java || owner_starts_with(owner, pattern->owner)) && pattern_fits(pattern->name, name))
            roles |= pattern->role;
    return (uint16_t)roles;
}

/* A thread whose own loop takes from a queue waits for work. Deeper down, it waits for something that its
 * work needs, such as a connection. And a valueOf that parses is not there to box. */
static uint16_t joined(struct stack_role caller, unsigned added) {
    const unsigned roles =
        caller.roles | added | (added & ROLE_TAKES && caller.own_frames <= 1 ? ROLE_AWAITS_WORK : 0);
    return (uint16_t)(added & ROLE_PARSES ? roles & ~(unsigned)ROLE_BOXES : roles);
}

bool stack_roles_find(struct stack_roles *roles, const struct profile *profile) {
    enum { IS_OWN = 1 << 15 };
    *roles = (struct stack_roles){profile, calloc(profile->frames.count, sizeof *roles->of_frames),
                                  calloc(profile->stacks.count, sizeof *roles->of_stacks), false};
    if (!roles->of_frames || !roles->of_stacks)
        return false;
    for (uint32_t i = 1; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        roles->of_frames[i] =
            roles_of(profile, frame) | (frame_is_own(profile, frame, kind_is_java(frame->kind)) ? IS_OWN : 0);
    }
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct stack_role caller = roles->of_stacks[profile->stacks.items[i].caller];
        const uint16_t added = roles->of_frames[profile->stacks.items[i].frame];
        const bool is_first_java = added & ~caller.roles & ROLE_JAVA,
                   is_own = added & IS_OWN &&
                            (added & ROLE_JAVA || !((caller.roles | added) & (ROLE_JAVA | ROLE_JVM)));
        roles->of_stacks[i] = (struct stack_role){
            is_own                                                               ? i
            : is_first_java || (added & ROLE_JVM && !(caller.roles & ROLE_JAVA)) ? 0
                                                                                 : caller.own,
            joined(caller, added),
            (uint8_t)(caller.own_frames +
                      (is_own && caller.own_frames < UINT8_MAX &&
                       !strstr(profile_text(profile, top_frame_of(profile, i)->owner), "$$Lambda")))};
    }
    for (uint32_t i = 0; i < profile->samples.count && !roles->has_java; i++)
        roles->has_java = roles->of_stacks[profile->samples.items[i].stack].roles & ROLE_JAVA;
    return true;
}

void stack_roles_clear(struct stack_roles *roles) {
    free(roles->of_frames);
    free(roles->of_stacks);
}

/* If libjvm has no symbols, the thread's name decides. */
const char *work_of_jvm(const struct stack_roles *roles, const struct sample *sample) {
    const unsigned found = roles->of_stacks[sample->stack].roles;
    if (!roles->has_java || found & ROLE_JAVA || !(found & (ROLE_JVM | ROLE_COMPILER | ROLE_COLLECTOR)))
        return NULL;
    const char *thread = profile_text(roles->profile, roles->profile->threads.items[sample->thread].name);
    if (found & ROLE_COMPILER || pattern_fits("* CompilerThre*", thread))
        return NAME_COMPILER;
    return found & ROLE_COLLECTOR || starts_with(thread, "GC ") || starts_with(thread, "G1 ") ? NAME_COLLECTOR
                                                                                              : NAME_JVM;
}

bool sample_awaits_lock(const struct profile *profile, const struct sample *sample) {
    return sample->state == STATE_MONITOR || ((sample->state == STATE_PARK || sample->state == STATE_OTHER) &&
                                              stack_takes_lock(profile, sample->stack));
}

uint32_t stack_site(const struct profile *profile, uint32_t stack) {
    for (; profile->stacks.items[stack].caller; stack = profile->stacks.items[stack].caller) {
        const struct frame *frame = top_frame_of(profile, stack);
        const bool is_hook = frame->kind == KIND_NATIVE && !frame->owner &&
                             ends_with(profile_text(profile, frame->name), "_hook");
        if (!kind_is_class(frame->kind) && frame->kind != KIND_NOTE && !is_hook)
            break;
    }
    return stack;
}
