/* Tests that a trace under a size limit always says which samples are alive, and which were at
 * earlier checks. The host's objects are numbers, and their fates follow from those numbers. */
#include "recorder/followed.h"
#include "recorder/hooks.h"

#include <signal.h>
#include <unistd.h>

#define KILOBYTE 1024U
#define OBJECTS_PER_CHECK 40U
#define CHECKS_PER_FULL_CHECK 5U

/* The vtables compress badly, as do the sizes and the stacks. */
#define LEAKED 0x7f31a2c45e18U
#define CACHED 0x55d09b7713a0U

static struct plan {
    uint64_t leak_every;     /* one object in so many never dies */
    uint64_t cache_lifetime; /* the others die after this many further allocations */
    uint64_t checks;
    uint64_t other_events; /* after each check */
    uint64_t idle_events;  /* at the end, with no check */
} plan;

static uint64_t allocated;

static uint64_t type_of(uint64_t object)
{
    return object % plan.leak_every == 0 ? LEAKED : CACHED;
}

static bool is_alive(uint64_t object, uint64_t allocations)
{
    return type_of(object) == LEAKED || object + plan.cache_lifetime >= allocations;
}

static const void *locate(uintptr_t handle, int *generation)
{
    *generation = 1;
    return is_alive(handle - 1, allocated) ? (const void *)handle : NULL;
}

static uint64_t random_word(GRand *random)
{
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static void emit_noise(GRand *random, uint64_t count)
{
    for (; count > 0; count--)
        gct_emit_alloc((void *)(uintptr_t)random_word(random),
                       (void *)(uintptr_t)random_word(random), random_word(random));
}

static void run_plan(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate});
    for (uint64_t check = 1; check <= plan.checks; check++) {
        for (; allocated < check * OBJECTS_PER_CHECK; allocated++)
            gct_follow_sample((void *)(uintptr_t)(allocated + 1),
                              (void *)(uintptr_t)type_of(allocated), g_rand_int(random), WEIGHT,
                              g_rand_int(random));
        gct_check_samples(check % CHECKS_PER_FULL_CHECK == 0);
        emit_noise(random, plan.other_events);
    }
    emit_noise(random, plan.idle_events);
}

static void assert_check_agrees(const struct followed *followed, sample_check check)
{
    uint64_t allocations = check.index * OBJECTS_PER_CHECK;
    assert_int_equal(check.clock, allocations * WEIGHT);
    assert_int_equal(check.proven, check.index % CHECKS_PER_FULL_CHECK == 0 ? check.clock : 0);
    if (check.proven == 0)
        return;
    uint64_t cached = 0;
    for (uint64_t age = 1; age <= MIN(plan.cache_lifetime, allocations); age++)
        cached += type_of(allocations - age) == CACHED;
    assert_live_bytes(followed, check, CACHED, cached * WEIGHT);
    assert_live_bytes(followed, check, LEAKED,
                      (allocations + plan.leak_every - 1) / plan.leak_every * WEIGHT);
}

/* Compares the trace with the plan, at the restated checks and at the last few. */
static struct followed read_and_compare(void)
{
    struct followed followed = read_followed(TRACE);
    size_t checks = followed.checks->len;
    for (size_t i = 0; i < checks; i++)
        if (i < followed.restated_checks || i + CHECKS_PER_FULL_CHECK >= checks)
            assert_check_agrees(&followed, CHECK_AT(followed, i));
    for (size_t i = 0; i < followed.samples->len; i++) {
        followed_sample sample = SAMPLE_AT(followed, i);
        assert_int_equal(sample.vtable, type_of(sample.born / WEIGHT));
        assert_false(sample.died &&
                     is_alive(sample.born / WEIGHT, sample.died * OBJECTS_PER_CHECK));
    }
    return followed;
}

