/* Tests the recorder with very many threads, exits and signals. */
#include "recorder/numbered.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef GCT_TEST_SANITIZED
#define EXITS 50
#else
#define EXITS 1000
#endif
#define BUSY_THREADS 8
#define SHORT_THREADS 10000
#define CROWD 1000
#define MEGABYTE (1ULL << 20)

static int exit_status;
static unsigned exit_delay_us;
static sem_t writing;

static void write_or_exit(unsigned writer)
{
    // NOLINTNEXTLINE(bugprone-infinite-loop): the writers go on until the process ends
    for (uint64_t number = 0; writer < BUSY_THREADS; number++) {
        emit_numbered(writer, number);
        if (number == 0)
            sem_post(&writing);
        /* Without this, eight threads on two cores would keep the exiting thread waiting. */
        if (number % 64 == 0)
            g_usleep(20);
    }
    for (unsigned i = 0; i < BUSY_THREADS; i++)
        await(&writing);
    g_usleep(exit_delay_us);
    exit(exit_status);
}

static void exit_under_busy_threads(void)
{
    sem_init(&writing, 0, 0);
    run_writers(BUSY_THREADS + 1, write_or_exit);
}

static void exit_keeps_its_status_and_the_trace(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    for (unsigned round = 0; round < EXITS; round++) {
        exit_status = (int)(round % 100);
        exit_delay_us = (unsigned)g_rand_int_range(random, 0, 200);
        expect_exit_status(start_host(OBJECTS(.order = round % 2), exit_under_busy_threads),
                           exit_status);
        struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
        for (unsigned i = 0; i < BUSY_THREADS; i++)
            assert_true(tally.writers[i].first == 0 && tally.writers[i].count > 0);
        assert_files(TRACE);
    }
}

static pthread_key_t key;
static pthread_barrier_t all_started;

/* This destructor sets the key again, so it runs in every round of destructors that libc makes. */
static void emit_from_destructor(void *rounds_left)
{
    gct_emit_empty(NULL, 1);
    pthread_setspecific(key, (void *)((uintptr_t)rounds_left - 1));
}

static void *live_briefly(void *barrier)
{
    pthread_setspecific(key, (void *)(uintptr_t)PTHREAD_DESTRUCTOR_ITERATIONS);
    if (barrier) {
        gct_emit_empty(NULL, 1);
        pthread_barrier_wait(barrier);
    }
    return NULL;
}

static void run_at_once(unsigned count, pthread_barrier_t *barrier)
{
    static pthread_t threads[CROWD];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (unsigned i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], &small, live_briefly, barrier), 0);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void assert_growth_below(uint64_t before, uint64_t most)
{
#ifdef GCT_TEST_SANITIZED
    (void)before, (void)most;
#else
    assert_in_range(peak_resident_bytes() - before, 0, most);
#endif
}

static void run_short_threads(void)
{
    uint64_t before = peak_resident_bytes();
    pthread_key_create(&key, emit_from_destructor);
    for (unsigned done = 0; done < SHORT_THREADS; done += 4)
        run_at_once(4, NULL);
    assert_growth_below(before, 32 * MEGABYTE);
    raise(SIGKILL);
}

static void short_threads_record_from_their_destructors(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(), run_short_threads), SIGKILL);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_empty),
                     SHORT_THREADS * PTHREAD_DESTRUCTOR_ITERATIONS);
    gct_reader *reader = open_whole_trace(TRACE, GCT_ENDING_KILLED);
    assert_int_equal(gct_reader_info(reader)->lost, 0);
    assert_in_range(gct_reader_info(reader)->file_bytes, 0, 64 * MEGABYTE);
    gct_reader_close(reader);
}

static void run_a_crowd(void)
{
    uint64_t before = peak_resident_bytes();
    pthread_key_create(&key, emit_from_destructor);
    pthread_barrier_init(&all_started, NULL, CROWD);
    run_at_once(CROWD, &all_started);
    /* Each thread reserves a megabyte, but one that records little touches only a little of it. */
    assert_growth_below(before, 16 * MEGABYTE + CROWD * MEGABYTE / 10);
}

static void a_thousand_threads_record_at_once(void **state)
{
    (void)state;
    run_host(OBJECTS(), run_a_crowd);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_empty),
                     CROWD * (1 + PTHREAD_DESTRUCTOR_ITERATIONS));
    gct_reader_close(open_whole_trace(TRACE, GCT_ENDING_CLOSED));
}

#define TICKED_EVENTS (20 * RINGFUL)
static _Atomic uint64_t *ticks;

static void on_tick(int signal_number)
{
    (void)signal_number;
    signal_numbered(1, (*ticks)++);
}

static void write_under_a_fast_timer(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    gct_thread_attach();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (uint64_t number = 0; number < TICKED_EVENTS; number++) {
        errno = ENOTTY;
        emit_numbered(0, number);
        if (number % RINGFUL == 0)
            gct_flush();
        assert_int_equal(errno, ENOTTY);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert_true(sigisemptyset(&mask));
}

static void a_fast_timer_without_restart_costs_no_event(void **state)
{
    (void)state;
    ticks = shared_memory(sizeof *ticks);
    run_host(OBJECTS(), write_under_a_fast_timer);
    struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
    assert_int_equal(tally.writers[0].count, TICKED_EVENTS);
    assert_int_equal(tally.writers[1].count + tally.lost, *ticks);
    assert_true(*ticks > 10);
}

/* SIGTERM is blocked only after recording starts, so the process would die if a thread of the
 * recorder had left it unblocked. */
static void wait_for_own_sigterm(void)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, NULL);
    kill(getpid(), SIGTERM);
    emit_range(0, 0, 2 * RINGFUL);
    int taken = 0;
    assert_true(sigwait(&term, &taken) == 0 && taken == SIGTERM);
}

static void the_program_gets_the_signal_that_it_waits_for(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), wait_for_own_sigterm);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 2 * RINGFUL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(exit_keeps_its_status_and_the_trace),
        SCRATCH_TEST(short_threads_record_from_their_destructors),
        SCRATCH_TEST(a_thousand_threads_record_at_once),
        SCRATCH_TEST(a_fast_timer_without_restart_costs_no_event),
        SCRATCH_TEST(the_program_gets_the_signal_that_it_waits_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
