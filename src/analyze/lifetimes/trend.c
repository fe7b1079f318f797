/* Implements the tests of trend.h.
 *
 * Whether a series rises is decided by the Mann-Kendall test. Whether growth keeps up its pace is
 * decided by likelihood ratios, which compare the share of the gains that falls into a late stretch
 * with the shares that a leak and a filling cache would have there. */
#include "analyze/lifetimes/trend.h"

#include "base/sorted.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#define THIRD (GCT_PERIODS / 3)

/* Odds are natural logarithms: 2.3 is ten to one, and 6.9 is a thousand to one. */
#define LIKELY 2.3
#define CONVINCING 3.5
#define VERY_LIKELY 4.6
#define BEYOND_DOUBT 6.9
#define Z_FOR_ONE_PERCENT 2.33

/* Exact bytes count as this many samples, since programs are less regular than the models. */
#define MAX_SAMPLES 400.0
#define MIN_SAMPLES 5.0
#define MIN_BURSTS 2.5
#define OVERDUE_FACTOR 3U
/* After a warm-up, gains count as a trickle up to so many samples, or this share of all gains. */
#define TRICKLE_SAMPLES 14
#define TRICKLE_SHARE 0.04
/* Growth has stopped late if the first periods of the last third still had this share of its pace.
 */
#define LATE_PERIODS 3U
#define MIN_LATE_PACE 0.7
/* Growth that is crowded into less than this share of the run may be a single event. */
#define MIN_SPREAD 0.22
/* So may a rise between two points that makes up more than this share of all the growth. */
#define MAX_STEP_SHARE 0.8
/* A series says too little about a gap between two points that is longer than this. */
#define MAX_GAP 0.6
/* In a short series, a rise by less than this share may be noise. */
#define MIN_SHORT_RISE 0.05
/* The slowest filling that is told from a leak has this share of the run as its time constant. */
#define DECAY_TIME 0.3

/* If a buffer's next step was due before these positions, its growth is unclear or has settled. */
#define DUE_IF_GROWING 0.9
#define DUE_IF_UNCLEAR 0.72
/* It has slowed if its last step took this many times as long as the one before led to expect. */
#define MAX_STEP_DELAY 4

/* The periods from `first` up to but not including `end`. */
struct stretch {
    unsigned first;
    unsigned end;
};

#define WHOLE_RUN      \
    {                  \
        0, GCT_PERIODS \
    }
#define LAST_TWO_THIRDS    \
    {                      \
        THIRD, GCT_PERIODS \
    }
#define LAST_THIRD             \
    {                          \
        2 * THIRD, GCT_PERIODS \
    }
#define LAST_SIXTH                           \
    {                                        \
        GCT_PERIODS - THIRD / 2, GCT_PERIODS \
    }

static const struct stretch whole_run = WHOLE_RUN;
static const struct stretch last_two_thirds = LAST_TWO_THIRDS;
static const struct stretch last_third = LAST_THIRD;
static const struct stretch last_sixth = LAST_SIXTH;

void gct_gains_add(struct gct_gains *gains, double position, double bytes, double variance)
{
    unsigned period = (unsigned)CLAMP(position * GCT_PERIODS, 0, GCT_PERIODS - 1);
    gains->bytes[period] += bytes;
    gains->variance[period] += variance;
}

static double sum(const double *values, struct stretch stretch)
{
    double total = 0;
    for (unsigned i = stretch.first; i < stretch.end; i++)
        total += values[i];
    return total;
}

double gct_gains_in_third(const struct gct_gains *gains, unsigned third)
{
    return sum(gains->bytes, (struct stretch){third * THIRD, (third + 1) * THIRD});
}

/* Returns the number of equal and independent samples that would be as precise as these bytes. */
static double effective_count(double bytes, double variance)
{
    return bytes > 0 ? bytes * bytes / (variance + bytes * bytes / MAX_SAMPLES) : 0;
}

static double count_samples(const struct gct_gains *gains, struct stretch stretch)
{
    return effective_count(sum(gains->bytes, stretch), sum(gains->variance, stretch));
}

/* A recorder may sample densely at first and sparsely later. So the absence of later samples tells
 * only as much as this number, which is what sparse sampling would have found. */
static double count_if_sparse(const struct gct_gains *gains, struct stretch stretch)
{
    return gains->resolution > 0 ? sum(gains->bytes, stretch) / gains->resolution : MAX_SAMPLES;
}

