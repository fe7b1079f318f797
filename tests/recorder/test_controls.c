/* Tests flushing, workers, levels, stopping and starting again. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <unistd.h>

static uint64_t skip_idle_transfers(uint64_t timeout_ns)
{
    return timeout_ns > 1000000 ? UINT64_MAX : timeout_ns;
}

static void flush_and_read(void)
{
    assert_complete(TRACE, GCT_ENDING_RECORDING, 0, 0);
    for (uint64_t count = 0; count < 2 * RINGFUL; count = 3 * count + 1) {
        emit_range(0, count, 3 * count + 1);
        gct_flush();
        assert_complete(TRACE, GCT_ENDING_RECORDING, 1, 3 * count + 1);
    }
}

static void a_live_reader_sees_all_that_was_flushed(void **state)
{
    (void)state;
    run_host(OBJECTS(), flush_and_read);
    run_host(OBJECTS(.order = GCT_ORDER_EXACT), flush_and_read);
}

static void await_heap_sizes(uint64_t count)
{
    while (count_of_kind(TRACE, GCT_EV_heap_size) < count)
        g_usleep(2000);
}

static void flush_soon_and_read(void)
{
    hooks.drain_sleep = skip_idle_transfers;
    stall_drain();
    gct_emit_heap_size(1);
    gct_flush_soon();
    assert_int_equal(count_of_kind(TRACE, GCT_EV_heap_size), 0);
    release_drain();
    await_heap_sizes(1);
    gct_emit_heap_size(2);
    gct_flush_soon();
    await_heap_sizes(2);
}

static void flush_soon_returns_at_once_and_flushes_later(void **state)
{
    (void)state;
    run_host(OBJECTS(), flush_soon_and_read);
}

static void idle_and_read(void)
{
    gct_emit_heap_size(1);
    await_heap_sizes(1);
}

static void an_idle_programs_events_reach_a_live_reader(void **state)
{
    (void)state;
    run_host(OBJECTS(), idle_and_read);
}

/* Each event stores its expected thread and worker in its own fields. */
static void work_as(unsigned index)
{
    const uint16_t workers[] = {0, (uint16_t)(index + 1), UINT16_MAX, 0};
    const void *self = (void *)gct_thread_id();
    assert_int_equal(gct_thread_id(), gettid());
    for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
        if (i > 0)
            gct_set_worker(workers[i]);
        gct_emit_mark(self, NULL, workers[i]);
        gct_signal_mark(self, NULL, workers[i]);
        gct_emit_mark(self, NULL, workers[i]);
    }
}

static void run_workers(void)
{
    run_writers(3, work_as);
}

static void events_carry_their_thread_and_worker(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), run_workers);
        struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
        unsigned count = 0;
        for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_mark)); count++) {
            assert_int_equal(event->thread, event->as.mark.obj);
            assert_int_equal(event->worker, event->as.mark.size);
        }
        assert_int_equal(count, 3 * 4 * 3);
        gct_reader_close(events.reader);
    }
}

static void emit_at_each_level(void)
{
    gct_emit_heap_size(0);
    gct_emit_alloc_sample(NULL, NULL, 0, 0, 0);
    gct_emit_alloc(NULL, NULL, 0);
    gct_signal_mark(NULL, NULL, 0);
    gct_emit(GCT_EV_empty, (gct_value[]){gct_addr(NULL), gct_u64(0)}, 2);
}

static void change_levels(void)
{
    emit_at_each_level();
    const enum gct_level levels[] = {GCT_LEVEL_OBJECTS, GCT_LEVEL_GC};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        gct_set_level(levels[i]);
        gct_set_level(levels[i]);
        gct_set_level(GCT_LEVEL_DEFAULT);
        gct_set_level(GCT_LEVEL_OBJECTS + 1);
        assert_true(gct_wants(GCT_LEVEL_GC));
        assert_int_equal(gct_wants(GCT_LEVEL_OBJECTS), levels[i] == GCT_LEVEL_OBJECTS);
        emit_at_each_level();
    }
}

static void the_level_changes_while_recording(void **state)
{
    (void)state;
    run_host(&(struct gct_config){0}, change_levels);
    g_autoptr(GString) sequence = g_string_new("");
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    for (const struct gct_event *event; (event = next_event(&events));)
        g_string_append_printf(sequence, "%s(%d) ",
                               gct_reader_event_type(events.reader, event->kind)->name,
                               (int)event->as.values[0].u);
    assert_string_equal(sequence->str,
                        "heap_size(0) alloc_sample(0) "
                        "level_change(3) heap_size(0) alloc_sample(0) alloc(0) mark(0) "
                        "empty(0) level_change(1) heap_size(0) ");
    assert_int_equal(gct_reader_info(events.reader)->lost, 0);
    gct_reader_close(events.reader);
}

