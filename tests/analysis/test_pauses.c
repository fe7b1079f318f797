/* Tests the `pauses` analysis, its tracker of activities, and the timeline that builds on it. */
#include "analyze/pauses/activities.h"
#include "analyze/pauses/timeline.h"
#include "base/units.h"
#include "scripted_trace.h"

#include <unistd.h>

#define MS GCT_NS_PER_MS

static void emit_pause(uint64_t start_ns, uint64_t duration_ns, int64_t generation)
{
    set_clock(start_ns);
    gct_emit_world_stopping(0);
    gct_emit_collection_begin(0, generation);
    set_clock(start_ns + duration_ns);
    gct_emit_collection_end(0, generation);
    gct_emit_world_restarted(generation);
}

static gct_pauses *find_pauses(const struct gct_context *context)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_pauses *pauses = gct_pauses_collect(driver);
    gct_driver_run(driver);
    return pauses;
}

/* The pauses take 1, 4 and 1 ms of a run of 10 ms, and 1000 bytes are allocated after the first. */
static struct gct_context three_pauses(void)
{
    static const char object[8];
    begin_trace();
    emit_pause(0, MS, 0);
    gct_emit_alloc(object, object, 1000);
    emit_pause(3 * MS, 4 * MS, 1);
    gct_emit_heap_size(4096);
    emit_pause(9 * MS, MS, 0);
    return end_trace();
}

static void pauses_have_statistics(void **state)
{
    (void)state;
    struct gct_context context = three_pauses();
    g_autoptr(gct_pauses) pauses = find_pauses(&context);
    const struct gct_pause_statistics *statistics = &pauses->statistics;
    assert_true(pauses->are_known);
    assert_true(gct_is_complete(&pauses->completeness, GCT_ALL_FAMILIES));
    assert_int_equal(gct_length_of(pauses->period), 10 * MS);
    assert_int_equal(statistics->durations.count, 3);
    assert_int_equal(statistics->durations.total_ns, 6 * MS);
    assert_int_equal(statistics->durations.p50_ns, MS);
    assert_int_equal(statistics->durations.p90_ns, 4 * MS);
    assert_ptr_equal(statistics->longest_first->pdata[0], gct_pause_at(pauses->list, 1));
    assert_int_equal(gct_pause_at(pauses->list, 1)->work, GCT_WORK_MAJOR);
    assert_int_equal(statistics->generations->len, 2);
    assert_int_equal(statistics->histogram->len, 2);
    assert_int_equal(g_array_index(statistics->histogram, struct gct_pause_bucket, 0).count, 2);
    /* The worst 8 ms hold the long pause and one short one. */
    assert_true(gct_minimum_utilisation(pauses->list, pauses->period, 8 * MS).share == 0.375);
    close_trace(&context);
}

static void pauses_are_unknown_without_a_clock(void **state)
{
    (void)state;
    struct gct_context context = three_pauses();
    context.traits.has_clock = false;
    g_autoptr(gct_pauses) pauses = find_pauses(&context);
    double share = 0;
    assert_false(pauses->are_known);
    assert_false(gct_paused_share(pauses, &share));
    close_trace(&context);
}

static void a_scope_keeps_the_pauses_that_begin_in_it(void **state)
{
    (void)state;
    struct gct_context context = three_pauses();
    context.scope.first_ns = MS / 2;
    context.scope.last_ns = 4 * MS;
    g_autoptr(gct_pauses) pauses = find_pauses(&context);
    assert_int_equal(pauses->list->len, 1);
    assert_int_equal(pauses->period.first_ns, MS);
    assert_int_equal(pauses->period.last_ns, 7 * MS);
    assert_int_equal(pauses->collections, 1);
    assert_int_equal(pauses->collection_times[0].count, 2);
    close_trace(&context);
}

static void a_scope_keeps_the_pauses_of_its_threads(void **state)
{
    (void)state;
    struct gct_context context = three_pauses();
    const uint64_t threads[] = {UINT64_MAX, (uint64_t)gettid()};
    context.scope.threads = threads;
    for (size_t count = 1; count <= G_N_ELEMENTS(threads); count++) {
        context.scope.thread_count = count;
        g_autoptr(gct_pauses) pauses = find_pauses(&context);
        assert_int_equal(pauses->list->len, count == 1 ? 0 : 3);
        assert_int_equal(pauses->collections, pauses->list->len);
    }
    close_trace(&context);
}