/* Growth that comes in bursts tells only as much as the number of its bursts. The differences
 * between neighbouring periods estimate that number, and are not misled by a smooth trend. */
static double count_bursts(const struct gct_gains *gains, struct stretch stretch)
{
    double variance = 0;
    for (unsigned i = MAX(stretch.first, 1); i < stretch.end; i++)
        variance += pow(gains->bytes[i] - gains->bytes[i - 1], 2) / 2;
    /* A burst in the first or the last period has only one neighbour. */
    for (unsigned i = stretch.first; i < stretch.end; i++)
        variance = MAX(variance, gains->bytes[i] * gains->bytes[i]);
    return MIN(count_samples(gains, stretch),
               effective_count(sum(gains->bytes, stretch), variance));
}

/* Two models for the share of a stretch's gains that falls into its late part. */
struct comparison {
    struct stretch stretch;
    struct stretch late;
    double share_if_even;
    double share_otherwise;
};

/* Returns the log of the odds for an even pace that each independent sample contributes. */
static double odds_per_sample(const struct gct_gains *gains, struct comparison test)
{
    double total = sum(gains->bytes, test.stretch);
    if (total <= 0)
        return 0;
    double share = sum(gains->bytes, test.late) / total;
    return share * log(test.share_if_even / test.share_otherwise) +
           (1 - share) * log((1 - test.share_if_even) / (1 - test.share_otherwise));
}

/* The first third may hold a warm-up, so `recent` leaves it out. */
static const struct comparison recent = {LAST_TWO_THIRDS, LAST_THIRD, 0.5, 0.3};
static const struct comparison overall = {WHOLE_RUN, LAST_THIRD, 1.0 / 3, 0.1};

static double odds_for_even_pace(const struct gct_gains *gains, struct comparison test)
{
    return odds_per_sample(gains, test) * count_samples(gains, test.stretch);
}

/* A pause between bursts is no slowdown, so this counts bursts and not samples. */
static bool favours_slowdown(const struct gct_gains *gains, struct comparison test, double odds)
{
    double count = MIN(count_bursts(gains, test.stretch), count_if_sparse(gains, test.stretch));
    return odds_per_sample(gains, test) * count <= -odds;
}

/* Returns the position by which this share of the stretch's gains has been made. */
static double quantile(const struct gct_gains *gains, struct stretch stretch, double share)
{
    double left = share * sum(gains->bytes, stretch);
    unsigned i = stretch.first;
    for (; i + 1 < stretch.end && left > gains->bytes[i]; i++)
        left -= gains->bytes[i];
    return (i + (gains->bytes[i] > 0 ? left / gains->bytes[i] : 0)) / GCT_PERIODS;
}

static bool is_crowded(const struct gct_gains *gains, struct stretch stretch)
{
    return quantile(gains, stretch, 0.95) - quantile(gains, stretch, 0.05) < MIN_SPREAD;
}

/* Whether the gains have paused for much longer than they ever did before. */
static bool is_overdue(const struct gct_gains *gains)
{
    unsigned longest = 0;
    unsigned pause = 0;
    bool has_begun = false;
    for (unsigned i = 0; i < GCT_PERIODS; i++) {
        if (gains->bytes[i] > 0) {
            longest = has_begun ? MAX(longest, pause) : 0;
            has_begun = true;
        }
        pause = gains->bytes[i] > 0 ? 0 : pause + 1;
    }
    unsigned least = is_crowded(gains, whole_run) ? THIRD / 2 : THIRD;
    return pause >= MAX(least, OVERDUE_FACTOR * (longest + 1));
}

/* Growth that kept its pace for most of the run may have ended only because the load did. */
static bool has_stopped_late(const struct gct_gains *gains)
{
    const struct stretch early = {0, 2 * THIRD};
    const struct stretch late = {early.end, early.end + LATE_PERIODS};
    return gains->resolution > 0 && count_samples(gains, late) >= MIN_SAMPLES &&
           sum(gains->bytes, late) / LATE_PERIODS >=
               MIN_LATE_PACE * sum(gains->bytes, early) / early.end &&
           count_bursts(gains, whole_run) >= MIN_SAMPLES;
}

