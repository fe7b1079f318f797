/* Tests the rule of GCT_HEAP_AUTO on simulated runs, which take no real time. */
#include "base/units.h"
#include "record/snapshot_pacing.h"
#include "support/support.h"

#define MIB 1048576.0
#define BASE_RESIDENT_BYTES (20 * MIB)

/* A program allocates `burst` bytes in its first 100 ms, and `rate` bytes a second throughout. It
 * keeps the burst, and the share `kept` of the rest. */
struct program {
    double seconds;
    double burst;
    double rate;
    double kept;
    double swell_at; /* if not 0, the time from which it keeps everything for a second */
    double seconds_per_live_byte; /* what a snapshot costs */
    bool lacks_clock;
    bool never_collects;
};

struct outcome {
    unsigned count;
    unsigned count_after_a_minute;
    double last_clock_share;
    double largest_live_share;
    double spent_seconds;
};

static struct outcome simulate(struct program program)
{
    struct gct_snapshot_history history = {.last.peak_resident_bytes = BASE_RESIDENT_BYTES};
    struct outcome outcome = {0};
    double clock = 0, peak = 0, last_live = 0, largest_live = 0;
    for (uint64_t own_ns = 0; (double)own_ns < program.seconds * 1e9;) {
        own_ns += gct_auto_poll_ns(own_ns);
        double time = (double)own_ns / 1e9;
        double burst = program.burst * MIN(time / 0.1, 1);
        double live = MIB + burst + program.rate * time * program.kept;
        if (program.swell_at > 0 && time > program.swell_at && time < program.swell_at + 1)
            live += program.rate * (time - program.swell_at);
        clock = burst + program.rate * time;
        peak = MAX(peak, live);
        struct gct_run_progress now = {
            .elapsed_ns = own_ns + history.spent_ns,
            .allocated_bytes = program.lacks_clock ? 0 : (uint64_t)clock,
            .peak_resident_bytes = (uint64_t)(BASE_RESIDENT_BYTES + peak),
            .has_clock = !program.lacks_clock,
            .has_collected = !program.never_collects,
        };
        if (!gct_is_auto_snapshot_due(&history, &now, false))
            continue;
        double cost = live * program.seconds_per_live_byte;
        now.elapsed_ns += (uint64_t)(cost * 1e9);
        history = (struct gct_snapshot_history){
            now, history.count + 1, history.spent_ns + (uint64_t)(cost * 1e9),
            (uint64_t)(cost * 1e9), gct_is_heap_level((uint64_t)last_live, (uint64_t)live)};
        last_live = live;
        largest_live = MAX(largest_live, live);
        outcome.count++;
        outcome.count_after_a_minute += time > 60;
        outcome.last_clock_share = clock;
        outcome.spent_seconds += cost;
    }
    outcome.last_clock_share /= clock;
    outcome.largest_live_share = largest_live / peak;
    return outcome;
}

static void a_level_heap_gets_few_snapshots(void **state)
{
    (void)state;
    assert_in_range(simulate((struct program){.seconds = 0.1, .rate = 100 * MIB}).count, 3, 12);
    assert_in_range(simulate((struct program){.seconds = 600, .rate = 100 * MIB}).count, 4, 12);
    assert_in_range(simulate((struct program){.seconds = 259200, .rate = 100 * MIB}).count, 12, 20);
}

static void a_growing_heap_gets_a_late_snapshot(void **state)
{
    (void)state;
    for (unsigned tenths = 1; tenths < 10000; tenths += 1 + tenths / 8) {
        struct program program = {.seconds = tenths / 10.0, .rate = 100 * MIB, .kept = 0.1};
        struct outcome outcome = simulate(program);
        assert_true(outcome.last_clock_share > 0.64);
        assert_in_range(outcome.count, 3, tenths <= 30 ? 12 : 28);
        program.lacks_clock = true;
        assert_true(simulate(program).last_clock_share > 0.64);
    }
}

static void snapshots_keep_to_their_budget(void **state)
{
    (void)state;
    for (unsigned seconds = 1; seconds < 1000; seconds *= 3) {
        struct outcome outcome = simulate((struct program){
            .seconds = seconds, .rate = 50 * MIB, .kept = 1, .seconds_per_live_byte = 0.002 / MIB});
        assert_true(outcome.count >= 3);
        assert_true(outcome.spent_seconds <= seconds * 0.15 + 0.3);
    }
}

static void a_slow_leak_after_a_burst_gets_snapshots(void **state)
{
    (void)state;
    struct program program = {.seconds = 3600, .burst = 100 * MIB, .rate = 2048, .kept = 1};
    assert_in_range(simulate(program).count_after_a_minute, 3, 8);
    program.rate = 0;
    assert_int_equal(simulate(program).count_after_a_minute, 0);
}

static void a_peak_gets_a_snapshot(void **state)
{
    (void)state;
    struct program swelling = {.seconds = 200, .rate = 300 * MIB, .swell_at = 150};
    assert_true(simulate(swelling).largest_live_share > 0.6);
    struct program hoarding = {.seconds = 0.5,
                               .rate = 320 * MIB,
                               .kept = 1,
                               .seconds_per_live_byte = 0.003 / MIB,
                               .never_collects = true};
    assert_true(simulate(hoarding).largest_live_share > 0.7);
}

static void the_programs_own_collections_come_first(void **state)
{
    (void)state;
    struct gct_run_progress now = {GCT_NS_PER_S, 100 << 20, 50 << 20, true, true};
    struct gct_snapshot_history history = {.last = now, .count = 5};
    now.elapsed_ns += 400 * GCT_NS_PER_MS;
    now.allocated_bytes = 145 << 20;
    assert_true(gct_is_auto_snapshot_due(&history, &now, true));
    assert_false(gct_is_auto_snapshot_due(&history, &now, false));

    /* A program that collects after each half MiB, and ends within a few milliseconds. */
    history = (struct gct_snapshot_history){0};
    for (uint64_t round = 1; round <= 5; round++) {
        now = (struct gct_run_progress){round * GCT_NS_PER_MS, round << 19, 0, true, true};
        if (gct_is_auto_snapshot_due(&history, &now, true))
            history = (struct gct_snapshot_history){.last = now, .count = history.count + 1};
    }
    assert_int_equal(history.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_level_heap_gets_few_snapshots),
        cmocka_unit_test(a_growing_heap_gets_a_late_snapshot),
        cmocka_unit_test(snapshots_keep_to_their_budget),
        cmocka_unit_test(a_slow_leak_after_a_burst_gets_snapshots),
        cmocka_unit_test(a_peak_gets_a_snapshot),
        cmocka_unit_test(the_programs_own_collections_come_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
