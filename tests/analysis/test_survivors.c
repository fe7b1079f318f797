/* Tests the survivors of a simulated program, whose samples go through the real recorder. Every
 * random choice comes from a seed, including the recorder's, which reads the test's clock. */
#include "scripted_trace.h"

#include "analyze/survivors/survivors.h"
#include "base/random.h"

#include <gctrail/follow.h>

#include <math.h>

#define SITES 400U
#define PAUSE_NS 1000U
#define MAX_SAMPLES 200000U

enum fate { DIES_YOUNG, DIES_OLD, LIVES };

static struct {
    uint64_t random;
    uint64_t clock;
    uint64_t chosen_byte; /* of the current window of the clock */
    uint64_t time_ns;
    size_t sample_count;
    enum fate fates[MAX_SAMPLES];
    bool is_full;
    struct truth {
        double survived;
        double live;
    } truths[SITES];
} program;

static uint64_t random_below(uint64_t limit)
{
    return gct_next_random(&program.random) % limit;
}

static const void *locate(uintptr_t handle, int *generation)
{
    enum fate fate = program.fates[handle - 1];
    *generation = 1;
    return fate == DIES_YOUNG || (fate == DIES_OLD && program.is_full) ? NULL : (void *)handle;
}

static void begin_program(uint64_t seed)
{
    memset(&program, 0, sizeof program);
    program.random = seed;
    program.chosen_byte = random_below(GCT_SAMPLE_BYTES);
    begin_trace();
    gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate});
}

static void allocate(unsigned site, uint64_t size, enum fate fate)
{
    program.truths[site].survived += fate != DIES_YOUNG ? (double)size : 0;
    program.truths[site].live += fate == LIVES ? (double)size : 0;
    uint64_t weight = 0;
    for (program.clock += size; program.chosen_byte < program.clock; weight += GCT_SAMPLE_BYTES)
        program.chosen_byte = (program.chosen_byte / GCT_SAMPLE_BYTES + 1) * GCT_SAMPLE_BYTES +
                              random_below(GCT_SAMPLE_BYTES);
    if (weight == 0)
        return;
    assert_true(program.sample_count < MAX_SAMPLES);
    program.fates[program.sample_count++] = fate;
    gct_emit_alloc_sample(program.sample_count, site + 1, size, weight, 0);
    gct_follow_sample(program.sample_count, site + 1, size, weight, 0);
}

static void collect(bool is_full)
{
    program.is_full = is_full;
    gct_emit_world_stopping(is_full);
    gct_emit_collection_begin(0, is_full);
    gct_emit_collection_end(0, is_full);
    gct_check_samples(is_full);
    set_clock(program.time_ns += PAUSE_NS);
    gct_emit_world_restarted(is_full);
}

static gct_survivors *survivors_of(const struct gct_context *context,
                                   struct gct_survivor_options options)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_survivors *survivors = gct_survivors_collect(driver, &options);
    gct_driver_run(driver);
    return survivors;
}

/* The sites differ widely in their bytes, and in how many of those survive. */
static void run_program(unsigned objects, unsigned objects_per_collection)
{
    for (unsigned i = 1; i <= objects; i++) {
        unsigned site = (unsigned)random_below(1 + random_below(SITES));
        bool survives = random_below(10) < site % 11;
        allocate(site, 16 + random_below(4000),
                 !survives         ? DIES_YOUNG
                 : random_below(4) ? LIVES
                                   : DIES_OLD);
        if (i % objects_per_collection == 0)
            collect(false);
    }
    collect(true);
}

