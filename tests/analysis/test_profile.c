/* Tests allocations, calls, CPU samples, runtime events and counters on small traces. */
#include "analyze/profile/cpu_sums.h"
#include "analyze/profile/cpu_time.h"
#include "analyze/profile/profile.h"
#include "runtime/mono.h"
#include "scripted_trace.h"

enum { MAIN = 1, WORK = 2, NODE = 0x100 };

static const void *at(uint64_t address)
{
    return (const void *)(uintptr_t)address;
}

static gct_profile *collect(const struct gct_context *context, struct gct_profile_options options)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_profile *profile = gct_profile_collect(driver, &options);
    gct_driver_run(driver);
    return profile;
}

static void begin_named_trace(void)
{
    begin_trace();
    gct_emit_method_name(at(MAIN), "Main");
    gct_emit_method_name(at(WORK), "Work");
    gct_emit_type_name(at(NODE), "Node");
}

static void enter_at(uint64_t time_ns, uint64_t method)
{
    set_clock(time_ns);
    gct_emit_method_enter(at(method));
}

static void leave_at(uint64_t time_ns, uint64_t method)
{
    set_clock(time_ns);
    gct_emit_method_leave(at(method));
}

/* Main runs from 100 to 1000. It calls Work from 200 to 700, which calls itself from 300 to 400. */
static struct gct_context recursive_calls(void)
{
    begin_named_trace();
    enter_at(100, MAIN);
    enter_at(200, WORK);
    enter_at(300, WORK);
    gct_emit_alloc(at(0x1000), at(NODE), 24);
    leave_at(400, WORK);
    leave_at(700, WORK);
    leave_at(1000, MAIN);
    return end_trace();
}

static void check_method(const gct_profile *profile, const char *name, uint64_t calls,
                         uint64_t self_ns, uint64_t total_ns)
{
    const struct gct_method *method = gct_method_named(profile->methods, name);
    assert_int_equal(method->calls, calls);
    assert_int_equal(method->self_ns, self_ns);
    assert_int_equal(method->total_ns, total_ns);
}

static void recursion_counts_once_in_the_total(void **state)
{
    (void)state;
    struct gct_context context = recursive_calls();
    gct_profile *profile = collect(&context, (struct gct_profile_options){.calls = true});
    check_method(profile, "Main", 1, 400, 900);
    check_method(profile, "Work", 2, 500, 500);
    assert_int_equal(profile->calls.count, 3);
    assert_int_equal(profile->calls.time_ns, 900);
    assert_int_equal(profile->calls.unmatched + profile->calls.unfinished, 0);
    gct_profile_free(profile);
    close_trace(&context);
}

static void describe_step(void *text, const struct gct_call_step *step)
{
    g_string_append_printf(text, "%s%s@%" G_GUINT64_FORMAT " ", step->began_earlier ? "..." : "",
                           step->method ? step->method->name : "end", step->time_ns);
}

static void a_scope_cuts_times_steps_and_weights_alike(void **state)
{
    (void)state;
    struct gct_context context = recursive_calls();
    context.scope.first_ns = 250;
    context.scope.last_ns = 800;
    g_autoptr(GString) steps = g_string_new(NULL);
    gct_profile *profile =
        collect(&context, (struct gct_profile_options){.calls = true,
                                                       .stacks = GCT_STACKS_BY_CALL_TIME,
                                                       .observer = {describe_step, steps}});
    check_method(profile, "Main", 0, 100, 550);
    check_method(profile, "Work", 1, 450, 450);
    assert_string_equal(steps->str, "...Main@250 ...Work@250 Work@300 end@400 end@700 end@800 ");
    static const uint64_t self_ns[] = {100, 350, 100};
    assert_int_equal(profile->stacks->weights->len, G_N_ELEMENTS(self_ns));
    for (size_t i = 0; i < G_N_ELEMENTS(self_ns); i++) {
        const struct gct_weight *weight = gct_weight_at(profile->stacks, i);
        assert_int_equal(weight->stack->depth, i + 1);
        assert_int_equal(weight->count, i == 2);
        assert_int_equal(weight->amount, self_ns[i]);
    }
    gct_profile_free(profile);
    close_trace(&context);
}

