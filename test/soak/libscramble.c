/* The native half of Scrambled.java. It stands in front of the agent's handler for SIGPROF, and passes each
 * signal on many times, with wrong registers and a damaged copy of the stack. The real ones stay as they are.
 */
#include <errno.h>
#include <jni.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __x86_64__
#define REGISTERS(context) ((uintptr_t *)(context)->uc_mcontext.gregs)
enum { FP = REG_RBP, SP = REG_RSP, PC = REG_RIP };
#else
#define REGISTERS(context) ((uintptr_t *)&(context)->uc_mcontext + 1)
enum { FP = 29, SP = 31, PC = 32 };
#endif
enum { WALKS_PER_SIGNAL = 16, STACK_WORDS = 1024, SEEN = 4096 };

static struct sigaction agent;
static _Atomic uint64_t state, walks;
/* Words from other moments and threads: stale code, methods and frames that look right. */
static _Atomic uintptr_t seen[SEEN];

static uint64_t draw(void) {
    uint64_t x = atomic_fetch_add(&state, UINT64_C(0x9e3779b97f4a7c15));
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    return x ^ x >> 27;
}

static uintptr_t damaged(uintptr_t word, const uintptr_t *stack) {
    const uintptr_t choices[] = {0,
                                 UINTPTR_MAX - draw() % 64,
                                 draw(),
                                 word ^ UINT64_C(1) << draw() % 64,
                                 word + draw() % 256 - 128,
                                 word + (draw() % 32 - 16) * sizeof word,
                                 (uintptr_t)&stack[draw() % STACK_WORDS],
                                 stack[draw() % 64],
                                 seen[draw() % SEEN],
                                 seen[draw() % SEEN] + draw() % 4096};
    return choices[draw() % (sizeof choices / sizeof *choices)];
}

/* The copy lies in the same thread's stack, so that it passes the walkers' checks of bounds. */
static void walk_damaged(siginfo_t *info, const ucontext_t *real, const uintptr_t *words) {
    ucontext_t context = *real;
    uintptr_t copy[STACK_WORDS], *registers = REGISTERS(&context);
    const uintptr_t sp = registers[SP], shift = (uintptr_t)copy - sp;
    for (size_t i = 0; i < STACK_WORDS; i++)
        copy[i] = words[i] + (words[i] - sp < sizeof copy ? shift : 0);
    for (size_t i = 0; i <= PC; i++)
        registers[i] += registers[i] - sp < sizeof copy ? shift : 0;
    for (uint64_t left = draw() % 24; left > 0; left--) {
        uintptr_t *word = &copy[draw() % (8 << draw() % 8)];
        *word = damaged(*word, copy);
    }
    for (uint64_t left = draw() % 4; left > 0; left--) {
        uintptr_t *chosen = &registers[(size_t[]){PC, SP, FP, draw() % PC}[draw() % 4]];
        *chosen = damaged(*chosen, copy);
    }
    agent.sa_sigaction(SIGPROF, info, &context);
    walks++;
}

static void scramble(int signal, siginfo_t *info, void *context) {
    const uintptr_t *registers = REGISTERS((ucontext_t *)context);
    uintptr_t words[STACK_WORDS] = {0};
    const int saved_errno = errno;
    /* By system call, since the stack may end sooner. */
    process_vm_readv(getpid(), &(struct iovec){words, sizeof words}, 1,
                     &(struct iovec){(void *)registers[SP], sizeof words}, 1, 0);
    errno = saved_errno;
    seen[draw() % SEEN] = registers[PC];
    for (size_t i = 0; i < 64; i++)
        if (words[i] >> 32)
            seen[draw() % SEEN] = words[i];
    for (int i = 0; i < WALKS_PER_SIGNAL; i++)
        walk_damaged(info, context, words);
    agent.sa_sigaction(signal, info, context);
}

JNIEXPORT void JNICALL Java_Scrambled_begin(JNIEnv *jni, jclass type, jlong seed) {
    (void)jni, (void)type;
    state = (uint64_t)seed;
    sigaction(SIGPROF, NULL, &agent);
    struct sigaction action = agent;
    action.sa_sigaction = scramble;
    sigaction(SIGPROF, &action, NULL);
}

JNIEXPORT jlong JNICALL Java_Scrambled_walks(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
    return (jlong)walks;
}
