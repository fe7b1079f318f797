/* Tests events that the program declares, text and list fields, and mistakes in using them. */
#include "recorder/host.h"

#include <math.h>

#define DECLARING(specs) OBJECTS(.events = (specs), .event_count = G_N_ELEMENTS(specs))
#define FOREIGN(index) (GCT_FIRST_FOREIGN_KIND + GCT_USER_EVENT(index))
#define EVERY_TYPE "a:addr v:vtable u:u64 i:i64 b:flag f:f64 t:text l:list"

static const struct gct_event_spec every_timing[] = {
    {.name = "plain_one", .fields = EVERY_TYPE, .match = "in(a,u)"},
    {.name = "timed_one", .fields = EVERY_TYPE, .match = "", .timing = GCT_TIMING_TIMED},
    {.name = "phase_one", .fields = EVERY_TYPE, .match = "", .timing = GCT_TIMING_PHASE},
    {.name = "name_one", .fields = EVERY_TYPE, .timing = GCT_TIMING_NAME},
    {.name = "bare"},
};

static const uint64_t items[] = {UINT64_MAX, 0, 1ULL << 63, 7};

static void emit_every_type(void)
{
    const struct gct_u64_list list = {items, G_N_ELEMENTS(items)};
    const gct_value full[] = {gct_addr((void *)0x1001),
                              gct_vtable((void *)0x2000),
                              gct_u64(0x100),
                              gct_i64(INT64_MIN),
                              gct_flag(true),
                              gct_f64(-0.125),
                              gct_text("Größe\t\"x\"\n"),
                              gct_list(&list)};
    const gct_value blank[] = {gct_addr(NULL), gct_vtable(NULL), gct_u64(UINT64_MAX),
                               gct_i64(-1),    gct_flag(false),  gct_f64(NAN),
                               gct_text(NULL), gct_list(NULL)};
    for (unsigned i = 0; i <= GCT_TIMING_NAME; i++) {
        gct_emit(GCT_USER_EVENT(i), full, 8);
        gct_signal_emit(GCT_USER_EVENT(i), blank, 8);
    }
    gct_emit(GCT_USER_EVENT(4), NULL, 0);
}

static const gct_value *next_values(struct events *events, unsigned kind, unsigned present)
{
    const struct gct_event *event = next_event(events);
    assert_non_null(event);
    assert_int_equal(event->kind, kind);
    assert_int_equal(event->present, present);
    return event->as.values;
}

static void assert_full_then_blank(struct events *events, unsigned kind)
{
    const gct_value *values = next_values(events, kind, 0xff);
    assert_int_equal(values[0].u, 0x1001);
    assert_int_equal(values[1].u, 0x2000);
    assert_int_equal(values[2].u, 0x100);
    assert_true(values[3].i == INT64_MIN && values[4].i == 1 && values[5].f == -0.125);
    assert_string_equal(values[6].text, "Größe\t\"x\"\n");
    assert_int_equal(values[7].list->count, G_N_ELEMENTS(items));
    assert_memory_equal(values[7].list->items, items, sizeof items);

    values = next_values(events, kind, 0xff);
    assert_true(values[0].u == 0 && values[1].u == 0 && values[2].u == UINT64_MAX);
    assert_true(values[3].i == -1 && values[4].i == 0 && isnan(values[5].f));
    assert_string_equal(values[6].text, "");
    assert_int_equal(values[7].list->count, 0);
}

static void declared_events_keep_every_field_type(void **state)
{
    (void)state;
    run_host(DECLARING(every_timing), emit_every_type);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    for (unsigned i = 0; i <= GCT_TIMING_NAME; i++) {
        const struct gct_event_type *type = gct_reader_event_type(events.reader, FOREIGN(i));
        assert_string_equal(type->name, every_timing[i].name);
        for (unsigned field = 0; field < GCT_MAX_FIELDS; field++)
            assert_int_equal(type->fields[field].type, field);
        assert_full_then_blank(&events, FOREIGN(i));
    }
    next_values(&events, FOREIGN(4), 0);
    assert_null(next_event(&events));

    gct_filter *filter = gct_filter_new();
    gct_filter_add_address(filter, 0x1001);
    gct_reader_rewind(events.reader, filter);
    next_values(&events, FOREIGN(0), 0xff);
    next_values(&events, FOREIGN(3), 0xff);
    assert_null(next_event(&events));
    gct_reader_close(events.reader);
    gct_filter_free(filter);
}

static const struct gct_event_spec variants[] = {
    {.variant_of = GCT_EV_copy, .fields = "to:addr from:addr"},
    {.variant_of = GCT_EV_method_name, .fields = "name:text code_size:u64"},
    {.name = "costly", .level = GCT_LEVEL_OBJECTS},
};

static void emit_variants(void)
{
    for (unsigned round = 0; round < 2; round++) {
        gct_emit(GCT_USER_EVENT(0), (gct_value[]){gct_u64(20), gct_u64(10)}, 2);
        gct_emit(GCT_USER_EVENT(1), (gct_value[]){gct_text("Main"), gct_u64(30)}, 2);
        gct_emit(GCT_USER_EVENT(2), NULL, 0);
        gct_set_level(GCT_LEVEL_GC);
    }
}

static void a_variant_reads_as_its_built_in_event_and_has_its_level(void **state)
{
    (void)state;
    run_host(DECLARING(variants), emit_variants);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    const gct_value *values = next_values(&events, GCT_EV_copy, 0x3);
    assert_true(values[0].u == 10 && values[1].u == 20 && values[3].u == 0);
    values = next_values(&events, GCT_EV_method_name, 0xa);
    assert_string_equal(values[1].text, "Main");
    assert_int_equal(values[3].u, 30);
    next_values(&events, FOREIGN(2), 0);
    next_values(&events, GCT_EV_level_change, 0x1);
    next_values(&events, GCT_EV_method_name, 0xa);
    assert_null(next_event(&events));
    gct_reader_close(events.reader);
}

