/* Tests the settings in the variable GCTRAIL and in struct gct_config. */
#include "recorder/host.h"

#include <stdlib.h>

static const char *variable;
static struct gct_config defaults;

static bool start_with_variable(void)
{
    if (variable)
        setenv(GCT_SETTINGS_VARIABLE, variable, 1);
    else
        unsetenv(GCT_SETTINGS_VARIABLE);
    bool started = gct_start_from_env(&defaults);
    gct_emit_heap_size(1);
    return started;
}

static void record(void)
{
    assert_true(start_with_variable());
}

static void run_on_after_refusal(void)
{
    assert_false(start_with_variable());
    assert_false(start_with_variable());
}

static void assert_property(const char *path, const char *key, const char *expected)
{
    gct_reader *reader = open_whole_trace(path, GCT_ENDING_CLOSED);
    assert_string_equal(gct_reader_property(reader, key), expected);
    gct_reader_close(reader);
}

static void settings_are_read_in_any_case_and_unit(void **state)
{
    (void)state;
    static const struct {
        const char *variable, *key, *value;
    } cases[] = {
        {"limit=100M", "limit", "104857600"},
        {"limit=100MiB", "limit", "104857600"},
        {"LIMIT=100mb", "limit", "104857600"},
        {"limit=1.5 GiB", "limit", "1610612736"},
        {"limit=128k", "limit", "131072"},
        {"limit=200000", "limit", "200000"},
        {"limit=0", "limit", "0"},
        {"limit=0", "level", "sampled"},
        {"limit=0", "order", "epoch"},
        {"limit=0", "on_full", "wait"},
        {"Level=OBJECTS", "level", "objects"},
        {"level=objects,level=gc", "level", "gc"},
        {"level=gc, Order=Exact,", "order", "exact"},
        {"on-full=Drop", "on_full", "drop"},
        {"stacks=ALL", "stacks", "all"},
        {"calls", "calls", "all"},
        {"calls", "call_depth", "0"},
        {"calls=T:Tree\\,-M:Tree:Size,call-depth=7", "calls", "T:Tree,-M:Tree:Size"},
        {"calls=all,call-depth=7", "call_depth", "7"},
        {"cpu", "cpu_hz", "100"},
        {"CPU=1000", "cpu_hz", "1000"},
        {"heap", "heap", "auto"},
        {"heap=major", "heap_every", "1"},
        {"heap=256MiB", "heap", "size"},
        {"heap=1.5g", "heap_every", "1610612736"},
        {"heap=12 GC", "heap_every", "12"},
        {"heap=1.5Min", "heap", "period"},
        {"heap=1.5Min", "heap_every", "90000000000"},
        {"heap=.25s", "heap_every", "250000000"},
        {"heap=Exit", "heap", "exit"},
        {"heap=request", "heap", "request"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        variable = cases[i].variable;
        run_host(NULL, record);
        assert_property(TRACE, cases[i].key, cases[i].value);
    }
}

static void a_path_is_taken_as_it_is(void **state)
{
    (void)state;
    variable = "output=Mes Données\\, été=1 \\\\.GCT,level=gc";
    run_host(NULL, record);
    assert_files("Mes Données, été=1 \\.GCT");
    assert_property("Mes Données, été=1 \\.GCT", "level", "gc");
}

static void the_variable_overrides_the_programs_defaults(void **state)
{
    (void)state;
    defaults = *OBJECTS(.output = "own.gct", .order = GCT_ORDER_EXACT, .runtime = "Two\nlines");
    variable = "level=gc";
    run_host(NULL, record);
    defaults = (struct gct_config){0};
    assert_property("own.gct", "level", "gc");
    assert_property("own.gct", "order", "exact");
    assert_property("own.gct", "runtime", "Two lines");
}

static void check_config_in_force(void)
{
    assert_null(gct_config_in_force());
    defaults = (struct gct_config){.calls = "T:Tree", .call_depth = 3, .cpu_hz = 50};
    variable = "calls=off,cpu=OFF,stacks=all";
    record();
    const struct gct_config *config = gct_config_in_force();
    assert_true(!config->calls && config->call_depth == 3 && config->cpu_hz == 0);
    assert_true(config->level == GCT_LEVEL_SAMPLED && config->stacks == GCT_STACKS_ALL);
    gct_stop();
    assert_null(gct_config_in_force());
}

static void the_program_can_see_what_is_in_force(void **state)
{
    (void)state;
    run_host(NULL, check_config_in_force);
    gct_reader *reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED);
    assert_null(gct_reader_property(reader, "calls"));
    assert_null(gct_reader_property(reader, "cpu_hz"));
    gct_reader_close(reader);
}