static void a_concurrent_collection_is_timed_only_in_its_own_pauses(void **state)
{
    (void)state;
    begin_trace();
    gct_emit_world_stopping(1);
    gct_emit_concurrent_start();
    gct_emit_collection_begin(0, 1);
    set_clock(10);
    gct_emit_world_restarting(1);
    gct_emit_world_restarted(1);
    emit_pause(100, 7, 0);
    set_clock(200);
    gct_emit_world_stopping(1);
    gct_emit_world_stopped(1);
    gct_emit_concurrent_finish();
    set_clock(220);
    gct_emit_collection_end(0, 1);
    gct_emit_world_restarted(1);
    struct gct_context context = end_trace();
    g_autoptr(gct_pauses) pauses = find_pauses(&context);
    assert_int_equal(pauses->concurrent_collections, 1);
    assert_int_equal(gct_pause_at(pauses->list, 0)->work, GCT_WORK_CONCURRENT_START);
    assert_int_equal(pauses->collection_times[0].total_ns, 7);
    assert_int_equal(pauses->collection_times[1].total_ns, 30);
    close_trace(&context);
}

static void keep_activity(void *activities, const struct gct_activity *activity)
{
    g_array_append_vals(activities, activity, 1);
}

static void a_missing_end_is_never_guessed(void **state)
{
    (void)state;
    begin_trace();
    gct_emit_world_stopping(0);
    emit_pause(100, 10, 0);
    gct_emit_world_stopping(0);
    struct gct_context context = end_trace();
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct gct_activity));
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    gct_activities_stream(driver, 1U << GCT_ACTIVITY_PAUSE, keep_activity, found);
    g_autoptr(gct_pauses) pauses = gct_pauses_collect(driver);
    gct_driver_run(driver);

    const struct gct_activity *activities = (const void *)found->data;
    assert_int_equal(found->len, 3);
    assert_int_equal(activities[0].outcome, GCT_ACTIVITY_END_MISSING);
    assert_int_equal(activities[1].outcome, GCT_ACTIVITY_ENDED);
    assert_int_equal(activities[1].end_ns, 110);
    assert_int_equal(activities[2].outcome, GCT_ACTIVITY_UNFINISHED);
    assert_int_equal(pauses->list->len, 1);
    assert_int_equal(pauses->missing_ends, 1);
    assert_true(pauses->ends_in_pause);
    close_trace(&context);
}

static void a_timeline_spreads_allocations_if_only_pauses_have_times(void **state)
{
    (void)state;
    struct gct_context context = three_pauses();
    for (int spreads = 0; spreads <= 1; spreads++) {
        context.traits.times_only_pauses = spreads;
        g_autoptr(gct_driver) driver = gct_driver_new(&context);
        g_autoptr(gct_pauses) pauses = gct_pauses_collect(driver);
        g_autoptr(gct_timeline) timeline = gct_timeline_collect(driver, pauses);
        gct_driver_run(driver);
        assert_int_equal(timeline->bin_count, 10);
        assert_int_equal(timeline->shown_pauses->len, 3);
        assert_int_equal(timeline->bins[4].paused_ns, MS);
        assert_int_equal(timeline->bins[7].sizes[GCT_GAUGE_HEAP_SIZE].peak.bytes, 4096);
        assert_int_equal(timeline->averages_allocation, spreads);
        assert_int_equal(timeline->bins[1].allocated_bytes, spreads ? 500 : 1000);
        assert_int_equal(timeline->bins[2].allocated_bytes, spreads ? 500 : 0);
    }
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(pauses_have_statistics),
        SCRATCH_TEST(pauses_are_unknown_without_a_clock),
        SCRATCH_TEST(a_scope_keeps_the_pauses_that_begin_in_it),
        SCRATCH_TEST(a_scope_keeps_the_pauses_of_its_threads),
        SCRATCH_TEST(a_concurrent_collection_is_timed_only_in_its_own_pauses),
        SCRATCH_TEST(a_missing_end_is_never_guessed),
        SCRATCH_TEST(a_timeline_spreads_allocations_if_only_pauses_have_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
