/* Measures how often `leaks` is right about seeded random programs, which are simulated. The
 * thresholds of src/analyze/lifetimes were chosen with it. GCT_SIMULATIONS sets the number of
 * programs, and also prints a line for each that is not judged perfectly. */
#include "analyze/heap/results.h"
#include "scripted_trace.h"
#include "simulated_program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define USUAL_PROGRAMS 330

static const struct {
    const char *name;
    double least_shape;
    double most_shape;
} habits[HABITS] = {
    [LINEAR_LEAK] = {"Linear", 1, 1},
    [BURSTY_LEAK] = {"Bursty", 4, 20},
    [LATE_LEAK] = {"Late", 0.1, 0.6},
    [HIDDEN_LEAK] = {"Hidden", 0.01, 0.15},
    [DOUBLING_LEAK] = {"Doubling", 1, 1},
    [WINDOW] = {"Window", 0.01, 0.35},
    [RANDOM_EVICTION] = {"Random", 0.01, 0.25},
    [WARM_UP] = {"WarmUp", 0.01, 0.6},
    [MEMOIZATION] = {"Memo", 0.02, 0.22},
    [BATCHES] = {"Batches", 2.5, 30},
    [POOL] = {"Pool", 1, 1},
};

/* Every factor of two within the range is equally likely. */
static double between(GRand *random, double least, double most)
{
    return least * pow(most / least, g_rand_double(random));
}

static void add_structure(struct program *program, GRand *random, enum habit habit, double bytes)
{
    static const char *const types[MAX_STRUCTURES] = {"First", "Second", "Third", "Fourth"};
    double shape = g_rand_double_range(random, habits[habit].least_shape, habits[habit].most_shape);
    program->structures[program->count] =
        (struct structure){habit, bytes, shape, types[program->count]};
    program->count++;
}

/* The first structure has this habit, and up to two healthy ones stand beside it. A leak has at
 * least 2 MiB, and a twentieth of the live heap. */
static struct program make_program(GRand *random, enum habit habit)
{
    struct program program = {.garbage = between(random, 10 * MIB, 300 * MIB),
                              .is_generational = g_rand_boolean(random),
                              .ending = (enum ending)g_rand_int_range(random, 0, 3)};
    double bytes = between(random, 2 * MIB, 24 * MIB);
    add_structure(&program, random, habit, habit == HIDDEN_LEAK ? MAX(bytes / 4, 2 * MIB) : bytes);
    for (int others = g_rand_int_range(random, 0, 3); others > 0; others--)
        add_structure(&program, random, (enum habit)g_rand_int_range(random, WINDOW, HABITS),
                      between(random, MIB / 2, 12 * MIB));
    return program;
}

struct tally {
    unsigned programs;
    unsigned verdicts[GCT_VERDICT_UNKNOWN + 1];
    unsigned found; /* see is_found */
};

static void describe(const struct program *program, const gct_leaks *leaks)
{
    printf("verdict %d, doubt %d, first %s; %s, ending %d, garbage %.0f, %u full:", leaks->verdict,
           leaks->doubt, leaks->suspects->len ? gct_leak_at(leaks->suspects, 0)->type : "none",
           program->is_generational ? "generational" : "simple", program->ending,
           program->garbage / MIB, leaks->lifetimes->reviewed->len);
    for (size_t i = 0; i < program->count; i++)
        printf(" %s %.1f %.2f", habits[program->structures[i].habit].name,
               program->structures[i].bytes / MIB, program->structures[i].shape);
    printf("\n");
}

/* Whether the first structure is the first suspect. A program that is killed before any full
 * collection has uncollected garbage, which nothing can tell from a leak, so there any rank will
 * do. */
static bool is_found(const gct_leaks *leaks)
{
    guint ranks = gct_last_full_check(leaks->lifetimes) ? 1 : leaks->suspects->len;
    for (guint i = 0; i < MIN(ranks, leaks->suspects->len); i++)
        if (g_str_equal(gct_leak_at(leaks->suspects, i)->type, "First"))
            return true;
    return false;
}

static void try_program(GRand *random, enum habit habit, bool is_verbose, struct tally *tally)
{
    struct program program = make_program(random, habit);
    begin_trace();
    run_program(&program, random);
    struct gct_context context = end_trace();
    gct_driver *driver = gct_driver_new(&context);
    gct_snapshot_results *results =
        gct_snapshot_results_collect(driver, (struct gct_snapshot_options){.leaks = true});
    gct_driver_run(driver);
    const gct_leaks *leaks = results->leaks;
    tally->programs++;
    tally->verdicts[leaks->verdict]++;
    tally->found += is_found(leaks);
    if (is_verbose && (is_leak(habit) ? leaks->verdict != GCT_VERDICT_LEAKING || !is_found(leaks)
                                      : leaks->verdict != GCT_VERDICT_CLEAN))
        describe(&program, leaks);
    gct_snapshot_results_free(results);
    gct_driver_free(driver);
    close_trace(&context);
}

static void add_tally(struct tally *total, const struct tally *more)
{
    total->programs += more->programs;
    total->found += more->found;
    for (size_t i = 0; i < G_N_ELEMENTS(total->verdicts); i++)
        total->verdicts[i] += more->verdicts[i];
}

static void leaks_are_told_from_healthy_programs(void **state)
{
    (void)state;
    const char *wanted = getenv("GCT_SIMULATIONS");
    uint64_t programs = wanted ? g_ascii_strtoull(wanted, NULL, 10) : USUAL_PROGRAMS;
    g_autoptr(GRand) random = seeded_random();
    struct tally leaking = {0};
    struct tally healthy = {0};
    for (enum habit habit = 0; habit < HABITS; habit++) {
        struct tally tally = {0};
        while (tally.programs < programs / HABITS)
            try_program(random, habit, wanted != NULL, &tally);
        printf("%-9s %u leaking, %u unknown, %u clean; suspected %u times\n", habits[habit].name,
               tally.verdicts[GCT_VERDICT_LEAKING], tally.verdicts[GCT_VERDICT_UNKNOWN],
               tally.verdicts[GCT_VERDICT_CLEAN], tally.found);
        add_tally(is_leak(habit) ? &leaking : &healthy, &tally);
    }
    assert_int_equal(leaking.verdicts[GCT_VERDICT_CLEAN], 0);
    assert_true(leaking.found >= 0.98 * leaking.programs);
    assert_true(healthy.verdicts[GCT_VERDICT_LEAKING] <= 0.01 * healthy.programs);
    /* Answering `unknown` every time would meet the targets above. */
    assert_true(leaking.verdicts[GCT_VERDICT_LEAKING] >= 0.6 * leaking.programs);
    assert_true(healthy.verdicts[GCT_VERDICT_CLEAN] >= 0.6 * healthy.programs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(leaks_are_told_from_healthy_programs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
