/* Tests that a trace holds every committed event once, in order and intact, however the process
 * dies. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define WRITERS 3
#ifdef GCT_TEST_SANITIZED
#define RANDOM_KILLS 60
#else
#define RANDOM_KILLS 500
#endif
#define SMALL_LIMIT (128U << 10)

/* This limit bounds the time spent reading, however late a kill arrives. */
#define MAX_EVENTS (3 * RINGFUL / 2)

enum death { BY_SIGKILL, BY_SIGSEGV, BY_ABORT, DEATHS };
static const int signals[DEATHS] = {SIGKILL, SIGSEGV, SIGABRT};

static struct shared {
    struct {
        alignas(64) _Atomic uint64_t count;
    } committed[WRITERS];
    sem_t armed;
} * shared;

/* The next host dies `delay_us` after writer 0 has emitted `armed_at` events. */
static enum death death;
static uint64_t armed_at;
static unsigned delay_us;

static void write_and_publish(unsigned writer)
{
    for (uint64_t number = 0; number < MAX_EVENTS; number++) {
        if (writer == 0 && number == armed_at)
            sem_post(&shared->armed);
        emit_numbered(writer, number);
        atomic_store_explicit(&shared->committed[writer].count, number + 1, memory_order_release);
    }
}

static void write_or_die(unsigned writer)
{
    if (writer < WRITERS) {
        write_and_publish(writer);
    } else if (death != BY_SIGKILL) {
        await(&shared->armed);
        g_usleep(delay_us);
        if (death == BY_ABORT)
            abort();
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    }
}

static void write_until_killed(void)
{
    run_writers(WRITERS + 1, write_or_die);
    pause();
}

static void reset_shared(void)
{
    if (!shared)
        shared = shared_memory(sizeof *shared);
    *shared = (struct shared){0};
    sem_init(&shared->armed, 1, 0);
}

/* Checks the trace against the writers' shared counts. A writer may have died after committing an
 * event but before counting it. */
static struct tally check_trace(void)
{
    struct tally tally = tally_trace(TRACE, GCT_ENDING_KILLED);
    assert_int_equal(tally.lost, 0);
    for (unsigned i = 0; i < WRITERS; i++) {
        const struct writer_tally *writer = &tally.writers[i];
        uint64_t committed = shared->committed[i].count;
        assert_in_range(writer->names, names_among(committed), names_among(committed + 1));
        if (tally.first_entry == 0)
            assert_int_equal(writer->first, 0);
        if (tally.first_entry == 0 || writer->count > 0)
            assert_in_range(writer->end, committed, committed + 1);
    }
    assert_files(TRACE);
    assert_int_equal(unlink(TRACE), 0);
    return tally;
}

static void kills_at_random_moments(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    unsigned trimmed = 0;
    for (unsigned round = 0; round < RANDOM_KILLS; round++) {
        reset_shared();
        death = round % DEATHS;
        armed_at = (uint64_t)g_rand_int_range(random, 0, 5 * RINGFUL / 4);
        delay_us = (unsigned)g_rand_int_range(random, 0, 300);
        pid_t host =
            start_host(OBJECTS(.order = round % 2, .limit = round % 4 < 2 ? 0 : SMALL_LIMIT),
                       write_until_killed);
        if (death == BY_SIGKILL) {
            await(&shared->armed);
            g_usleep(delay_us);
            kill(host, SIGKILL);
        }
        expect_death(host, signals[death]);
        trimmed += check_trace().first_entry > 0;
    }
    assert_true(trimmed > 0);
}

enum moment { BEFORE_WRITE, HALF_WRITTEN, AFTER_WRITE, MOMENTS };
static enum moment fatal_moment;
static unsigned writes_to_live;

static int die_in_write(int fd, const void *bytes, size_t length, uint64_t offset)
{
    if (shared->committed[0].count < armed_at || writes_to_live-- > 0)
        return 0;
    /* The preambles, at offset 0, lie within one page, and a kill cannot split such a write. */
    if (fatal_moment == HALF_WRITTEN && offset > 0)
        length /= 2;
    if (fatal_moment != BEFORE_WRITE && pwrite(fd, bytes, length, (off_t)offset) < 0)
        return errno;
    return raise(SIGKILL);
}

static void write_until_the_drain_dies(void)
{
    hooks.write = die_in_write;
    run_writers(WRITERS, write_and_publish);
    for (;;) {
        gct_emit_sync_point(0);
        gct_flush();
    }
}

/* Without a size limit we count writes from the start, which covers the writes that add rings. With
 * a limit we start counting once segments are being reused. */
static void kills_around_each_write_of_the_drain(void **state)
{
    (void)state;
    unsigned trimmed = 0;
    for (unsigned round = 0; round < 2 * MOMENTS * 20; round++) {
        reset_shared();
        bool limited = round % 2;
        armed_at = limited ? RINGFUL : 0;
        fatal_moment = round % MOMENTS;
        writes_to_live = round / (2 * MOMENTS);
        const struct gct_config *config =
            OBJECTS(.order = round / 12 % 2, .limit = limited ? SMALL_LIMIT : 0);
        expect_death(start_host(config, write_until_the_drain_dies), SIGKILL);
        trimmed += check_trace().first_entry > 0;
    }
    assert_true(trimmed > 0);
}

static void die(void)
{
    raise(SIGKILL);
}

static void die_in_mid_event(void)
{
    emit_range(0, 0, 1000);
    gct_emit_cpu_sample(trap_list(die), NULL);
}

static void half_an_event_is_not_in_the_trace(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(), die_in_mid_event), SIGKILL);
    assert_complete(TRACE, GCT_ENDING_KILLED, 1, 1000);
}

static int die_in_compaction(size_t length)
{
    return length > 1000 ? raise(SIGKILL) : 0;
}

static void die_while_closing(void)
{
    emit_range(0, 0, 1000);
    hooks.read = die_in_compaction;
}

static void a_kill_while_closing_leaves_the_whole_trace(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(), die_while_closing), SIGKILL);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 1000);
}

static void exit_while_others_write(unsigned writer)
{
    if (writer < WRITERS) {
        write_and_publish(writer);
        pause();
    }
    await(&shared->armed);
    exit(0);
}

static void write_until_exit(void)
{
    run_writers(WRITERS + 1, exit_while_others_write);
}

static void exit_closes_the_trace_under_running_threads(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 6; round++) {
        reset_shared();
        armed_at = round * MAX_EVENTS / 6;
        run_host(OBJECTS(.order = round % 2), write_until_exit);
        struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
        assert_int_equal(tally.writers[0].first, 0);
        assert_in_range(tally.writers[0].count, armed_at, MAX_EVENTS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(kills_at_random_moments),
        SCRATCH_TEST(kills_around_each_write_of_the_drain),
        SCRATCH_TEST(half_an_event_is_not_in_the_trace),
        SCRATCH_TEST(a_kill_while_closing_leaves_the_whole_trace),
        SCRATCH_TEST(exit_closes_the_trace_under_running_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