/* Returns the resolution of the live bytes. */
static double check_errors(unsigned objects, unsigned objects_per_collection)
{
    begin_program(1);
    run_program(objects, objects_per_collection);
    struct gct_context context = end_trace();
    g_autoptr(gct_survivors) survivors = survivors_of(&context, (struct gct_survivor_options){0});
    unsigned misses[2] = {0};
    unsigned beyond_a_quarter = 0;
    for (guint i = 0; i < survivors->groups->len; i++) {
        const struct gct_survivor_group *group = survivors->groups->pdata[i];
        const struct gct_fates *fates = &group->fates;
        const struct truth *truth = &program.truths[g_ascii_strtoull(group->type, NULL, 16) - 1];
        double distance = fabs(fates->survived.bytes - truth->survived);
        misses[0] += distance > gct_error_of(survivors, fates->survived);
        misses[1] +=
            fabs(fates->live.bytes - truth->live) > gct_error_of_live(survivors, fates->live);
        beyond_a_quarter += distance > gct_error_of(survivors, fates->survived) / 4;
    }
    assert_true(survivors->groups->len > SITES / 2);
    assert_in_range(misses[0], 0, survivors->groups->len / 20);
    assert_in_range(misses[1], 0, survivors->groups->len / 20);
    /* An error that is far too large would pass the tests above. Once the recorder has turned
     * samples away, the error is that of the highest weight, and so is too large on purpose. */
    if (survivors->resolution == GCT_SAMPLE_BYTES)
        assert_true(beyond_a_quarter > survivors->groups->len / 5);
    double resolution = survivors->live_resolution;
    close_trace(&context);
    return resolution;
}

static void the_stated_error_covers_the_truth(void **state)
{
    (void)state;
    assert_true(check_errors(100000, 2000) == GCT_SAMPLE_BYTES);
}

static void it_does_so_when_the_recorder_thins_its_table(void **state)
{
    (void)state;
    assert_true(check_errors(3000000, 20000) > GCT_SAMPLE_BYTES);
}

static void it_does_so_when_the_recorder_cannot_admit_every_sample(void **state)
{
    (void)state;
    assert_true(check_errors(600000, 300000) > GCT_SAMPLE_BYTES);
}

static void add_life(void *sum, const struct gct_object_life *life)
{
    gct_add_fates(sum, &life->fates);
}

static void a_minor_pause_is_divided_among_its_survivors(void **state)
{
    (void)state;
    const uint64_t unit = GCT_SAMPLE_BYTES;
    begin_program(1);
    allocate(0, unit, LIVES);
    allocate(1, 3 * unit, DIES_OLD);
    allocate(2, 9 * unit, DIES_YOUNG);
    collect(false);
    collect(false);
    collect(true);
    struct gct_context context = end_trace();
    struct gct_fates sum = {0};
    g_autoptr(gct_survivors) survivors =
        survivors_of(&context, (struct gct_survivor_options){.on_life = add_life, .state = &sum});
    assert_int_equal(sum.allocated.bytes, 13 * unit);
    assert_int_equal(sum.survived.bytes, 4 * unit);

    assert_int_equal(survivors->pauses->len, 3);
    const struct gct_pause_survivors *pauses = (const void *)survivors->pauses->data;
    assert_ptr_equal(gct_survivors_of_pause(survivors, pauses[1].entry), &pauses[1]);
    assert_null(gct_survivors_of_pause(survivors, pauses[1].entry + 1));
    assert_int_equal(pauses[0].promoted.bytes, 4 * unit);
    assert_int_equal(pauses[0].kept.amount.bytes, 4 * unit);
    assert_int_equal(pauses[1].kept.amount.bytes, 0);
    assert_int_equal(pauses[2].kept.amount.bytes, unit);
    assert_int_equal(survivors->full_groups->len, 1);
    const struct gct_survivor_group *live = survivors->full_groups->pdata[0];
    assert_int_equal(live->kept_by_full.amount.bytes, unit);
    assert_int_equal(pauses[2].promoted.bytes, 0);

    const struct gct_survivor_group *costliest = survivors->minor_groups->pdata[0];
    assert_int_equal(survivors->minor_pause_ns, 2 * PAUSE_NS);
    assert_int_equal(costliest->minor_pause_ns, PAUSE_NS * 3 / 4);
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_stated_error_covers_the_truth),
        SCRATCH_TEST(it_does_so_when_the_recorder_thins_its_table),
        SCRATCH_TEST(it_does_so_when_the_recorder_cannot_admit_every_sample),
        SCRATCH_TEST(a_minor_pause_is_divided_among_its_survivors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