static void a_long_idle_time_loses_nothing(void **state)
{
    (void)state;
    /* So few samples live that none is thinned, and the sums are exact. */
    plan = (struct plan){
        .leak_every = 997, .cache_lifetime = 10, .checks = 3002, .idle_events = 50000};
    run_host(OBJECTS(.limit = 128 * KILOBYTE), run_plan);
    struct followed followed = read_and_compare();
    assert_int_equal(followed.restated_checks, 17);
    assert_int_equal(followed.checks->len, 17);
    for (size_t i = 0; i < followed.samples->len; i++)
        assert_int_equal(SAMPLE_AT(followed, i).weight, WEIGHT);

    const uint64_t latest[] = {2990, 2995, 3000, 3002};
    for (size_t i = 0; i < G_N_ELEMENTS(latest); i++)
        assert_int_equal(CHECK_AT(followed, 13 + i).index, latest[i]);
    for (size_t i = 0; i < 14; i++)
        assert_in_range(CHECK_AT(followed, i).index - (i ? CHECK_AT(followed, i - 1).index : 0), 1,
                        plan.checks / 6);
    free_followed(&followed);
}

/* The first two have the fewest segments, and the last reaches the largest capacity. */
static const struct gct_config *const limited[] = {
    OBJECTS(.limit = 128 * KILOBYTE),  OBJECTS(.limit = 128 * KILOBYTE, .heap = GCT_HEAP_REQUEST),
    OBJECTS(.limit = 192 * KILOBYTE),  OBJECTS(.limit = 256 * KILOBYTE, .order = GCT_ORDER_EXACT),
    OBJECTS(.limit = 1024 * KILOBYTE), OBJECTS(.limit = 3072 * KILOBYTE),
};

#ifdef GCT_TEST_SANITIZED
#define LIMITS_WATCHED 1
#define KILLS 5
#else
#define LIMITS_WATCHED 4
#define KILLS 24
#endif

static _Atomic unsigned restated_states;

/* Between two writes of the drain, the blocks are as a kill would leave them. */
static int compare_before_write(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)length, (void)offset;
    /* The reader writes too, when it copies the segments. */
    static _Thread_local bool is_comparing;
    if (is_comparing)
        return 0;
    is_comparing = true;
    struct followed followed = read_and_compare();
    is_comparing = false;
    restated_states += followed.is_restated;
    free_followed(&followed);
    return 0;
}

static void run_plan_and_compare_throughout(void)
{
    hooks.write = compare_before_write;
    run_plan();
    gct_flush();
    hooks.write = NULL;
    assert_true(restated_states > 50);
}

static void a_whole_restatement_is_there_at_every_write(void **state)
{
    (void)state;
    plan = (struct plan){.leak_every = 7,
                         .cache_lifetime = 1000,
                         .checks = 300,
                         .other_events = 50,
                         .idle_events = 30000};
    for (size_t i = 0; i < LIMITS_WATCHED; i++)
        run_host(limited[i], run_plan_and_compare_throughout);
}

static uint64_t bytes_until_kill;

static int kill_when_due(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)offset;
    if (length >= bytes_until_kill)
        kill(getpid(), SIGKILL);
    bytes_until_kill -= length;
    return 0;
}

static void run_plan_until_killed(void)
{
    hooks.write = kill_when_due;
    run_plan();
}

static void the_samples_survive_a_kill_at_any_moment(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    for (size_t round = 0; round < KILLS; round++) {
        const struct gct_config *config = limited[round % G_N_ELEMENTS(limited)];
        plan = (struct plan){.leak_every = (uint64_t)g_rand_int_range(random, 2, 50),
                             .cache_lifetime = (uint64_t)g_rand_int_range(random, 1, 5000),
                             .checks = UINT32_MAX,
                             .other_events = g_rand_boolean(random) ? 0 : 300};
        bytes_until_kill = (uint64_t)((double)config->limit * g_rand_double_range(random, 2, 5));
        expect_death(start_host(config, run_plan_until_killed), SIGKILL);
        struct followed followed = read_and_compare();
        assert_true(followed.is_restated);
        assert_in_range(followed.restated_samples, 1, config->limit / 8 / 40);
        free_followed(&followed);
    }
}

static void discarding_events_does_not_block_the_checks(void **state)
{
    (void)state;
    plan = (struct plan){.leak_every = 2, .cache_lifetime = 100, .checks = 2000};
    run_host(OBJECTS(.limit = 128 * KILOBYTE, .discard = true), run_plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_long_idle_time_loses_nothing),
        SCRATCH_TEST(a_whole_restatement_is_there_at_every_write),
        SCRATCH_TEST(the_samples_survive_a_kill_at_any_moment),
        SCRATCH_TEST(discarding_events_does_not_block_the_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
