/* Waits for native locks, and prints as facts how long by its own clock. The argument names the part. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static sem_t taken;
static _Atomic long long waited;

static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void expect(int result, int wanted) {
    if (result != wanted) {
        printf("a lock gave %d and not %d\n", result, wanted);
        exit(1);
    }
}

KEPT static void nap(void) {
    sem_post(&taken);
    expect(usleep(200000), 0);
}

static void *hold(void *lock) {
    pthread_setname_np(pthread_self(), "keeper");
    expect(lock == &shared ? pthread_rwlock_wrlock(lock) : pthread_mutex_lock(lock), 0);
    nap();
    if (lock != &robust)
        expect(lock == &shared ? pthread_rwlock_unlock(lock) : pthread_mutex_unlock(lock), 0);
    return NULL;
}

KEPT static void for_mutex(void) {
    expect(pthread_mutex_lock(&mutex), 0);
    pthread_mutex_unlock(&mutex);
}

KEPT static void for_reading(void) {
    expect(pthread_rwlock_rdlock(&shared), 0);
    pthread_rwlock_unlock(&shared);
}

KEPT static void for_writing(void) {
    expect(pthread_rwlock_wrlock(&shared), 0);
    pthread_rwlock_unlock(&shared);
}

KEPT static void in_vain(void) {
    const long long end = now(CLOCK_REALTIME) + 50000000;
    expect(pthread_mutex_timedlock(&mutex, &(struct timespec){end / 1000000000, end % 1000000000}),
           ETIMEDOUT);
}

KEPT static void for_the_dead(void) {
    expect(pthread_mutex_lock(&robust), EOWNERDEAD);
    pthread_mutex_consistent(&robust);
    pthread_mutex_unlock(&robust);
}

static void contend(const char *name, void (*wait)(void), void *lock) {
    pthread_t holder;
    pthread_create(&holder, NULL, hold, lock);
    sem_wait(&taken);
    const long long start = now(CLOCK_MONOTONIC);
    wait();
    printf("fact %s %lld\n", name, now(CLOCK_MONOTONIC) - start);
    pthread_join(holder, NULL);
}

static void every_kind(void) {
    pthread_mutexattr_t attributes;
    pthread_mutex_t checked;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    contend("for_mutex", for_mutex, &mutex);
    contend("for_reading", for_reading, &shared);
    contend("for_writing", for_writing, &shared);
    contend("in_vain", in_vain, &mutex);
    contend("for_the_dead", for_the_dead, &robust);

    /* The owner has died before the call, and then a thread locks what it has. */
    pthread_t holder;
    pthread_create(&holder, NULL, hold, &robust);
    pthread_join(holder, NULL);
    for_the_dead();
    /* Left inconsistent, it is refused to everyone from then on. */
    pthread_create(&holder, NULL, hold, &robust);
    pthread_join(holder, NULL);
    expect(pthread_mutex_lock(&robust), EOWNERDEAD);
    pthread_mutex_unlock(&robust);
    alarm(10);
    for (int i = 0; i < 3; i++)
        expect(pthread_mutex_lock(&robust), ENOTRECOVERABLE);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&checked, &attributes);
    expect(pthread_mutex_lock(&checked), 0);
    expect(pthread_mutex_lock(&checked), EDEADLK);
    pthread_mutex_unlock(&checked);
}

static void *take_turns(void *unused) {
    for (int i = 0; i < 4000; i++) {
        const long long start = now(CLOCK_MONOTONIC);
        pthread_mutex_lock(&mutex);
        const long long got = now(CLOCK_MONOTONIC);
        waited += got - start;
        usleep(30);
        pthread_mutex_unlock(&mutex);
        usleep(10);
    }
    return unused;
}

static void many_short(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, take_turns, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("fact waited %lld\n", waited);
}

static void *for_ever(void *unused) {
    for_mutex();
    return unused;
}

static void deadlock(void) {
    pthread_t waiter;
    pthread_mutex_lock(&mutex);
    pthread_create(&waiter, NULL, for_ever, NULL);
    sleep(2);
}

static void *again_and_again(void *unused) {
    for (;;) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
        usleep(1000);
    }
    return unused;
}

/* unshare makes the agent stop and start again, while a thread waits in its hook. */
static void restarted(void) {
    pthread_mutex_lock(&mutex);
    pthread_create(&(pthread_t){0}, NULL, again_and_again, NULL);
    usleep(50000);
    unshare(0);
    for (int i = 0; i < 4; i++) {
        usleep(230000);
        pthread_mutex_unlock(&mutex);
        usleep(300);
        pthread_mutex_lock(&mutex);
    }
}

static void *until_cancelled(void *unused) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT(cert-pos47-c): programs do this */
    return for_ever(unused);
}

static void cancelled(void) {
    pthread_t waiter;
    pthread_mutex_lock(&mutex);
    pthread_create(&waiter, NULL, until_cancelled, NULL);
    usleep(100000);
    pthread_cancel(waiter);
    pthread_join(waiter, NULL);
    sleep(1);
}

KEPT void open_window(void);
KEPT void close_window(void);

void open_window(void) {
    waited++;
}

void close_window(void) {
    waited--;
}

KEPT static void spin(void) {
    for (const long long end = now(CLOCK_THREAD_CPUTIME_ID) + 20000000; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        continue;
}

KEPT static void inside(void) {
    spin();
    waited += 2;
}

KEPT static void outside(void) {
    spin();
    waited += 3;
}

static void windows(void) {
    for (int i = 0; i < 10; i++) {
        outside();
        open_window();
        inside();
        close_window();
    }
}

int main(int count, char **words) {
    const char *part = count > 1 ? words[1] : "";
    sem_init(&taken, 0, 0);
    (strcmp(part, "kinds") == 0       ? every_kind
     : strcmp(part, "short") == 0     ? many_short
     : strcmp(part, "deadlock") == 0  ? deadlock
     : strcmp(part, "cancelled") == 0 ? cancelled
     : strcmp(part, "restarted") == 0 ? restarted
                                      : windows)();
    return 0;
}
