/* Chooses the check at which to judge a set of samples, and applies the tests of trend.h to it. */
#include "analyze/lifetimes/survival.h"

#include <gctrail/record.h>

#include <math.h>

/* There is turnover if the dead samples weigh at least this share of the living ones. */
#define TURNOVER_SHARE 0.25
/* An object is old when it has lived for this share of the run. If objects of that age are still
 * seen to die, the age is raised in steps, up to a limit. */
#define OLD_AGE 0.25
#define OLD_AGE_STEPS 3U
#define OLD_AGE_STEP 0.125
/* Checks see an object only now and then, so a death counts as old from this share of that age. */
#define SEEN_AGE_SHARE 0.7
/* Old deaths rule out a leak if they weigh this share of the old survivors. */
#define OLD_DEATHS_SHARE (1.0 / 3)
/* A full check would have seen old objects that have died since, if it came this much later than
 * their age, and no later than this position. */
#define WITNESS_MARGIN 0.2
#define LAST_WITNESS 0.85
#define EVEN_PACE_ODDS 3.0
/* The last full check must have come this late for its proof to count, or later with turnover. */
#define PROOF_POSITION 0.45
#define PROOF_POSITION_WITH_TURNOVER 0.7
/* The live bytes are compared from this position on, so that a cache has had time to fill. */
#define SIZES_FROM 0.3
/* A rise of the live bytes must be this many standard errors. */
#define MIN_RISE 4.0
/* A buffer must have grown by this factor. */
#define MIN_BUFFER_FACTOR 3.0
#define BUFFER_PERIODS 64U

/* The samples to judge. */
struct cohort {
    const gct_lifetimes *lifetimes;
    GPtrArray *samples;
    GArray *large_births;
    GArray *unchecked_births;
    double dead_bytes;
};

static const struct gct_followed_sample *member_at(const struct cohort *cohort, guint index)
{
    return cohort->samples->pdata[index];
}

static const struct gct_sample_check *reviewed_at(const struct cohort *cohort, guint index)
{
    return gct_check_at(cohort->lifetimes->reviewed, index);
}

static double position_of(const struct cohort *cohort, uint64_t clock, uint64_t end)
{
    return gct_position_at_clock(cohort->lifetimes, clock, end);
}

static struct gct_estimate live_at(const struct cohort *cohort,
                                   const struct gct_sample_check *check)
{
    struct gct_estimate live = {0};
    for (guint i = 0; i < cohort->samples->len; i++)
        if (gct_is_alive_at(member_at(cohort, i), check))
            gct_estimate_add(&live, member_at(cohort, i));
    return live;
}

/* Returns the survivors of the check that were born in the scope and before `end`, by their birth.
 * It also notes them in `survival`, as those that have piled up. */
static struct gct_gains count_births(const struct cohort *cohort, uint64_t end,
                                     struct gct_survival *survival)
{
    struct gct_gains gains = {.resolution = GCT_SAMPLE_BYTES};
    survival->working_set_from = end;
    survival->recent_samples = 0;
    double bytes = 0;
    double squares = 0;
    double moment = 0;
    for (guint i = 0; i < cohort->samples->len; i++) {
        const struct gct_followed_sample *sample = member_at(cohort, i);
        if (!gct_has_piled_up(survival, sample) || sample->born < cohort->lifetimes->start)
            continue;
        double position = position_of(cohort, sample->born, end);
        gct_gains_add(&gains, position, (double)sample->weight, gct_variance_of(sample));
        survival->recent_samples += position >= 1.0 / 3;
        bytes += (double)sample->weight;
        squares += pow((double)sample->weight, 2);
        moment += position * (double)sample->weight;
    }
    survival->mean_birth = moment / MAX(bytes, 1);
    survival->sample_count = bytes * bytes / MAX(squares, 1);
    survival->latest_bytes = gct_gains_in_third(&gains, 2);
    survival->recent_bytes = gct_gains_in_third(&gains, 1) + survival->latest_bytes;
    survival->growth = gct_lasting_gains(&gains);
    return gains;
}

/* Adds up the samples that a full check saw at this age or more, and that were dead by `last`. */
static double weigh_old_deaths(const struct cohort *cohort, const struct gct_sample_check *last,
                               double old_age)
{
    uint64_t end = gct_horizon_of(last);
    double bytes = 0;
    for (guint i = 0; i < cohort->samples->len; i++) {
        const struct gct_followed_sample *sample = member_at(cohort, i);
        double born = position_of(cohort, sample->born, end);
        bool was_old = false;
        for (guint k = 0; sample->died <= last->index && k < cohort->lifetimes->reviewed->len; k++)
            was_old |= gct_is_alive_at(sample, reviewed_at(cohort, k)) &&
                       position_of(cohort, reviewed_at(cohort, k)->proven, end) - born >= old_age;
        bytes += was_old ? (double)sample->weight : 0;
    }
    return bytes;
}