static bool has_settled(const struct gct_gains *gains)
{
    if (has_stopped_late(gains))
        return false;
    /* The late share of a leak is taken to be lower here than elsewhere, so that growth which has
     * only eased does not count as settled. */
    const struct comparison stop = {last_two_thirds, last_third, 0.4, 0.1};
    if (favours_slowdown(gains, stop, VERY_LIKELY) ||
        (favours_slowdown(gains, stop, LIKELY) && favours_slowdown(gains, overall, BEYOND_DOUBT)))
        return true;
    /* A pool or a table of results gains a little now and then for ever. */
    double trickle =
        MAX(TRICKLE_SAMPLES * gains->resolution, TRICKLE_SHARE * sum(gains->bytes, whole_run));
    if (gains->resolution > 0 && favours_slowdown(gains, overall, BEYOND_DOUBT) &&
        gct_lasting_gains(gains) < trickle && odds_for_even_pace(gains, recent) < VERY_LIKELY)
        return true;
    if (count_if_sparse(gains, whole_run) < MIN_SAMPLES)
        return false;
    return sum(gains->bytes, last_two_thirds) == 0 || is_overdue(gains);
}

/* Compares an even pace over the whole run with one that decays exponentially, as when a table of
 * results fills up. The mean position of the gains is all that this comparison depends on. */
static double odds_against_decay(const struct gct_gains *gains)
{
    double mean = 0;
    for (unsigned i = 0; i < GCT_PERIODS; i++)
        mean += (i + 0.5) / GCT_PERIODS * gains->bytes[i] / sum(gains->bytes, whole_run);
    double per_sample = mean / DECAY_TIME + log(DECAY_TIME * (1 - exp(-1 / DECAY_TIME)));
    return per_sample * count_samples(gains, whole_run);
}

static bool keeps_growing(const struct gct_gains *gains)
{
    const struct comparison ending = {last_third, last_sixth, 0.5, 0.1};
    if (count_samples(gains, last_two_thirds) < MIN_SAMPLES || is_crowded(gains, last_two_thirds) ||
        MAX(count_bursts(gains, whole_run), count_bursts(gains, last_two_thirds)) < MIN_BURSTS)
        return false;
    const struct comparison stop = {whole_run, last_third, 1.0 / 3, 0.015};
    bool is_even =
        odds_against_decay(gains) >= CONVINCING && odds_for_even_pace(gains, stop) >= LIKELY;
    return (is_even || odds_for_even_pace(gains, recent) >= BEYOND_DOUBT) &&
           !favours_slowdown(gains, recent, VERY_LIKELY) &&
           !favours_slowdown(gains, ending, VERY_LIKELY);
}

double gct_lasting_gains(const struct gct_gains *gains)
{
    double later = sum(gains->bytes, last_two_thirds);
    if (!favours_slowdown(gains, overall, VERY_LIKELY))
        return MIN(sum(gains->bytes, whole_run), 2 * later);
    return MIN(1.5 * later, 3 * sum(gains->bytes, last_third));
}

enum gct_trend gct_trend_of_gains(const struct gct_gains *gains)
{
    if (sum(gains->bytes, whole_run) == 0)
        return GCT_TREND_STEADY;
    if (has_settled(gains))
        return GCT_TREND_SETTLED;
    return keeps_growing(gains) ? GCT_TREND_GROWING : GCT_TREND_UNCLEAR;
}

double gct_log_odds_of_even_pace(const struct gct_gains *gains)
{
    const struct comparison speed_up = {whole_run, last_third, 1.0 / 3, 0.6};
    return odds_per_sample(gains, speed_up) * count_samples(gains, whole_run);
}

/* The one-sided Mann-Kendall test at a level of 1%. Ties only make it stricter. */
static bool rises_significantly(const struct gct_point *points, size_t count)
{
    double score = 0;
    for (size_t later = 1; later < count; later++)
        for (size_t i = 0; i < later; i++)
            score += gct_order_doubles(points[later].bytes, points[i].bytes);
    double n = (double)count;
    return score - 1 >= Z_FOR_ONE_PERCENT * sqrt(n * (n - 1) * (2 * n + 5) / 18);
}

/* How a series moves against its high-water mark, which is the largest size so far. */
struct movement {
    struct gct_gains gains; /* each rise of the mark is spread over the time in which it happened */
    double mark;
    double largest_late_rise; /* of those that reach into the last third */
    double deepest_fall;
    double widest_gap; /* between two points */
};

