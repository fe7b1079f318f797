/* Times the threads' answers to a stop of the world; see slowest_thread.h. */
#include "slowest_thread.h"

#include "base/units.h"
#include "kernel.h"

#include <gctrail/record.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>

/* A shorter delay is the ordinary cost of waking a thread. */
#define NOTABLE_DELAY_NS GCT_NS_PER_MS

/* A thread is named only if the stop took at most this many times its delay. Otherwise the time
 * went elsewhere, for example because the stopping thread itself had to wait for a processor. */
#define MAX_STOP_PER_DELAY 3U

#define ANSWERS 16U

/* Several threads may answer at once, so each late one fills in a slot of its own. */
static struct answer {
    uint64_t thread;
    char name[GCT_KERNEL_NAME_BYTES];
} answers[ANSWERS];
static _Atomic unsigned answer_count;

/* The longest delay in this stop, times ANSWERS, plus the index of its answer. */
static _Atomic uint64_t slowest;

static sem_t *_Atomic awaited; /* NULL unless a round's wait has begun */
static _Atomic uint64_t round_start_ns;
static __thread uint64_t stop_start_ns __attribute__((tls_model("initial-exec")));

static bool is_stopping_thread(void)
{
    return stop_start_ns != 0;
}

static void note_wait(sem_t *semaphore)
{
    if (!is_stopping_thread() || awaited == semaphore)
        return;
    round_start_ns = gct_precise_now_ns();
    awaited = semaphore;
}

/* This usually runs in a signal handler. The post that follows publishes what it writes. */
static __attribute__((noinline)) void note_answer(void)
{
    uint64_t start_ns = round_start_ns;
    uint64_t delay_ns = gct_precise_now_ns() - start_ns;
    uint64_t before = slowest;
    if (delay_ns < NOTABLE_DELAY_NS || delay_ns <= before / ANSWERS)
        return;
    unsigned index = answer_count++ % ANSWERS;
    answers[index] = (struct answer){.thread = gct_thread_id()};
    prctl(PR_GET_NAME, answers[index].name);
    uint64_t ours = delay_ns * ANSWERS + index;
    while (before < ours && !atomic_compare_exchange_weak(&slowest, &before, ours))
        continue;
}

static int on_sem_wait(sem_t *semaphore)
{
    note_wait(semaphore);
    return sem_wait(semaphore);
}

static int on_sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    note_wait(semaphore);
    return sem_timedwait(semaphore, deadline);
}

static int on_sem_post(sem_t *semaphore)
{
    if (semaphore == awaited && gct_wants(GCT_LEVEL_GC))
        note_answer();
    return sem_post(semaphore);
}

static int on_pthread_kill(pthread_t thread, int signal)
{
    if (is_stopping_thread())
        awaited = NULL;
    return pthread_kill(thread, signal);
}

void gct_begin_stop(void)
{
    slowest = 0;
    stop_start_ns = gct_precise_now_ns();
}

void gct_end_stop(void)
{
    awaited = NULL;
    uint64_t found = slowest;
    if (is_stopping_thread() && found != 0 &&
        found / ANSWERS * MAX_STOP_PER_DELAY >= gct_precise_now_ns() - stop_start_ns)
        gct_emit_slowest_thread(answers[found % ANSWERS].thread, answers[found % ANSWERS].name);
    stop_start_ns = 0;
}

/* If a function cannot be redirected, threads only stay unnamed. */
void gct_watch_stops(gct_any_function runtime_function, bool has_rounds)
{
    gct_redirect_import(runtime_function, "sem_wait", (gct_any_function)on_sem_wait);
    gct_redirect_import(runtime_function, "sem_timedwait", (gct_any_function)on_sem_timedwait);
    gct_redirect_import(runtime_function, "sem_post", (gct_any_function)on_sem_post);
    if (has_rounds)
        gct_redirect_import(runtime_function, "pthread_kill", (gct_any_function)on_pthread_kill);
}
