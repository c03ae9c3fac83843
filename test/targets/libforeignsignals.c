/* The native half of ForeignSignals.java: another library that uses the profiler's signals. */
#include "burn.h"

#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* In the order of ForeignSignals.Chaining. */
enum chaining { CHAIN_NEVER, CHAIN_WHOLE, CHAIN_ALSO_NULL };

static struct sigaction earlier;
static enum chaining chaining;
static _Atomic int own_signals, other_signals;

static void foreign_handler(int signal, siginfo_t *info, void *context) {
    const int own = info && info->si_code == SI_TKILL;
    atomic_fetch_add(own ? &own_signals : &other_signals, 1);
    if (chaining == CHAIN_NEVER || !(earlier.sa_flags & SA_SIGINFO))
        return;
    earlier.sa_sigaction(signal, info, context);
    if (chaining == CHAIN_ALSO_NULL) {
        earlier.sa_sigaction(signal, info, NULL);
        earlier.sa_sigaction(signal, NULL, NULL);
    }
}

JNIEXPORT void JNICALL Java_ForeignSignals_install(JNIEnv *jni, jclass type, jint signal, jint how) {
    (void)jni, (void)type;
    chaining = (enum chaining)how;
    const struct sigaction action = {.sa_sigaction = foreign_handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(signal, &action, &earlier);
}

JNIEXPORT jlong JNICALL Java_ForeignSignals_sendWhileBusy(JNIEnv *jni, jclass type, jint signal, jint count) {
    (void)jni, (void)type;
    const int64_t start = thread_nanos();
    for (int i = 0; i < count; i++) {
        burn(1);
        pthread_kill(pthread_self(), signal);
    }
    return thread_nanos() - start;
}

JNIEXPORT jint JNICALL Java_ForeignSignals_received(JNIEnv *jni, jclass type, jboolean own) {
    (void)jni, (void)type;
    return own ? own_signals : other_signals;
}

static char *stack_low;
static size_t room_wanted;

/* Leaves `room_wanted` bytes below a second signal frame, which is as large as the one above us. */
static void busy_handler(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    const stack_t *stack = &((ucontext_t *)context)->uc_stack;
    const size_t below = (size_t)((char *)__builtin_frame_address(0) - stack_low);
    const size_t signal_frame = stack->ss_size - below;
    char *filler = __builtin_alloca(below - signal_frame - room_wanted);
    __asm__ volatile("" : : "r"(filler) : "memory");
    burn(300);
}

JNIEXPORT void JNICALL Java_ForeignSignals_burnOnAlternateStack(JNIEnv *jni, jclass type, jint room) {
    (void)jni, (void)type;
    enum { GUARD_BYTES = 64 * 1024, STACK_BYTES = 64 * 1024 };
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_low = guard + GUARD_BYTES;
    room_wanted = (size_t)room;
    const struct sigaction action = {.sa_sigaction = busy_handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    burn(1); /* the lazy binder needs more stack than the handler leaves */
    if (mprotect(stack_low, STACK_BYTES, PROT_READ | PROT_WRITE) != 0 ||
        sigaltstack(&(stack_t){.ss_sp = stack_low, .ss_size = STACK_BYTES}, NULL) != 0 ||
        sigaction(SIGUSR1, &action, NULL) != 0 || raise(SIGUSR1) != 0)
        abort();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