static void spread_gain(struct gct_gains *gains, double from, double until, double bytes)
{
    if (until <= from) {
        gct_gains_add(gains, until, bytes, 0);
        return;
    }
    for (unsigned i = 0; i < GCT_PERIODS; i++) {
        double overlap = MIN(until, (i + 1.0) / GCT_PERIODS) - MAX(from, (double)i / GCT_PERIODS);
        gains->bytes[i] += bytes * MAX(overlap, 0) / (until - from);
    }
}

static struct movement movement_of(const struct gct_point *points, size_t count)
{
    struct movement movement = {.mark = points[0].bytes};
    for (size_t i = 1; i < count; i++) {
        double mark = movement.mark;
        movement.deepest_fall = MAX(movement.deepest_fall, mark - points[i].bytes);
        movement.widest_gap = MAX(movement.widest_gap, points[i].position - points[i - 1].position);
        if (points[i].bytes <= mark)
            continue;
        spread_gain(&movement.gains, points[i - 1].position, points[i].position,
                    points[i].bytes - mark);
        if (points[i].position > 2.0 / 3)
            movement.largest_late_rise = MAX(movement.largest_late_rise, points[i].bytes - mark);
        movement.mark = points[i].bytes;
    }
    return movement;
}

enum gct_trend gct_trend_of_estimates(const struct gct_point *points, size_t count,
                                      double resolution)
{
    if (count < 2 || points[count - 1].bytes <= points[0].bytes)
        return GCT_TREND_STEADY;
    struct movement movement = movement_of(points, count);
    double growth = points[count - 1].bytes - points[0].bytes;
    /* A short series cannot pass the test, so it is enough that it never falls by much. */
    bool is_monotone = movement.deepest_fall <= growth / 100;
    if (!is_monotone && !rises_significantly(points, count))
        return GCT_TREND_STEADY;
    movement.gains.resolution = resolution;
    for (unsigned i = 0; i < GCT_PERIODS; i++)
        movement.gains.variance[i] = movement.gains.bytes[i] * resolution;
    enum gct_trend trend = gct_trend_of_gains(&movement.gains);
    bool is_one_step =
        movement.largest_late_rise > MAX_STEP_SHARE * (movement.mark - points[0].bytes);
    bool is_slight = count < GCT_CONVINCING_POINTS && growth < MIN_SHORT_RISE * points[0].bytes;
    bool is_doubtful = count < GCT_MIN_POINTS || is_slight || movement.widest_gap > MAX_GAP ||
                       is_one_step || growth < 2 * movement.deepest_fall;
    return is_doubtful ? MIN(trend, GCT_TREND_UNCLEAR) : trend;
}

enum gct_trend gct_trend_of_sizes(const struct gct_point *points, size_t count)
{
    return gct_trend_of_estimates(points, count, 0);
}

enum gct_trend gct_trend_of_capacity(const struct gct_point *points, size_t count)
{
    /* These are the first points with each of the last three capacities, the latest first. */
    struct gct_point steps[3] = {0};
    for (size_t i = 0; i < count; i++) {
        if (points[i].bytes < steps[0].bytes)
            return gct_trend_of_sizes(points, count);
        if (points[i].bytes == steps[0].bytes)
            continue;
        steps[2] = steps[1];
        steps[1] = steps[0];
        steps[0] = points[i];
    }
    if (steps[2].bytes == 0 || steps[0].bytes < GCT_MIN_STEP_FACTOR * steps[1].bytes ||
        steps[1].bytes < GCT_MIN_STEP_FACTOR * steps[2].bytes)
        return gct_trend_of_sizes(points, count);
    /* The last step came when the room that the step before had added was used up. */
    double factor = (steps[0].bytes - steps[1].bytes) / (steps[1].bytes - steps[2].bytes);
    double wait = (steps[0].position - steps[1].position) * factor;
    bool has_slowed = steps[0].position - steps[1].position >
                      MAX_STEP_DELAY * factor * (steps[1].position - steps[2].position);
    double due = steps[0].position + wait;
    if (due >= DUE_IF_GROWING && wait >= MIN_SPREAD && !has_slowed)
        return GCT_TREND_GROWING;
    return due >= DUE_IF_UNCLEAR && (wait >= MIN_SPREAD / 2 || due >= DUE_IF_GROWING)
               ? GCT_TREND_UNCLEAR
               : GCT_TREND_SETTLED;
}
