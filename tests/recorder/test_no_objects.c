/* Tests that GCT_NO_OBJECT_EVENTS removes the per-object events, including the evaluation of their
 * arguments, and no other events. */
#define GCT_NO_OBJECT_EVENTS
#include "recorder/host.h"

static unsigned evaluations;

static void note_evaluation(void)
{
    evaluations++;
}

static void check_evaluations(const char *name, enum gct_level level, bool has_fields)
{
    if ((evaluations > 0) != (has_fields && level != GCT_LEVEL_OBJECTS))
        fail_msg("%s is wrong in record_macros.h", name);
    evaluations = 0;
}

/* A row's fields expand to ", argument, argument", or to nothing. */
#define AS_ARGUMENT(type, name) , (note_evaluation(), (gct_##type##_parameter)0)
#define WITHOUT_COMMA(nothing, ...) __VA_ARGS__
#define CALL(function, ...) function(__VA_ARGS__)
#define CHECK(function, level, ...)             \
    CALL(function, WITHOUT_COMMA(__VA_ARGS__)); \
    check_evaluations(#function, level, sizeof #__VA_ARGS__ > 1);
#define AS_CHECKS(id, name, family, timing, level, match, fields, meaning) \
    CHECK(gct_emit_##name, GCT_LEVEL_##level, fields)                      \
    CHECK(gct_signal_##name, GCT_LEVEL_##level, fields)

static void emit_the_whole_table(void)
{
    assert_false(gct_wants(GCT_LEVEL_OBJECTS));
    assert_true(gct_wants(GCT_LEVEL_SAMPLED));
    GCT_EVENTS(AS_CHECKS, AS_ARGUMENT, GCT_SKIP_FIELD, )
}

static void only_object_events_are_compiled_out(void **state)
{
    (void)state;
    run_host(OBJECTS(), emit_the_whole_table);
    unsigned counts[GCT_KIND_LIMIT] = {0};
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    for (const struct gct_event *event; (event = next_event(&events));)
        counts[event->kind]++;
    gct_reader_close(events.reader);
#define AS_ASSERTION(id, name, family, timing, level, match, fields, meaning) \
    assert_int_equal(counts[id], GCT_LEVEL_##level == GCT_LEVEL_OBJECTS ? 0 : 2);
    GCT_EVENTS(AS_ASSERTION, GCT_SKIP_FIELD, GCT_SKIP_FIELD, )
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(only_object_events_are_compiled_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