static void a_leave_ends_the_calls_inside_it(void **state)
{
    (void)state;
    begin_named_trace();
    enter_at(100, MAIN);
    enter_at(200, WORK);
    leave_at(500, MAIN);
    leave_at(600, WORK);
    struct gct_context context = end_trace();
    gct_profile *profile = collect(&context, (struct gct_profile_options){.calls = true});
    check_method(profile, "Work", 1, 300, 300);
    assert_int_equal(profile->calls.unmatched, 2);
    gct_profile_free(profile);
    close_trace(&context);
}

static void open_calls_give_an_allocation_its_site_and_stack(void **state)
{
    (void)state;
    struct gct_context context = recursive_calls();
    gct_profile *profile = collect(
        &context, (struct gct_profile_options){
                      .allocations = {[GCT_ALLOCS_BY_TYPE] = true, [GCT_ALLOCS_BY_SITE] = true},
                      .stacks = GCT_STACKS_BY_ALLOCATION});
    const struct gct_allocations *by_site = profile->allocations[GCT_ALLOCS_BY_SITE];
    assert_true(by_site->sites_come_from_calls);
    assert_string_equal(gct_allocation_group_at(by_site, 0)->site, "Work");
    const struct gct_weight *weight = gct_weight_at(profile->stacks, 0);
    assert_int_equal(weight->stack->depth, 4);
    assert_string_equal(weight->stack->method->name, "Node");
    assert_int_equal(weight->amount, 24);
    gct_profile_free(profile);
    close_trace(&context);
}

static void samples_count_only_below_the_level_objects(void **state)
{
    (void)state;
    begin_named_trace();
    gct_emit_alloc(at(0x1000), at(NODE), 32);
    gct_emit_alloc_sample(at(0x1000), at(NODE), 32, 6400, 0);
    gct_set_level(GCT_LEVEL_SAMPLED);
    gct_emit_alloc_sample(at(0x2000), at(NODE), 32, 320, 0);
    struct gct_context context = end_trace();
    for (int is_exact = 0; is_exact <= 1; is_exact++) {
        context.traits.samples_every_allocation = is_exact;
        g_autoptr(gct_profile) profile = collect(
            &context, (struct gct_profile_options){.allocations[GCT_ALLOCS_BY_TYPE] = true});
        const struct gct_allocations *allocations = profile->allocations[GCT_ALLOCS_BY_TYPE];
        assert_int_equal(allocations->bytes, 352);
        assert_int_equal(allocations->count, 11);
        assert_int_equal(allocations->samples, 1);
        assert_int_equal(allocations->is_estimated, !is_exact);
    }
    close_trace(&context);
}

static void sample_at(uint64_t address)
{
    gct_emit_cpu_sample(&(struct gct_u64_list){.items = &address, .count = 1},
                        &(struct gct_u64_list){.items = (uint64_t[]){MAIN}, .count = 1});
}

static void idle_samples_are_left_out_only_if_the_trait_is_set(void **state)
{
    (void)state;
    begin_named_trace();
    for (int i = 0; i < 5; i++)
        sample_at(0x7010);
    sample_at(0x8010);
    /* The code is named after it was sampled. */
    gct_emit_native_symbol(at(0x7000), 0x100, "sleep");
    gct_emit_native_symbol(at(0x8000), 0x100, "memcpy");
    struct gct_context context = end_trace();
    for (int has_idle = 0; has_idle <= 1; has_idle++) {
        context.traits.samples_idle_threads = has_idle;
        g_autoptr(gct_profile) profile =
            collect(&context, (struct gct_profile_options){.cpu = true});
        assert_int_equal(profile->cpu.idle, has_idle ? 5 : 0);
        g_autoptr(GArray) tree = gct_cpu_call_tree(&profile->cpu, false);
        const struct gct_cpu_sum *nodes = (const void *)tree->data;
        assert_int_equal(tree->len, has_idle ? 2 : 3);
        assert_string_equal(nodes[0].name, "Main");
        assert_int_equal(nodes[0].total, has_idle ? 1 : 6);
        assert_string_equal(nodes[1].name, has_idle ? "memcpy" : "sleep");
        assert_int_equal(nodes[1].depth, 1);
    }
    close_trace(&context);
}

