/* Tests that gct_sample estimates without bias. The sampler seeds itself from the clock, so each
 * statistical bound here is at least 7 standard deviations wide. */
#include "recorder/numbered.h"

#include <stdatomic.h>

#define WINDOW ((uint64_t)GCT_SAMPLE_BYTES)
#define WINDOWS 20000U

static void assert_near(uint64_t estimate, uint64_t truth, unsigned percent)
{
    assert_in_range(estimate, truth - truth * percent / 100, truth + truth * percent / 100);
}

/* The pattern repeats with the window, so a fixed stride would hit the same class every time. */
static void allocate_in_step_with_the_window(void)
{
    static const struct {
        size_t size, count;
    } classes[] = {{16, 1024}, {16384, 1}, {8, 1}, {32760, 1}};
    uint64_t estimates[G_N_ELEMENTS(classes)] = {0};
    for (unsigned window = 0; window < WINDOWS; window++)
        for (size_t which = 0; which < G_N_ELEMENTS(classes); which++)
            for (size_t i = 0; i < classes[which].count; i++)
                estimates[which] += gct_sample(classes[which].size);
    assert_near(estimates[0], WINDOWS * WINDOW / 4, 9);
    assert_near(estimates[1], WINDOWS * WINDOW / 4, 9);
    assert_true(estimates[2] < 30 * WINDOW);
    assert_near(estimates[3], WINDOWS * WINDOW / 2, 6);
    assert_int_equal(estimates[0] + estimates[1] + estimates[2] + estimates[3], WINDOWS * WINDOW);
}

static void a_periodic_program_gets_fair_shares(void **state)
{
    (void)state;
    run_host(&(struct gct_config){0}, allocate_in_step_with_the_window);
}

static void allocate_at_random(void)
{
    g_autoptr(GRand) random = seeded_random();
    uint64_t bytes = 0;
    uint64_t estimate = 0;
    for (unsigned i = 0; i < 100000; i++) {
        size_t size = (size_t)g_rand_int_range(random, 0, 2 << g_rand_int_range(random, 0, 18));
        uint64_t weight = gct_sample(size);
        assert_true(size < WINDOW ? weight % WINDOW == 0 : weight == size);
        bytes += size;
        estimate += weight;
        assert_true(estimate < bytes + WINDOW && bytes < estimate + WINDOW);
    }
}

static void the_total_is_never_off_by_a_window(void **state)
{
    (void)state;
    run_host(&(struct gct_config){0}, allocate_at_random);
}

static _Atomic uint64_t brief_estimate;

static void allocate_a_quarter_window(unsigned unused)
{
    (void)unused;
    for (unsigned i = 0; i < 16; i++)
        brief_estimate += gct_sample(WINDOW / 64);
}

static void allocate_in_brief_threads(void)
{
    for (unsigned batch = 0; batch < 100; batch++)
        run_writers(16, allocate_a_quarter_window);
    assert_near(brief_estimate, 1600 * WINDOW / 4, 33);
}

static void brief_threads_are_neither_missed_nor_favoured(void **state)
{
    (void)state;
    run_host(&(struct gct_config){0}, allocate_in_brief_threads);
}

static void allocate_with_all_stacks(void)
{
    for (size_t size = 8; size < 4 * WINDOW; size *= 3)
        assert_int_equal(gct_sample(size), size);
    gct_set_level(GCT_LEVEL_GC);
    assert_int_equal(gct_sample(WINDOW), 0);
}

static void all_stacks_takes_every_allocation(void **state)
{
    (void)state;
    run_host(&(struct gct_config){.stacks = GCT_STACKS_ALL}, allocate_with_all_stacks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_periodic_program_gets_fair_shares),
        SCRATCH_TEST(the_total_is_never_off_by_a_window),
        SCRATCH_TEST(brief_threads_are_neither_missed_nor_favoured),
        SCRATCH_TEST(all_stacks_takes_every_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
