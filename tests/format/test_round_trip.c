/* Checks that the reader gives back exactly the events that were emitted. */
#include "random_trace.h"

#include <gctrail/record.h>
#include <string.h>

static void round_trip(size_t events, size_t longest_run)
{
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GArray) expected = record_random_trace("trace.gct", random, events, longest_run);
    g_autoptr(outcome_t) got = read_path("trace.gct");
    assert_undamaged(got);
    assert_int_equal(got->info.lost, 0);
    guint next = 0;
    uint64_t time_ns = 0;
    for (guint i = 0; i < got->events->len; i++) {
        const struct kept *event = EVENT_AT(got, i);
        assert_int_equal(event->entry, i);
        assert_in_range(event->time_ns, time_ns, got->info.end_ns);
        time_ns = event->time_ns;
        struct kept wanted = g_array_index(expected, struct kept, MIN(next, expected->len - 1));
        wanted.entry = i;
        wanted.time_ns = time_ns;
        if (memcmp(event, &wanted, sizeof wanted) == 0)
            next++;
        else if (event->kind != GCT_EV_recorder_wait)
            assert_memory_equal(event, &wanted, sizeof wanted);
    }
    assert_int_equal(next, expected->len);
}

static void every_kind_mixed(void **state)
{
    (void)state;
    round_trip(20000, 2);
}

static void runs_that_fill_tiles(void **state)
{
    (void)state;
    round_trip(40000, 1500);
}

static void named_members_hold_the_fields(void **state)
{
    (void)state;
    static char too_long[GCT_MAX_EVENT_DATA + 10];
    memset(too_long, 'x', sizeof too_long - 1);
    assert_true(gct_start(
        &(struct gct_config){.output = "trace.gct", .order = GCT_ORDER_EXACT, .runtime = "a\tb"}));
    gct_emit_world_stopping(-1);
    gct_emit_counter_float(7, -2.5);
    gct_emit_image_load((void *)0x10, too_long, "no room");
    gct_emit_cpu_sample(NULL, &(struct gct_u64_list){(const uint64_t[]){5, 3}, 2});
    gct_stop();

    gct_reader *reader = open_trace("trace.gct");
    assert_string_equal(gct_reader_property(reader, "runtime"), "a\tb");
    assert_null(gct_reader_property(reader, "no such key"));
    const struct gct_event *events = NULL;
    assert_int_equal(gct_reader_next(reader, &events), 5);
    assert_int_equal(events[0].as.world_stopping.generation, -1);
    assert_true(GCT_HAS(&events[0], world_stopping, generation));
    assert_false(GCT_HAS(&events[0], world_stopping, timestamp));
    assert_true(events[1].as.counter_float.value == -2.5);
    assert_int_equal(strlen(events[2].as.image_load.path.text), GCT_MAX_EVENT_DATA);
    assert_string_equal(events[2].as.image_load.guid.text, "");
    assert_int_equal(events[3].as.cpu_sample.addresses.list->count, 0);
    assert_int_equal(events[3].as.cpu_sample.methods.list->items[1], 3);
    assert_int_equal(events[3].as.cpu_sample.il_offsets.list->count, 0);
    assert_int_equal(events[4].kind, GCT_EV_resident_size);
    assert_int_equal(gct_reader_next(reader, &events), 0);
    assert_int_equal(gct_reader_next(reader, &events), 0);

    assert_int_equal(gct_reader_event_type(reader, GCT_EV_cpu_sample)->fields_in_trace, 3);
    assert_true(gct_reader_event_type(reader, GCT_EV_cpu_sample)->in_trace);
    assert_false(gct_reader_event_type(reader, GCT_EV_alloc)->in_trace);
    assert_null(gct_reader_event_type(reader, GCT_KIND_LIMIT));
    gct_reader_close(reader);
}

static void a_running_recording_reads_as_a_prefix(void **state)
{
    (void)state;
    assert_true(gct_start(&(struct gct_config){.output = "trace.gct"}));
    g_autoptr(outcome_t) empty = read_path("trace.gct");
    gct_emit_heap_size(4096);
    gct_flush();
    g_autoptr(outcome_t) got = read_path("trace.gct");
    gct_stop();
    assert_undamaged(empty);
    assert_int_equal(empty->events->len, 0);
    assert_undamaged(got);
    assert_int_equal(got->info.ending, GCT_ENDING_RECORDING);
    assert_int_equal(got->events->len, 1);
    assert_int_equal(EVENT_AT(got, 0)->values[0], 4096);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_kind_mixed),
        SCRATCH_TEST(runs_that_fill_tiles),
        SCRATCH_TEST(named_members_hold_the_fields),
        SCRATCH_TEST(a_running_recording_reads_as_a_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
