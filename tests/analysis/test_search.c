/* Tests the `info` and `grep` analyses, and the patterns with which users name things. */
#include "analyze/search/grep.h"
#include "analyze/search/info.h"
#include "scripted_trace.h"
#include "trace/name_pattern.h"

static const char objects[2][32];
static const char vtable;

/* The two objects have the same vtable, which stands for a different type each time. */
static struct gct_context two_objects(void)
{
    begin_trace();
    gct_emit_type_name(&vtable, "Plants.Tree");
    gct_emit_alloc(objects[0], &vtable, sizeof objects[0]);
    gct_emit_heap_size(8192);
    gct_emit_collection_begin(0, 0);
    gct_emit_collection_end(0, 0);
    gct_emit_heap_size(4096);
    gct_emit_type_name(&vtable, "Plants.Leaf");
    set_clock(1000);
    gct_emit_world_restarted(0);
    gct_emit_alloc(objects[1], &vtable, sizeof objects[1]);
    return end_trace();
}

static void info_counts_the_events_in_scope(void **state)
{
    (void)state;
    struct gct_context context = two_objects();
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    g_autoptr(gct_info) all = gct_info_collect(driver);
    gct_driver_run(driver);
    assert_int_equal(all->events_by_kind[GCT_EV_alloc], 2);
    assert_int_equal(all->peak_heap_bytes, 8192);
    assert_int_equal(all->threads->len, 1);

    context.scope.first_ns = 1000;
    g_autoptr(gct_info) end = gct_info_collect(driver);
    gct_driver_run(driver);
    assert_int_equal(end->events_by_kind[GCT_EV_alloc], 1);
    assert_int_equal(end->peak_heap_bytes, 0);
    close_trace(&context);
}

struct rows {
    size_t count;
    struct gct_event events[8];
    enum gct_grep_role roles[8];
};

static bool keep_row(void *state, const struct gct_event *event, enum gct_grep_role role)
{
    struct rows *rows = state;
    assert_true(rows->count < G_N_ELEMENTS(rows->events));
    rows->events[rows->count] = *event;
    rows->roles[rows->count++] = role;
    return true;
}

static gct_grep *run_grep(const struct gct_context *context, const struct gct_search *search,
                          struct rows *rows)
{
    *rows = (struct rows){0};
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_grep *grep = gct_grep_collect(driver, search, (struct gct_grep_sink){keep_row, true, rows});
    gct_driver_run(driver);
    return grep;
}

static void grep_follows_a_reused_vtable(void **state)
{
    (void)state;
    struct gct_context context = two_objects();
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_array_append_vals(kinds, &(unsigned){GCT_EV_alloc}, 1);
    struct gct_search search = {.addresses = none,
                                .vtables = none,
                                .kinds = kinds,
                                .types = (const char *const[]){"leaf", "Root", NULL},
                                .max_rows = UINT64_MAX};
    struct rows rows;
    g_autoptr(gct_grep) grep = run_grep(&context, &search, &rows);
    assert_int_equal(grep->hits, 1);
    assert_false(grep->has_more);
    assert_int_equal(rows.events[0].as.alloc.obj, (uintptr_t)objects[1]);
    assert_int_equal(grep->unknown_types->len, 1);
    assert_string_equal(grep->unknown_types->pdata[0], "Root");

    search.max_rows = 0;
    g_autoptr(gct_grep) cut = run_grep(&context, &search, &rows);
    assert_int_equal(rows.count, 0);
    assert_true(cut->has_more);
    close_trace(&context);
}

static void a_hit_gets_its_landmark_even_from_before_the_scope(void **state)
{
    (void)state;
    struct gct_context context = two_objects();
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_vals(addresses, &(uint64_t){(uintptr_t)&objects[1][8]}, 1);
    const struct gct_search search = {.addresses = addresses,
                                      .vtables = none,
                                      .kinds = none,
                                      .types = (const char *const[]){NULL},
                                      .max_rows = UINT64_MAX};
    for (context.scope.first_ns = 0; context.scope.first_ns <= 1000;
         context.scope.first_ns += 1000) {
        struct rows rows;
        gct_grep_free(run_grep(&context, &search, &rows));
        assert_int_equal(rows.count, 2);
        assert_int_equal(rows.roles[0], GCT_GREP_LANDMARK);
        assert_int_equal(rows.events[0].kind, GCT_EV_collection_end);
        assert_int_equal(rows.roles[1], GCT_GREP_HIT);
    }
    close_trace(&context);
}

static bool matches(const char *text, const char *name, enum gct_name_form form)
{
    g_autoptr(GPatternSpec) pattern = gct_name_pattern_new(text);
    return gct_name_matches(pattern, name, form);
}

static void a_pattern_may_leave_out_parts_of_a_name(void **state)
{
    (void)state;
    assert_true(matches("TREE", "Plants.Tree", GCT_TYPE_NAME));
    assert_false(matches("tree", "Plants.Tree", GCT_PLAIN_NAME));
    assert_false(matches("Tree>", "List<Plants.Tree>", GCT_TYPE_NAME));
    assert_true(matches("Tree:Build", "Plants.Tree:Build (int)", GCT_FUNCTION_NAME));
    assert_true(matches("bui*", "Plants.Tree:Build (int)", GCT_FUNCTION_NAME));
    assert_true(matches("make", "ns::make(int) at a.cc:3", GCT_FUNCTION_NAME));
    assert_true(matches("a.cc:3", "ns::make(int) at a.cc:3 (atomic)", GCT_TYPE_NAME));
    assert_true(matches("closure", "count at a.scm:3 (closure)", GCT_TYPE_NAME));
    assert_true(matches("ticket", "<ticket>", GCT_TYPE_NAME));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(info_counts_the_events_in_scope),
        SCRATCH_TEST(grep_follows_a_reused_vtable),
        SCRATCH_TEST(a_hit_gets_its_landmark_even_from_before_the_scope),
        cmocka_unit_test(a_pattern_may_leave_out_parts_of_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
