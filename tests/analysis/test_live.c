/* Tests the parts of the live model's view that only the screen shows. */
#include "analyze/live/live.h"
#include "base/units.h"
#include "scripted_trace.h"

static bool consume(void *live, const struct gct_event *events, size_t count)
{
    gct_live_add(live, events, count);
    return true;
}

static gct_live_view *view_of_trace(struct gct_live_request request)
{
    struct gct_context context = end_trace();
    gct_live *live = gct_live_new(&context, GCT_ALLOCS_BY_SITE);
    gct_run_pass(&context, (struct gct_consumer){.filter = gct_live_begin(live, GCT_NAMES_ADDED, 0),
                                                 .consume = consume,
                                                 .state = live});
    gct_live_settle(live, true);
    gct_live_view *view = gct_live_look(live, &request);
    gct_live_free(live);
    close_trace(&context);
    return view;
}

static void a_long_run_keeps_its_spikes_and_its_latest_pauses(void **state)
{
    (void)state;
    begin_trace();
    for (uint64_t second = 0; second < 1000; second++) {
        set_clock(second * GCT_NS_PER_S);
        gct_emit_heap_size(second == 500 ? 9000 : 1000);
        gct_emit_heap_size(1000);
        gct_emit_alloc_sample(8, 1, 64, 3000, 0);
        gct_emit_world_stopping(0);
        set_clock(second * GCT_NS_PER_S + (second == 500 ? 70 : 10));
        gct_emit_world_restarted(0);
    }
    g_autoptr(gct_live_view) view = view_of_trace((struct gct_live_request){0});
    assert_int_equal(view->point_ns, 2 * GCT_NS_PER_S);
    assert_int_equal(view->point_count, 500);
    for (unsigned i = 0; i < 499; i++) {
        assert_int_equal(view->points[i].heap_bytes, i == 250 ? 9000 : 1000);
        assert_int_equal(view->points[i].max_pause_ns, i == 250 ? 70 : 10);
        assert_int_equal(view->points[i].bytes_per_second, 3000);
        assert_int_equal(view->points[i].resident_bytes, GCT_LIVE_UNKNOWN);
    }
    assert_int_equal(view->pause_count, 1000);
    assert_int_equal(view->pause_total_ns, 10060);
    assert_int_equal(view->recent_pause_count, GCT_LIVE_MAX_PAUSES);
    assert_int_equal(view->recent_pauses[0].start_ns, 999 * GCT_NS_PER_S);
}

static void a_view_has_the_first_row_of_each_order_with_its_stacks(void **state)
{
    (void)state;
    static const char *const methods[] = {"App:Early ()", "App:Late ()", "App:Small ()",
                                          "App:Main ()"};
    begin_trace();
    for (uint64_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        gct_emit_method_name(i + 1, methods[i]);
        gct_emit_stack_frame(i + 1, 0, i + 1);
    }
    gct_emit_stack_frame(5, 4, 1);
    gct_emit_alloc_sample(8, 1, 64, 4000, 1);
    gct_emit_alloc_sample(8, 1, 64, 5000, 5);
    set_clock(10 * GCT_NS_PER_S);
    gct_emit_alloc_sample(8, 1, 64, 2000, 2);
    gct_emit_alloc_sample(8, 1, 64, 1000, 3);
    g_autoptr(gct_live_view) view =
        view_of_trace((struct gct_live_request){.rows = 1, .needs_every_order = true});
    assert_int_equal(view->rows->len, 2);
    assert_int_equal(view->omitted_rows, 1);
    const struct gct_live_row *early = gct_live_row_at(view, 0);
    assert_string_equal(early->site->name, methods[0]);
    assert_int_equal(early->stack_count, 2);
    assert_int_equal(early->stacks[0].allocated_bytes, 5000);
    assert_string_equal(gct_name_of(early->stacks[0].frames->pdata[1]), methods[3]);
    gct_live_view_sort(view, GCT_LIVE_BY_RATE);
    assert_string_equal(gct_live_row_at(view, 0)->site->name, methods[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_long_run_keeps_its_spikes_and_its_latest_pauses),
        SCRATCH_TEST(a_view_has_the_first_row_of_each_order_with_its_stacks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