static void expect_objects_then_release(void)
{
    hooks.wait = NULL;
    assert_true(gct_wants(GCT_LEVEL_OBJECTS));
    release_drain();
}

static bool shifts_the_wait;

/* Changes the level until the ring is full, and one change has to wait. */
static void change_levels_in_a_full_ring(void)
{
    stall_drain();
    if (shifts_the_wait)
        gct_emit_heap_size(0);
    hooks.wait = expect_objects_then_release;
    while (hooks.wait) {
        gct_set_level(GCT_LEVEL_GC);
        gct_set_level(GCT_LEVEL_OBJECTS);
    }
}

static void no_event_is_missing_while_the_trace_claims_its_level(void **state)
{
    (void)state;
    /* In one run the change that has to wait raises the level, and in the other it lowers it. */
    run_host(OBJECTS(), change_levels_in_a_full_ring);
    shifts_the_wait = true;
    run_host(OBJECTS(), change_levels_in_a_full_ring);
}

static void call_everything(void)
{
    assert_false(gct_wants(GCT_LEVEL_GC));
    assert_null(gct_output_path());
    assert_int_equal(gct_sample(1 << 20), 0);
    gct_thread_attach();
    gct_set_level(GCT_LEVEL_OBJECTS);
    gct_set_worker(1);
    emit_range(1, 0, 200);
    signal_numbered(1, 0);
    gct_emit(0, NULL, 0);
    gct_flush();
    gct_flush_soon();
    gct_stop();
}

static void calls_do_nothing_without_a_recording(void **state)
{
    (void)state;
    run_host(NULL, call_everything);
    assert_files("");
}

static void record_twice(void)
{
    assert_true(gct_start(OBJECTS(.output = "first.gct")));
    emit_range(0, 0, 1000);
    gct_stop();
    assert_complete("first.gct", GCT_ENDING_CLOSED, 1, 1000);
    call_everything();
    assert_true(gct_start(OBJECTS(.output = "second.gct", .order = GCT_ORDER_EXACT)));
    emit_range(0, 0, 500);
}

static void a_stopped_recorder_starts_again(void **state)
{
    (void)state;
    run_host(NULL, record_twice);
    assert_complete("first.gct", GCT_ENDING_CLOSED, 1, 1000);
    assert_complete("second.gct", GCT_ENDING_CLOSED, 1, 500);
    assert_files("first.gct second.gct");
}

static void start_again(void)
{
    assert_false(gct_start(OBJECTS(.output = "other.gct")));
    assert_false(gct_start(NULL));
    emit_range(0, 0, 10);
}

static void a_second_start_is_ignored(void **state)
{
    (void)state;
    run_host_saying(OBJECTS(), start_again,
                    "gctrail: already recording; a second start is ignored");
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 10);
    assert_files(TRACE);
}

static void write_or_restart(unsigned writer)
{
    for (unsigned round = 0; round < 8; round++) {
        if (writer < 2) {
            emit_range(writer, round * RINGFUL, (round + 1) * RINGFUL);
            continue;
        }
        gct_stop();
        g_autofree char *path = g_strdup_printf("%u.gct", round);
        assert_true(gct_start(OBJECTS(.output = path, .order = round % 2)));
    }
}

static void restart_under_running_threads(void)
{
    run_writers(3, write_or_restart);
}

static void restarts_under_running_threads_tear_no_event(void **state)
{
    (void)state;
    run_host(OBJECTS(), restart_under_running_threads);
    for (unsigned round = 0; round < 8; round++) {
        g_autofree char *path = g_strdup_printf("%u.gct", round);
        assert_int_equal(tally_trace(path, GCT_ENDING_CLOSED).lost, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_live_reader_sees_all_that_was_flushed),
        SCRATCH_TEST(flush_soon_returns_at_once_and_flushes_later),
        SCRATCH_TEST(an_idle_programs_events_reach_a_live_reader),
        SCRATCH_TEST(events_carry_their_thread_and_worker),
        SCRATCH_TEST(the_level_changes_while_recording),
        SCRATCH_TEST(no_event_is_missing_while_the_trace_claims_its_level),
        SCRATCH_TEST(calls_do_nothing_without_a_recording),
        SCRATCH_TEST(a_stopped_recorder_starts_again),
        SCRATCH_TEST(a_second_start_is_ignored),
        SCRATCH_TEST(restarts_under_running_threads_tear_no_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
