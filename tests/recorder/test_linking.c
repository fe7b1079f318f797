/* Tests linking and loading the libraries from other programs. */
#include "recorder/host.h"

#include <dlfcn.h>

static char *output_of(const char *const *arguments)
{
    char *output = NULL;
    int status = -1;
    assert_true(g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                             &output, NULL, &status, NULL));
    assert_int_equal(status, 0);
    return output;
}

static void assert_allocations(const char *path, uint64_t expected)
{
    struct events events = {.reader = open_whole_trace(path, GCT_ENDING_CLOSED)};
    const struct gct_event *event = next_of_kind(&events, GCT_EV_type_name);
    assert_non_null(event);
    assert_string_equal(event->as.type_name.name.text, "std::pair<int, int>");
    uint64_t type = event->as.type_name.vtable;
    uint64_t bytes = 0;
    while ((event = next_of_kind(&events, GCT_EV_alloc)))
        bytes += event->as.alloc.vtable == type ? event->as.alloc.size : 0;
    assert_int_equal(bytes, expected);
    gct_reader_close(events.reader);
    assert_int_equal(count_of_kind(path, GCT_EV_concurrent_start), 1);
    assert_int_equal(count_of_kind(path, GCT_EV_collector_design), 1);
    assert_int_equal(count_of_kind(path, GCT_EV_walk_reference), expected > 0 ? 2 : 0);
}

static void cxx_records_through_either_library(void **state)
{
    (void)state;
    const char *const hosts[] = {CXX_HOST_STATIC, CXX_HOST_SHARED};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        g_free(output_of((const char *[]){"env", "GCTRAIL=level=objects", hosts[i], NULL}));
        assert_allocations(TRACE, 200000);
    }
    g_free(output_of((const char *[]){"env", "GCTRAIL=level=objects", CXX_HOST_NO_OBJECTS, NULL}));
    assert_allocations(TRACE, 0);
    assert_files(TRACE " " TRACE ".old");
}

static void a_collector_in_c89_can_walk(void **state)
{
    (void)state;
    g_free(output_of((const char *[]){"env", "GCTRAIL=level=objects", C89_HOST, NULL}));
    assert_int_equal(count_of_kind(TRACE, GCT_EV_collector_design), 1);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_walk_reference), 2);
}

static void a_script_that_runs_two_programs_keeps_both_traces(void **state)
{
    (void)state;
    g_autofree char *second = output_of(
        (const char *[]){"env", "GCTRAIL=level=objects", "sh", "-c",
                         "\"$0\"; \"$0\" & printf trace.$!.gct; wait", CXX_HOST_SHARED, NULL});
    assert_allocations(TRACE, 200000);
    assert_allocations(second, 200000);
}

static void assert_only_our_names(const char *which, const char *library)
{
    g_autofree char *output =
        output_of((const char *[]){"nm", which, "--defined-only", "-j", library, NULL});
    g_auto(GStrv) names = g_strsplit(g_strchomp(output), "\n", -1);
    assert_true(g_strv_contains((const char *const *)names, "gct_emit"));
    assert_true(g_strv_contains((const char *const *)names, "gct_walk_heap"));
    /* ASan adds a name for each variable. */
    for (char **name = names; *name; name++)
        if (!g_str_has_prefix(*name, "gct_") && !g_str_has_prefix(*name, "__odr_asan."))
            fail_msg("%s defines %s", library, *name);
}

static void the_libraries_define_only_gct_names(void **state)
{
    (void)state;
    assert_only_our_names("--dynamic", SHARED_LIBRARY);
    assert_only_our_names("--extern-only", STATIC_LIBRARY);
}

static void load_record_and_unload(void)
{
    void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
    assert_non_null(library);
    assert_null(dlsym(library, "gct_current_recorder"));
    __typeof__(gct_start_sized) *start = dlsym(library, "gct_start_sized");
    __typeof__(gct_emit) *emit = dlsym(library, "gct_emit");
    assert_true(start(NULL, 0, false));
    emit(GCT_EV_concurrent_start, NULL, 0);
    assert_int_equal(dlclose(library), 0);
}

static void the_shared_library_may_be_loaded_and_unloaded(void **state)
{
    (void)state;
    run_host(NULL, load_record_and_unload);
    gct_reader_close(open_whole_trace(TRACE, GCT_ENDING_CLOSED));
    assert_int_equal(count_of_kind(TRACE, GCT_EV_concurrent_start), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(cxx_records_through_either_library),
        SCRATCH_TEST(a_collector_in_c89_can_walk),
        SCRATCH_TEST(a_script_that_runs_two_programs_keeps_both_traces),
        SCRATCH_TEST(the_libraries_define_only_gct_names),
        SCRATCH_TEST(the_shared_library_may_be_loaded_and_unloaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