static bool could_see_old_deaths(const struct cohort *cohort, const struct gct_sample_check *last,
                                 double age)
{
    for (guint i = 0; i < cohort->lifetimes->reviewed->len; i++) {
        double position = position_of(cohort, reviewed_at(cohort, i)->proven, gct_horizon_of(last));
        if (position >= age + WITNESS_MARGIN && position <= LAST_WITNESS)
            return true;
    }
    return false;
}

/* Judges the survivors that have lived for this share of the run. */
static enum gct_trend judge_old(const struct cohort *cohort, double age,
                                struct gct_survival *survival)
{
    uint64_t end =
        gct_clock_at_position(cohort->lifetimes, 1 - age, gct_horizon_of(&survival->check));
    struct gct_gains old = count_births(cohort, end, survival);
    survival->growth = MIN(survival->growth / (1 - age), survival->live.bytes);
    if (weigh_old_deaths(cohort, &survival->check, SEEN_AGE_SHARE * age) >=
        OLD_DEATHS_SHARE * survival->recent_bytes)
        return GCT_TREND_STEADY;
    bool is_witnessed = could_see_old_deaths(cohort, &survival->check, age);
    enum gct_trend trend = gct_trend_of_gains(&old);
    return is_witnessed || gct_log_odds_of_even_pace(&old) >= EVEN_PACE_ODDS
               ? trend
               : MIN(trend, GCT_TREND_UNCLEAR);
}

static void judge_ages(const struct cohort *cohort, struct gct_survival *survival)
{
    struct gct_gains all = count_births(cohort, gct_horizon_of(&survival->check), survival);
    survival->trend = gct_trend_of_gains(&all);
    if (!survival->has_turnover || survival->trend == GCT_TREND_STEADY)
        return;
    /* A working set that was born in one go has not settled, since the next one will replace it. */
    enum gct_trend most = gct_gains_in_third(&all, 2) > 0 ? GCT_TREND_GROWING : survival->trend;
    survival->trend = GCT_TREND_STEADY;
    for (unsigned i = 0; i < OLD_AGE_STEPS && survival->trend == GCT_TREND_STEADY; i++)
        survival->trend = judge_old(cohort, OLD_AGE + i * OLD_AGE_STEP, survival);
    survival->trend = MIN(survival->trend, most);
}

/* Replaces the judgement if this one is worse. All survivors then count as having piled up. */
static void overrule(const struct cohort *cohort, struct gct_survival *survival,
                     enum gct_trend trend, double growth)
{
    if (trend <= MAX(survival->trend, GCT_TREND_SETTLED))
        return;
    count_births(cohort, gct_horizon_of(&survival->check), survival);
    survival->trend = trend;
    survival->rests_on_ages = false;
    survival->growth = growth;
}

static double oldest_age(const struct cohort *cohort, const struct gct_sample_check *check)
{
    uint64_t born = check->proven;
    for (guint i = 0; i < cohort->samples->len; i++)
        if (gct_is_alive_at(member_at(cohort, i), check))
            born = MIN(born, member_at(cohort, i)->born);
    return 1 - position_of(cohort, born, check->proven);
}

/* A check after concurrent marking misses the objects that were born while that ran. To compare
 * checks, this leaves the same span of the youngest objects out of each of them. */
static struct gct_estimate comparable_live_at(const struct cohort *cohort,
                                              const struct gct_sample_check *check)
{
    uint64_t lag = 0;
    for (guint i = 0; i < cohort->lifetimes->reviewed->len; i++)
        lag = MAX(lag, reviewed_at(cohort, i)->clock - reviewed_at(cohort, i)->proven);
    struct gct_sample_check earlier = *check;
    earlier.proven = MIN(check->proven, MAX(check->clock, lag + 1) - lag);
    return live_at(cohort, &earlier);
}

