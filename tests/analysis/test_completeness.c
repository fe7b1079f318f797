/* Tests the times of a scope, and what a result says about the completeness of its trace. */
#include "scripted_trace.h"
#include "trace/completeness.h"
#include "trace/times.h"

static struct gct_context two_pauses(void)
{
    begin_trace();
    for (uint64_t start_ns = 1000; start_ns <= 2000; start_ns += 1000) {
        set_clock(start_ns);
        gct_emit_world_stopping(0);
        set_clock(start_ns + 100);
        gct_emit_world_restarted(0);
    }
    return end_trace();
}

static uint64_t entry_at_time(const struct gct_context *context, uint64_t time_ns)
{
    struct events events = {.reader = context->reader};
    gct_reader_rewind(context->reader, NULL);
    const struct gct_event *event = next_event(&events);
    while (event->time_ns < time_ns)
        event = next_event(&events);
    return event->entry;
}

static void a_scope_of_entries_has_times(void **state)
{
    (void)state;
    struct gct_context context = two_pauses();
    context.scope.first_entry = entry_at_time(&context, 1100);
    context.scope.last_entry = entry_at_time(&context, 2000);
    struct gct_time_span span = gct_scope_times(&context);
    assert_int_equal(span.first_ns, 1100);
    assert_int_equal(span.last_ns, 2000);
    assert_int_equal(gct_time_of_entry(&context, 1000000), 2100);
    close_trace(&context);
}

static void traits_can_make_a_closed_trace_incomplete(void **state)
{
    (void)state;
    struct gct_context context = two_pauses();
    struct gct_completeness completeness = gct_completeness_of(&context);
    assert_true(gct_is_complete(&completeness, GCT_ALL_FAMILIES));
    assert_false(gct_scope_is_empty(&context));

    context.traits.lacks_first_pieces = true;
    completeness = gct_completeness_of(&context);
    assert_false(gct_is_complete(&completeness, GCT_ALL_FAMILIES));
    close_trace(&context);
}

static void a_scope_between_events_is_empty(void **state)
{
    (void)state;
    struct gct_context context = two_pauses();
    context.scope.first_ns = 1200;
    context.scope.last_ns = 1900;
    assert_true(gct_scope_is_empty(&context));
    context.scope.last_ns = 2000;
    assert_false(gct_scope_is_empty(&context));
    close_trace(&context);
}

static unsigned passes;

static void count_pass(double fraction)
{
    passes += fraction == 1;
}

/* A page has many results, so each pass that is made here would be made many times. */
static void completeness_makes_no_pass_to_the_start_of_the_scope(void **state)
{
    (void)state;
    struct gct_context context = two_pauses();
    context.scope.first_entry = entry_at_time(&context, 2000);
    context.progress = count_pass;
    passes = 0;
    gct_completeness_of(&context);
    assert_int_equal(gct_scope_last_ns(&context), UINT64_MAX);
    assert_int_equal(passes, 0);
    assert_int_equal(gct_scope_first_ns(&context), 2000);
    assert_int_equal(passes, 1);
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_scope_of_entries_has_times),
        SCRATCH_TEST(traits_can_make_a_closed_trace_incomplete),
        SCRATCH_TEST(a_scope_between_events_is_empty),
        SCRATCH_TEST(completeness_makes_no_pass_to_the_start_of_the_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