static void time_without_samples_goes_to_the_role_of_its_thread(void **state)
{
    (void)state;
    begin_named_trace();
    sample_at(0x7010);
    gct_emit_world_stopping(0);
    sample_at(0x7010);
    gct_emit_world_restarted(0);
    gct_emit_cpu_unsampled(20, false);
    gct_emit_cpu_unsampled(100, true);
    gct_emit_recorder_cpu(5);
    struct gct_context context = end_trace();
    context.traits.sample_period_ns = 10;
    g_autoptr(gct_profile) profile = collect(&context, (struct gct_profile_options){.cpu = true});
    struct gct_cpu_time time = gct_divide_cpu_time(&profile->cpu, profile->unsampled);
    assert_int_equal(time.times_ns[GCT_ROLE_PROGRAM], 20);
    assert_int_equal(time.times_ns[GCT_ROLE_COLLECTOR], 20);
    assert_int_equal(time.times_ns[GCT_ROLE_RECORDER], 5);
    assert_int_equal(time.times_ns[GCT_ROLE_UNSTATED], 100);
    assert_int_equal(time.total_ns, 145);
    assert_false(time.has_collector_share);
    close_trace(&context);
}

static void a_lock_is_recognised_after_its_object_moves(void **state)
{
    (void)state;
    begin_named_trace();
    gct_emit_alloc(at(0x1000), at(NODE), 32);
    for (uint64_t turn = 1; turn <= 2; turn++) {
        set_clock(1000 * turn);
        gct_emit_monitor_contended(at(0x1000 * turn), 0);
        set_clock(1100 * turn);
        gct_emit_monitor_acquired(at(0x1000 * turn));
        gct_emit_copy(at(0x1000 * turn), at(0x1000 * (turn + 1)), at(NODE), 32);
    }
    struct gct_context context = end_trace();
    gct_profile *profile =
        collect(&context, (struct gct_profile_options){.runtime = true, .runtime_sites = true});
    assert_int_equal(profile->events.monitors->len, 1);
    const struct gct_monitor *monitor = profile->events.monitors->pdata[0];
    assert_string_equal(monitor->type, "Node");
    assert_int_equal(monitor->contentions, 2);
    assert_int_equal(monitor->wait_ns, 300);
    assert_int_equal(profile->heap.moves, 2);
    gct_profile_free(profile);
    close_trace(&context);
}

static void the_catalogue_makes_a_counter_a_time(void **state)
{
    (void)state;
    begin_trace();
    gct_emit_counter_name(1, "User Time", 0x4000, "", GCT_MONO_COUNTER_INTERVAL, 0, 0);
    gct_emit_counter_int(1, 5);
    struct gct_context context = end_trace();
    for (int has_catalogue = 1; has_catalogue >= 0; has_catalogue--) {
        g_autoptr(gct_profile) profile =
            collect(&context, (struct gct_profile_options){.runtime = true});
        const struct gct_runtime_counter *counter = profile->counters.all->pdata[0];
        assert_int_equal(counter->last.type,
                         has_catalogue ? GCT_COUNTER_NANOSECONDS : GCT_COUNTER_SIGNED);
        assert_int_equal(counter->last.as.u, has_catalogue ? 5000 : 5);
        assert_string_equal(counter->section, has_catalogue ? "Mono System" : "");
        context.traits.counters = NULL;
    }
    close_trace(&context);
}

/* A trace with CPU samples needs a preparatory pass, so its main pass has not even been added. */
static void a_profile_can_be_freed_before_the_driver_runs(void **state)
{
    (void)state;
    begin_named_trace();
    sample_at(0x7010);
    struct gct_context context = end_trace();
    gct_driver *driver = gct_driver_new(&context);
    const struct gct_profile_options options = {
        .allocations[GCT_ALLOCS_BY_TYPE] = true, .cpu = true, .stacks = GCT_STACKS_BY_ALLOCATION};
    gct_profile_free(gct_profile_collect(driver, &options));
    gct_driver_free(driver);
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(recursion_counts_once_in_the_total),
        SCRATCH_TEST(a_scope_cuts_times_steps_and_weights_alike),
        SCRATCH_TEST(a_leave_ends_the_calls_inside_it),
        SCRATCH_TEST(open_calls_give_an_allocation_its_site_and_stack),
        SCRATCH_TEST(samples_count_only_below_the_level_objects),
        SCRATCH_TEST(idle_samples_are_left_out_only_if_the_trait_is_set),
        SCRATCH_TEST(time_without_samples_goes_to_the_role_of_its_thread),
        SCRATCH_TEST(a_lock_is_recognised_after_its_object_moves),
        SCRATCH_TEST(the_catalogue_makes_a_counter_a_time),
        SCRATCH_TEST(a_profile_can_be_freed_before_the_driver_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