/* Judges by the live bytes at the full checks. */
static void judge_sizes(const struct cohort *cohort, struct gct_survival *survival)
{
    const struct gct_sample_check *last = &survival->check;
    if (!last->proven || survival->live.bytes < GCT_MIN_SAMPLED_GROWTH)
        return;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct gct_point));
    struct gct_estimate final = comparable_live_at(cohort, last);
    struct gct_estimate first = final;
    for (guint i = 0; i <= cohort->lifetimes->reviewed->len; i++) {
        const struct gct_sample_check *check =
            i < cohort->lifetimes->reviewed->len ? reviewed_at(cohort, i) : last;
        double position = position_of(cohort, check->proven, last->proven);
        if (position < SIZES_FROM || (check != last && position >= 1))
            continue;
        struct gct_estimate live = comparable_live_at(cohort, check);
        first = points->len == 0 ? live : first;
        struct gct_point point = {(position - SIZES_FROM) / (1 - SIZES_FROM), live.bytes};
        g_array_append_val(points, point);
    }
    double rise = final.bytes - first.bytes;
    if (points->len < GCT_MIN_POINTS || rise < MIN_RISE * sqrt(first.variance + final.variance))
        return;
    enum gct_trend trend = gct_trend_of_sizes((const void *)points->data, points->len);
    /* Collections can keep step with a sawtooth, and catch it a little later each time. So a rise
     * convinces only if the objects have some age. */
    bool is_long = points->len >= GCT_CONVINCING_POINTS - 1;
    bool is_aged = oldest_age(cohort, last) >= OLD_AGE / 2;
    if (is_long || is_aged)
        overrule(cohort, survival, is_long && is_aged ? trend : MIN(trend, GCT_TREND_UNCLEAR),
                 rise);
}

/* Judges by the size of the largest object that was born in each period. If a size limit or a scope
 * has left only the last step or two, a late one is unclear. */
static void judge_buffer(const struct cohort *cohort, struct gct_survival *survival)
{
    struct gct_point periods[BUFFER_PERIODS] = {0};
    for (guint i = 0; i < cohort->large_births->len; i++) {
        const struct gct_birth *birth = &g_array_index(cohort->large_births, struct gct_birth, i);
        struct gct_point point = {
            position_of(cohort, birth->born, gct_horizon_of(&survival->check)),
            (double)birth->bytes};
        if (point.position < 0 || point.position >= 1)
            continue;
        struct gct_point *largest = &periods[(size_t)(point.position * BUFFER_PERIODS)];
        *largest = point.bytes > largest->bytes ? point : *largest;
    }
    size_t count = 0;
    for (size_t i = 0; i < BUFFER_PERIODS; i++)
        if (periods[i].bytes > 0)
            periods[count++] = periods[i];
    if (count < 2 || periods[count - 1].bytes > survival->live.bytes)
        return;
    double factor = periods[count - 1].bytes / periods[0].bytes;
    enum gct_trend trend = GCT_TREND_STEADY;
    if (count >= GCT_MIN_POINTS && factor >= MIN_BUFFER_FACTOR)
        trend = gct_trend_of_capacity(periods, count);
    else if (count <= GCT_MIN_POINTS && factor >= GCT_MIN_STEP_FACTOR && survival->live.count < 2)
        trend = periods[count - 1].position >= 0.5 ? GCT_TREND_UNCLEAR : GCT_TREND_SETTLED;
    survival->is_buffer = trend > GCT_TREND_STEADY;
    overrule(cohort, survival, trend, survival->live.bytes - periods[0].bytes);
}

static struct gct_survival judge_at(const struct cohort *cohort,
                                    const struct gct_sample_check *check)
{
    struct gct_survival survival = {.check = *check,
                                    .live = live_at(cohort, check),
                                    .is_unproven = !check->proven,
                                    .rests_on_ages = true};
    if (survival.live.bytes == 0)
        return survival;
    double dead_bytes = cohort->dead_bytes;
    for (guint i = 0; i < cohort->samples->len; i++) {
        const struct gct_followed_sample *sample = member_at(cohort, i);
        if (sample->died != UINT64_MAX && sample->died > check->index &&
            sample->born >= cohort->lifetimes->start)
            dead_bytes -= (double)sample->weight;
    }
    survival.has_turnover = dead_bytes >= TURNOVER_SHARE * survival.live.bytes;
    judge_ages(cohort, &survival);
    if (survival.has_turnover)
        judge_sizes(cohort, &survival);
    /* One or two objects are no pile, though they may be a buffer that keeps growing. */
    if (survival.live.count < GCT_MIN_POINTS)
        survival.trend = MIN(survival.trend, GCT_TREND_SETTLED);
    if (survival.has_turnover)
        judge_buffer(cohort, &survival);
    if (survival.is_unproven)
        survival.trend = MIN(survival.trend, GCT_TREND_UNCLEAR);
    return survival;
}

/* A check after the teardown proves that its survivors were alive. But its deaths count only if the
 * objects' holder has outlived the teardown, which shows in how many of them are left. */