static void emit_long_data(void)
{
    g_autofree char *accented = g_strnfill(GCT_MAX_EVENT_DATA + 100, 'a');
    accented[GCT_MAX_EVENT_DATA - 1] = "é"[0];
    accented[GCT_MAX_EVENT_DATA] = "é"[1];
    gct_emit_image_load(NULL, accented, "guid");
    g_autofree char *not_utf8 = g_strnfill(GCT_MAX_EVENT_DATA + 100, '\xa0');
    gct_emit_type_name(NULL, not_utf8);
    static const uint64_t zeros[1500];
    const struct gct_u64_list list = {zeros, G_N_ELEMENTS(zeros)};
    gct_signal_cpu_sample(&list, &list);
}

static void long_texts_and_lists_are_cut_between_characters(void **state)
{
    (void)state;
    run_host(OBJECTS(), emit_long_data);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    const gct_value *values = next_values(&events, GCT_EV_image_load, 0x7);
    assert_int_equal(strlen(values[1].text), GCT_MAX_EVENT_DATA - 1);
    assert_string_equal(values[2].text, "g");
    values = next_values(&events, GCT_EV_type_name, 0x3);
    assert_int_equal(strlen(values[1].text), GCT_MAX_EVENT_DATA - 3);
    values = next_values(&events, GCT_EV_cpu_sample, 0x3);
    assert_int_equal(values[0].list->count, 1500);
    assert_int_equal(values[1].list->count, GCT_MAX_EVENT_DATA / 8 - 1500);
    gct_reader_close(events.reader);
}

static void emit_wrongly(void)
{
    const gct_value values[GCT_MAX_FIELDS + 1] = {{0}};
    gct_emit(GCT_EV_alloc, values, 2);
    gct_emit(GCT_EV_alloc, values, GCT_MAX_FIELDS + 1);
    gct_emit(GCT_EV_NONE, values, 0);
    gct_emit(GCT_USER_EVENT(0), values, 0);
    gct_emit(100000, values, 1);
    gct_signal_emit(GCT_EV_alloc, values, 2);
    gct_emit(GCT_EV_alloc, values, 3);
}

static void a_wrong_kind_or_count_is_reported_once_and_counted(void **state)
{
    (void)state;
    run_host_saying(OBJECTS(), emit_wrongly,
                    "gctrail: dropping an event: no kind 36 with 2 fields is declared");
    gct_reader *reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED);
    assert_int_equal(gct_reader_info(reader)->lost, 6);
    gct_reader_close(reader);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_alloc), 1);
}

static struct gct_config refused;

static void run_on_after_refusal(void)
{
    assert_false(gct_start(&refused));
    gct_emit(GCT_USER_EVENT(0), NULL, 0);
}

static void a_bad_declaration_is_named_and_the_host_runs_on(void **state)
{
    (void)state;
    static const struct {
        struct gct_event_spec spec;
        const char *problem;
    } cases[] = {
        {{.name = NULL}, "its name is not 1 to 31 *"},
        {{.name = "Upper"}, "its name is not *"},
        {{.name = "two words"}, "its name is not *"},
        {{.name = "a2345678901234567890123456789012"}, "its name is not *"},
        {{.name = "e", .fields = "a"}, "a field is not of the form name:type"},
        {{.name = "e", .fields = "a:u64,b:u64"}, "a field is not of the form name:type"},
        {{.name = "e", .fields = "a:int"}, "a field's type is not addr, *"},
        {{.name = "e", .fields = "a:u64 a:i64"}, "two fields have the same name"},
        {{.name = "e", .fields = EVERY_TYPE " x:u64"}, "it has more than 8 fields"},
        {{.name = "e", .fields = "entry:u64"}, "no field may be named entry, *"},
        {{.name = "e", .fields = "a:addr", .match = "eq(b)"}, "a match rule is not *"},
        {{.name = "e", .fields = "a:addr", .match = "in(a)"}, "a match rule is not *"},
        {{.name = "e", .fields = "a:text", .match = "eq(a)"}, "a match rule is not *"},
        {{.name = "e", .timing = GCT_TIMING_NAME + 1}, "its timing or level is out of range"},
        {{.variant_of = GCT_USER_EVENT(0)}, "it is a variant of no built-in event"},
        {{.variant_of = GCT_EV_copy, .fields = "obj:addr"}, "the built-in event has no field *"},
        {{.variant_of = GCT_EV_copy, .fields = "to:u64"}, "the built-in event has no field *"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct gct_event_spec specs[] = {{.name = "good"}, cases[i].spec};
        refused = *DECLARING(specs);
        g_autofree char *pattern = g_strconcat(
            "gctrail: not recording: declared event 1 is wrong: ", cases[i].problem, NULL);
        run_host_saying(NULL, run_on_after_refusal, pattern);
    }
    refused = (struct gct_config){.events = variants, .event_count = GCT_MAX_USER_EVENTS + 1};
    run_host_saying(NULL, run_on_after_refusal, "*: more than 64 events are declared");
    refused = (struct gct_config){.event_count = 1};
    run_host_saying(NULL, run_on_after_refusal, "*: event_count is 1, but events is NULL");
    assert_files("");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(declared_events_keep_every_field_type),
        SCRATCH_TEST(a_variant_reads_as_its_built_in_event_and_has_its_level),
        SCRATCH_TEST(long_texts_and_lists_are_cut_between_characters),
        SCRATCH_TEST(a_wrong_kind_or_count_is_reported_once_and_counted),
        SCRATCH_TEST(a_bad_declaration_is_named_and_the_host_runs_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