static void a_bad_setting_is_named_once_and_the_host_runs_on(void **state)
{
    (void)state;
    g_autofree char *too_long = g_strdup_printf("output=%05000d", 0);
    const struct {
        const char *variable, *message;
    } cases[] = {
        {"OFF", "is off"},
        {"1", "has \"1\", but settings have the form key=value*"},
        {"output=a,b.gct", "has \"b.gct\", but * a comma in a value is written \\,"},
        {"colour=red", "has \"colour=red\", but the keys are output, level, *"},
        {"order=exact,level=all",
         "has \"level=all\", but the level must be gc, sampled or objects"},
        {"level=default", "* the level must be *"},
        {"level=gc\n", "has \"level=gc?\", but the level must be *"},
        {"stacks=", "* stacks must be sampled or all"},
        {"order=total", "* the order must be epoch or exact"},
        {"on-full=block", "* on-full must be wait or drop"},
        {"calls=", "* calls must be all, off, or a filter*"},
        {"call-depth=-1", "* the call depth must be a number*"},
        {"call-depth=4294967297", "* the call depth must be a number*"},
        {"call-depth", "* settings have the form key=value*"},
        {"cpu=1001", "* cpu must be off, or a rate of up to 1000 *"},
        {"cpu=1.5", "* cpu must be *"},
        {"heap=5", "* heap must be auto, major, a number of major collections such as 5gc, *"},
        {"heap=0gc", "* heap must be *"},
        {"heap=1.5gc", "* heap must be *"},
        {"heap=1000000", "* heap must be *"},
        {"heap=size", "* heap must be *"},
        {"heap=63K", "* at least 64KiB*"},
        {"heap=period", "* heap must be *"},
        {"heap=0s", "* the period between snapshots must be at least 1ms"},
        {"drain=no", "* the drain must be write or discard"},
        {"run=xyz", "* the run must be up to 16 hex digits"},
        {"limit=100", "* the limit must be at least 128K, or 0 for none"},
        {"limit=0.5", "* the limit must be a size, such as 100M or 1.5GiB"},
        {"limit=-1M", "* the limit must be a size*"},
        {"limit=100X", "* the limit must be a size*"},
        {"limit=99999999T", "* the limit must be a size*"},
        {"output=", "* the output must be a path of 1 to 4095 bytes"},
        {"output=-", "* not standard output"},
        {too_long, "has \"output=000*\", but it is too long"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        variable = cases[i].variable;
        g_autofree char *pattern =
            g_strconcat("gctrail: not recording: GCTRAIL ", cases[i].message, NULL);
        run_host_saying(NULL, run_on_after_refusal, pattern);
    }
    assert_files("");
}

static void without_the_variable_the_host_runs_in_silence(void **state)
{
    (void)state;
    variable = NULL;
    run_host(NULL, run_on_after_refusal);
    variable = "";
    run_host(NULL, run_on_after_refusal);
    assert_files("");
}

static void start_out_of_range(void)
{
    assert_false(gct_start(&(struct gct_config){.level = GCT_LEVEL_OBJECTS + 1}));
    assert_false(gct_start(&(struct gct_config){.order = GCT_ORDER_EXACT + 1}));
}

static void a_bad_config_is_refused(void **state)
{
    (void)state;
    run_host_saying(NULL, start_out_of_range, "gctrail: not recording: * is out of range");
}

static void start_as_an_older_program(void)
{
    assert_true(gct_start_sized(OBJECTS(.limit = 1), offsetof(struct gct_config, limit), false));
}

static void members_that_an_older_program_lacks_get_their_defaults(void **state)
{
    (void)state;
    run_host(NULL, start_as_an_older_program);
    assert_property(TRACE, "level", "objects");
    assert_property(TRACE, "limit", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(settings_are_read_in_any_case_and_unit),
        SCRATCH_TEST(a_path_is_taken_as_it_is),
        SCRATCH_TEST(the_variable_overrides_the_programs_defaults),
        SCRATCH_TEST(the_program_can_see_what_is_in_force),
        SCRATCH_TEST(a_bad_setting_is_named_once_and_the_host_runs_on),
        SCRATCH_TEST(without_the_variable_the_host_runs_in_silence),
        SCRATCH_TEST(a_bad_config_is_refused),
        SCRATCH_TEST(members_that_an_older_program_lacks_get_their_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