static bool outlives_teardown(const struct cohort *cohort)
{
    const gct_lifetimes *lifetimes = cohort->lifetimes;
    if (lifetimes->after_teardown.index == 0)
        return false;
    const struct gct_sample_check *full = gct_last_full_check(lifetimes);
    double left = live_at(cohort, &lifetimes->after_teardown).bytes;
    return full ? left > live_at(cohort, full).bytes / 2
                : left > live_at(cohort, &lifetimes->last_at_work).bytes / 50;
}

static struct gct_survival judge(const struct cohort *cohort)
{
    const gct_lifetimes *lifetimes = cohort->lifetimes;
    if (outlives_teardown(cohort))
        return judge_at(cohort, &lifetimes->after_teardown);
    const struct gct_sample_check *full = gct_last_full_check(lifetimes);
    const struct gct_sample_check *last = &lifetimes->last_at_work;
    if (!full || last->proven)
        return judge_at(cohort, last);
    /* Partial checks have followed the last full one. If that was early, they show whether there
     * is growth which nothing has proved yet. */
    struct gct_survival proven = judge_at(cohort, full);
    struct gct_survival later = judge_at(cohort, last);
    double proven_share = position_of(cohort, full->proven, last->clock);
    if (proven.trend < GCT_TREND_UNCLEAR)
        return later.trend == GCT_TREND_UNCLEAR && proven_share < PROOF_POSITION ? later : proven;
    if (proven_share < PROOF_POSITION)
        return later;
    /* A buffer that has not been enlarged since needs no proof that it has stopped. */
    if (proven.is_buffer && later.is_buffer && later.trend < GCT_TREND_UNCLEAR)
        proven.trend = later.trend;
    if (proven.has_turnover && !proven.is_buffer && proven_share < PROOF_POSITION_WITH_TURNOVER)
        proven.trend = GCT_TREND_UNCLEAR;
    return proven;
}

/* The program may have gone on after the check that was judged. Whatever has been born since may be
 * garbage, so it cannot prove that the growth went on. But its absence shows that it did not. */
static enum gct_trend judge_upper_bound(const struct cohort *cohort,
                                        const struct gct_sample_check *check)
{
    uint64_t end = cohort->lifetimes->end;
    struct gct_gains gains = {.resolution = GCT_SAMPLE_BYTES};
    for (guint i = 0; i < cohort->samples->len; i++) {
        const struct gct_followed_sample *sample = member_at(cohort, i);
        bool may_live = sample->died > MAX(check->index, cohort->lifetimes->last_at_work.index);
        if (may_live && sample->born >= cohort->lifetimes->start)
            gct_gains_add(&gains, position_of(cohort, sample->born, end), (double)sample->weight,
                          gct_variance_of(sample));
    }
    for (guint i = 0; i < cohort->unchecked_births->len; i++) {
        struct gct_birth birth = g_array_index(cohort->unchecked_births, struct gct_birth, i);
        gct_gains_add(&gains, position_of(cohort, birth.born, end), (double)birth.bytes,
                      (double)birth.bytes * GCT_SAMPLE_BYTES);
    }
    return gct_trend_of_gains(&gains);
}

static void append_births(GArray *births, const GArray *more)
{
    if (more)
        g_array_append_vals(births, more->data, more->len);
}

struct gct_survival gct_survival_of(const gct_lifetimes *lifetimes, const uint32_t *origins,
                                    size_t count)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    g_autoptr(GArray) large_births = g_array_new(FALSE, FALSE, sizeof(struct gct_birth));
    g_autoptr(GArray) unchecked_births = g_array_new(FALSE, FALSE, sizeof(struct gct_birth));
    struct cohort cohort = {lifetimes, samples, large_births, unchecked_births, 0};
    for (size_t i = 0; i < count; i++) {
        const struct gct_sample_origin *origin = gct_origin_at(lifetimes, origins[i]);
        cohort.dead_bytes += origin->dead_bytes;
        for (uint32_t k = 0; k < origin->sample_count; k++)
            g_ptr_array_add(samples, (void *)gct_sample_at(lifetimes, origin->first_sample + k));
        append_births(large_births, origin->large_births);
        append_births(unchecked_births, origin->unchecked_births);
    }
    struct gct_survival survival = judge(&cohort);
    if (survival.trend >= GCT_TREND_UNCLEAR && survival.rests_on_ages && !survival.has_turnover)
        survival.trend = MIN(survival.trend, judge_upper_bound(&cohort, &survival.check));
    return survival;
}
