/* Logs each thread when it registers with libgc and when it ends; see threads.h. */
#include "threads.h"

#include "../common/kernel.h"
#include "signal_stack.h"
#include "thread_stacks.h"

#include <gctrail/record.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static _Atomic unsigned threads_seen;
static _Atomic unsigned threads_starting;
static bool wants_stacks;
static pthread_key_t exit_key;
static bool has_exit_key;
static GCT_BOEHM_THREAD_LOCAL bool is_known;

/* A thread starts with its creator's name, and nothing tells us when it gets its own. So we ask at
 * its first samples, then at every so many until it has one, and when it ends. */
#define SAMPLES_PER_NAME_CHECK 64U
static GCT_BOEHM_THREAD_LOCAL struct {
    char text[GCT_KERNEL_NAME_BYTES]; /* the name that is logged, or else the inherited one */
    bool is_logged;
    unsigned samples;
} own_name;
/* A thread whose start we did not see has probably inherited this one. */
static char first_thread_name[GCT_KERNEL_NAME_BYTES];

static void emit_name(bool may_be_inherited)
{
    char name[GCT_KERNEL_NAME_BYTES] = "";
    const char *known = *own_name.text ? own_name.text : first_thread_name;
    if (prctl(PR_GET_NAME, name) != 0 ||
        (strcmp(name, known) == 0 && (own_name.is_logged || !may_be_inherited)))
        return;
    gct_emit_thread_name(gct_thread_id(), name);
    memcpy(own_name.text, name, sizeof name);
    own_name.is_logged = true;
}

void gct_boehm_check_thread_name(void)
{
    if (own_name.is_logged)
        return;
    unsigned count = ++own_name.samples;
    if ((count & (count - 1)) != 0 && count % SAMPLES_PER_NAME_CHECK != 0)
        return;
    int saved = errno;
    emit_name(false);
    errno = saved;
}

static void note_thread(void)
{
    if (is_known || !gct_wants(GCT_LEVEL_GC))
        return;
    is_known = true;
    threads_seen++;
    gct_boehm_update_signal_stack();
    int saved = errno;
    gct_emit_thread_register((const void *)pthread_self());
    if (gct_thread_id() == (uint64_t)getpid() || !has_exit_key)
        emit_name(true);
    if (has_exit_key && pthread_setspecific(exit_key, &exit_key) == 0 && wants_stacks)
        gct_boehm_add_stack();
    errno = saved;
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    if (gct_wants(GCT_LEVEL_GC))
        emit_name(true);
    gct_emit_thread_unregister((const void *)pthread_self());
    gct_boehm_drop_stack();
}

static void after_fork_in_child(void)
{
    threads_starting = 0;
    memset(&own_name, 0, sizeof own_name);
}

bool gct_boehm_has_had_other_threads(void)
{
    return threads_seen > 1 || threads_starting > 0;
}

bool gct_boehm_is_thread_starting(void)
{
    return threads_starting > 0;
}

/* The arguments for a new thread. They are on the creator's stack, where they keep `argument` alive
 * until the new thread has taken it. */
struct start {
    void *(*routine)(void *);
    void *argument;
    sem_t is_taken;
};

static __attribute__((noinline)) void announce_start(struct start *start)
{
    if (!own_name.is_logged)
        prctl(PR_GET_NAME, own_name.text);
    note_thread();
    gct_boehm_look_up_stack_bottom();
    threads_starting--;
    sem_post(&start->is_taken);
}

/* This ends in a jump, so that the program's call stacks get no extra frame. */
static void *start_thread(void *data)
{
    struct start *start = data;
    void *(*routine)(void *) = start->routine;
    void *argument = start->argument;
    announce_start(start);
    return routine(argument);
}

/* Cancellation is disabled because pthread_create is not a cancellation point. */
static void wait_until_taken(struct start *start)
{
    int saved = errno;
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    while (sem_wait(&start->is_taken) != 0)
        continue;
    pthread_setcancelstate(state, NULL);
    errno = saved;
}

static int on_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*routine)(void *), void *argument)
{
    if (!gct_wants(GCT_LEVEL_GC))
        return LIBGC(pthread_create)(thread, attributes, routine, argument);
    gct_boehm_update_signal_stack();
    struct start start = {.routine = routine, .argument = argument};
    sem_init(&start.is_taken, 0, 0);
    threads_starting++;
    int error = LIBGC(pthread_create)(thread, attributes, start_thread, &start);
    if (error)
        threads_starting--;
    else
        wait_until_taken(&start);
    sem_destroy(&start.is_taken);
    return error;
}

/* If libgc's own calls are observed, a new thread comes here before libgc registers it. */
static void *on_call_with_stack_base(GC_stack_base_func function, void *data)
{
    note_thread();
    return LIBGC(call_with_stack_base)(function, data);
}

static int on_register_my_thread(const struct GC_stack_base *base)
{
    note_thread();
    int result = LIBGC(register_my_thread)(base);
    if (result == GC_SUCCESS)
        gct_boehm_look_up_stack_bottom();
    return result;
}

void gct_boehm_watch_threads(gct_boehm_function *targets, bool with_stacks)
{
    wants_stacks = with_stacks;
    prctl(PR_GET_NAME, first_thread_name);
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    if (with_stacks)
        gct_boehm_watch_stacks(targets);
    GCT_BOEHM_REPLACE(pthread_create)
    GCT_BOEHM_REPLACE(call_with_stack_base)
    GCT_BOEHM_REPLACE(register_my_thread)
    note_thread();
}
