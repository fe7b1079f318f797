/* Tests that a thread with a full ring waits or drops events, and that the trace reports it. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <signal.h>

#define WRITERS 3
#define STALL_US 20000U

static void release_after_a_while(void)
{
    hooks.wait = NULL;
    g_usleep(STALL_US);
    release_drain();
}

static void overfill_and_wait(void)
{
    stall_drain();
    hooks.wait = release_after_a_while;
    emit_range(0, 0, RINGFUL);
    assert_null(hooks.wait);
}

static void a_full_ring_waits_and_records_the_wait(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), overfill_and_wait);
        assert_complete(TRACE, GCT_ENDING_CLOSED, 1, RINGFUL);
        uint64_t thread = tally_trace(TRACE, GCT_ENDING_CLOSED).writers[0].thread;
        struct events events = {.reader = open_trace(TRACE)};
        const struct gct_event *wait = next_of_kind(&events, GCT_EV_recorder_wait);
        assert_non_null(wait);
        assert_int_equal(wait->thread, thread);
        assert_in_range(wait->as.recorder_wait.duration_ns, STALL_US * 1000, wait->time_ns);
        gct_reader_close(events.reader);
    }
}

static void overfill(void)
{
    stall_drain();
    emit_range(0, 0, 2 * RINGFUL);
}

static void overfill_and_go_on(void)
{
    overfill();
    release_drain();
    gct_flush();
    emit_range(0, 2 * RINGFUL, 2 * RINGFUL + 10);
}

static void overfill_and_die(void)
{
    overfill();
    raise(SIGKILL);
}

static void assert_drops_add_up(enum gct_ending ending, uint64_t emitted)
{
    struct tally tally = tally_trace(TRACE, ending);
    assert_true(tally.lost > RINGFUL);
    assert_int_equal(tally.writers[0].count + tally.lost, emitted);
    assert_int_equal(tally.waits, 0);
    /* Names and phase events are never dropped. */
    assert_int_equal(tally.writers[0].names, names_among(emitted));
    assert_int_equal(count_of_kind(TRACE, GCT_EV_heap_size), (emitted + 155) / 256);
}

static void a_full_ring_drops_and_counts_each_drop(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order, .on_full = GCT_ON_FULL_DROP), overfill_and_go_on);
        assert_drops_add_up(GCT_ENDING_CLOSED, 2 * RINGFUL + 10);
        assert_int_equal(tally_trace(TRACE, GCT_ENDING_CLOSED).writers[0].end, 2 * RINGFUL + 10);
    }
}

static void the_count_of_drops_survives_a_kill(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(.on_full = GCT_ON_FULL_DROP), overfill_and_die), SIGKILL);
    assert_drops_add_up(GCT_ENDING_KILLED, 2 * RINGFUL);
}

static void overfill_with_phases(void)
{
    stall_drain();
    hooks.wait = release_after_a_while;
    for (unsigned i = 0; i < RINGFUL; i++)
        gct_emit_collection_begin(i, 0);
    assert_null(hooks.wait);
}

static void phase_events_wait_even_when_others_drop(void **state)
{
    (void)state;
    run_host(OBJECTS(.on_full = GCT_ON_FULL_DROP), overfill_with_phases);
    assert_int_equal(tally_trace(TRACE, GCT_ENDING_CLOSED).lost, 0);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_collection_begin), RINGFUL);
}

static void write_much(unsigned writer)
{
    emit_range(writer, 0, 5 * RINGFUL);
}

static void race_the_drain(void)
{
    run_writers(WRITERS, write_much);
}

static void drops_add_up_while_the_drain_runs(void **state)
{
    (void)state;
    run_host(OBJECTS(.on_full = GCT_ON_FULL_DROP), race_the_drain);
    struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
    uint64_t accounted = tally.lost;
    for (unsigned i = 0; i < WRITERS; i++)
        accounted += tally.writers[i].count;
    assert_int_equal(accounted, WRITERS * 5 * RINGFUL);
}

static void discarding_never_blocks_and_keeps_nothing(void **state)
{
    (void)state;
    run_host(OBJECTS(.discard = true), race_the_drain);
    assert_complete(TRACE, GCT_ENDING_DISCARDED, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_full_ring_waits_and_records_the_wait),
        SCRATCH_TEST(a_full_ring_drops_and_counts_each_drop),
        SCRATCH_TEST(the_count_of_drops_survives_a_kill),
        SCRATCH_TEST(phase_events_wait_even_when_others_drop),
        SCRATCH_TEST(drops_add_up_while_the_drain_runs),
        SCRATCH_TEST(discarding_never_blocks_and_keeps_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
