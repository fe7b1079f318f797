/* Tests what a trace promises about the order and the times of its events. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <pthread.h>
#include <signal.h>

#define WRITERS 4
#define PHASES 300U
#define EVENTS_PER_PHASE 200U

static void write_freely(unsigned writer)
{
    emit_range(writer, 0, 3 * RINGFUL);
}

static void run_free_writers(void)
{
    run_writers(WRITERS, write_freely);
}

static void a_thread_keeps_its_order_and_its_time_never_falls(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), run_free_writers);
        assert_complete(TRACE, GCT_ENDING_CLOSED, WRITERS, 3 * RINGFUL);
        struct events events = {.reader = open_trace(TRACE)};
        uint64_t times[WRITERS] = {0};
        for (const struct gct_event *event; (event = next_event(&events));) {
            struct numbered numbered;
            if (!read_numbered(event, &numbered))
                continue;
            assert_true(event->time_ns >= times[numbered.writer]);
            times[numbered.writer] = event->time_ns;
        }
        gct_reader_close(events.reader);
    }
}

static pthread_barrier_t barrier;

static void write_in_phases(unsigned writer)
{
    for (unsigned phase = 0; phase < PHASES; phase++) {
        for (unsigned i = 0; i < EVENTS_PER_PHASE; i++)
            gct_emit_mark(NULL, NULL, phase);
        pthread_barrier_wait(&barrier);
        if (phase % WRITERS == writer)
            gct_emit_collection_begin(phase, 0);
        if (phase % 7 == writer)
            gct_flush_soon();
        pthread_barrier_wait(&barrier);
    }
}

static void run_phases(void)
{
    pthread_barrier_init(&barrier, NULL, WRITERS);
    run_writers(WRITERS, write_in_phases);
}

static void run_phases_and_die(void)
{
    run_phases();
    raise(SIGKILL);
}

static void assert_phases_divide_the_events(enum gct_ending ending)
{
    struct events events = {.reader = open_whole_trace(TRACE, ending)};
    uint64_t phase = 0;
    uint64_t marks = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        if (event->kind == GCT_EV_mark) {
            assert_int_equal(event->as.mark.size, phase);
            marks++;
        } else if (event->kind == GCT_EV_collection_begin) {
            assert_int_equal(event->flags, 0);
            assert_int_equal(event->as.collection_begin.index, phase++);
            assert_int_equal(marks, phase * WRITERS * EVENTS_PER_PHASE);
        }
    }
    assert_int_equal(phase, PHASES);
    gct_reader_close(events.reader);
}

static void phase_events_are_ordered_against_all_threads(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), run_phases);
        assert_phases_divide_the_events(GCT_ENDING_CLOSED);
        expect_death(start_host(OBJECTS(.order = order), run_phases_and_die), SIGKILL);
        assert_phases_divide_the_events(GCT_ENDING_KILLED);
    }
}

/* The threads take numbers from one counter under a lock, so the numbers give the true order. */
static void write_under_lock(unsigned writer)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t next;
    for (unsigned i = 0; i < 2 * RINGFUL; i++) {
        pthread_mutex_lock(&lock);
        emit_numbered(0, next++);
        pthread_mutex_unlock(&lock);
        if (i % 5000 == writer)
            gct_flush();
    }
}

static void run_under_lock(void)
{
    run_writers(WRITERS, write_under_lock);
}

static void exact_order_is_one_total_order(void **state)
{
    (void)state;
    run_host(OBJECTS(.order = GCT_ORDER_EXACT), run_under_lock);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    assert_string_equal(gct_reader_property(events.reader, "order"), "exact");
    uint64_t next = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        struct numbered numbered;
        assert_int_equal(event->flags, 0);
        if (read_numbered(event, &numbered))
            assert_int_equal(numbered.number, next++);
    }
    assert_int_equal(next, WRITERS * 2 * RINGFUL);
    gct_reader_close(events.reader);
}

static sem_t first_ring_seen;
static sem_t may_see_the_rest;

static void hold_after_the_first_ring(void)
{
    hooks.ring_seen = NULL;
    sem_post(&first_ring_seen);
    await(&may_see_the_rest);
}

static void emit_the_effect(unsigned unused)
{
    (void)unused;
    gct_emit_mark(NULL, NULL, 0);
}

/* Emits an event into the first ring just after the drain has read that ring, and then a dependent
 * event into a ring that the drain has yet to read. */
static void emit_between_two_looks(void)
{
    sem_init(&first_ring_seen, 0, 0);
    sem_init(&may_see_the_rest, 0, 0);
    gct_thread_attach();
    wait_for_drain();
    hooks.ring_seen = hold_after_the_first_ring;
    gct_flush_soon();
    await(&first_ring_seen);
    gct_emit_world_restarted(0);
    run_writers(1, emit_the_effect);
    sem_post(&may_see_the_rest);
}

static void a_transfer_never_takes_an_effect_before_its_cause(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), emit_between_two_looks);
        struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
        assert_non_null(next_of_kind(&events, GCT_EV_world_restarted));
        assert_non_null(next_of_kind(&events, GCT_EV_mark));
        gct_reader_close(events.reader);
    }
}

#define GAP_US 5000U

static void emit_with_gaps(void)
{
    for (unsigned i = 0; i < 4; i++) {
        gct_emit_mark(NULL, NULL, i);
        /* Make sure that the drain has run, however busy the machine is. */
        wait_for_drain();
        g_usleep(GAP_US);
        wait_for_drain();
    }
}

static void assert_gaps_between_marks(unsigned count)
{
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    uint64_t earliest_ns = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_mark)); count--) {
        assert_true(event->time_ns >= earliest_ns);
        earliest_ns = event->time_ns + GAP_US * 1000;
    }
    assert_int_equal(count, 0);
    gct_reader_close(events.reader);
}

static void the_epoch_timer_gives_plain_events_their_time(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), emit_with_gaps);
        assert_gaps_between_marks(4);
    }
}

static sem_t at_commit;
static sem_t may_commit;

static int hold_each_commit(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)length;
    if (offset == 0) {
        sem_post(&at_commit);
        await(&may_commit);
    }
    return 0;
}

/* Under the smallest size limit, one transfer of a full ring takes many block sets. */
static void emit_during_a_long_transfer(void)
{
    sem_init(&at_commit, 0, 0);
    sem_init(&may_commit, 0, 0);
    stall_drain();
    for (unsigned i = 0; i < RINGFUL; i++)
        gct_emit_empty(NULL, 0);
    hooks.write = hold_each_commit;
    release_drain();
    await(&at_commit);
    for (unsigned i = 0; i < 3; i++) {
        gct_emit_mark(NULL, NULL, i);
        /* Waits for three commits, since one may only add a segment, and the epoch timer may have
         * to start. */
        for (unsigned commit = 0; commit < 3; commit++) {
            g_usleep(GAP_US);
            sem_post(&may_commit);
            await(&at_commit);
        }
    }
    hooks.write = NULL;
    sem_post(&may_commit);
}

static void the_epoch_timer_runs_during_a_long_transfer(void **state)
{
    (void)state;
    run_host(OBJECTS(.limit = 128U << 10), emit_during_a_long_transfer);
    assert_gaps_between_marks(3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_thread_keeps_its_order_and_its_time_never_falls),
        SCRATCH_TEST(phase_events_are_ordered_against_all_threads),
        SCRATCH_TEST(exact_order_is_one_total_order),
        SCRATCH_TEST(a_transfer_never_takes_an_effect_before_its_cause),
        SCRATCH_TEST(the_epoch_timer_gives_plain_events_their_time),
        SCRATCH_TEST(the_epoch_timer_runs_during_a_long_transfer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
