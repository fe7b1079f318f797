/* Keeps the marks, and tests the windows; see growth.h. */
#include "analyze/live/growth.h"

#include "analyze/lifetimes/trend.h"
#include "base/units.h"
#include "trace/times.h"

#include <math.h>

/* Marks are this far apart, or this fraction of a history that is still short. */
#define MARK_SPACING_NS (250 * GCT_NS_PER_MS)
#define MARK_SPACING_DIVISOR 24U

/* A window lasts at least this long, or half of the history. */
#define MIN_WINDOW_NS (2 * GCT_NS_PER_S)
#define MIN_RISE_BYTES (256 << 10)

/* The rise must exceed so many of its own standard deviations, and so many more of those of the
 * deaths. Where nothing dies, ten samples then suffice. In a working set that only turns over, the
 * sum is 4.4 deviations, which chance exceeds once in 100,000 tests. */
#define RISE_DEVIATIONS 3.0
#define DEATH_DEVIATIONS 2.0

/* The late part of a window must exceed every earlier peak by this share of the rise. */
#define MIN_LATE_SHARE 0.25
/* The late part begins here. Just before a buffer doubles, its last step lies at the middle of the
 * run, and so in the first half of any window that begins later. */
#define LATE_POSITION 0.5
#define LATE_POSITION_OF_STEPS (1.0 / 3)
/* Peaks before the window do not count if they lie within this share of the history, as a warm-up.
 */
#define WARM_UP_SHARE (1.0 / 3)

bool gct_is_mark_due(const struct gct_marks *marks, uint64_t time_ns)
{
    if (marks->count == 0)
        return true;
    uint64_t last_ns = marks->list[marks->count - 1].time_ns;
    uint64_t length_ns = gct_time_between(marks->list[0].time_ns, last_ns);
    return gct_time_between(last_ns, time_ns) >=
           MIN(MARK_SPACING_NS, length_ns / MARK_SPACING_DIVISOR);
}

/* Returns the mark whose removal leaves the smallest gap for its age. */
static unsigned most_crowded(const struct gct_marks *marks)
{
    const struct gct_mark *list = marks->list;
    unsigned crowded = 1;
    double least = INFINITY;
    for (unsigned i = 1; i + 1 < marks->count; i++) {
        double gap = (double)(list[i + 1].busy_ns - list[i - 1].busy_ns) /
                     (double)(list[marks->count - 1].busy_ns - list[i - 1].busy_ns + MIN_WINDOW_NS);
        if (gap < least) {
            least = gap;
            crowded = i;
        }
    }
    return crowded;
}

struct gct_mark_change gct_marks_add(struct gct_marks *marks, uint64_t time_ns, uint64_t busy_ns)
{
    struct gct_mark *list = marks->list;
    unsigned earlier = marks->count;
    struct gct_mark_change change = {(unsigned)__builtin_ctzll(~marks->used_slots),
                                     earlier > 0 ? list[earlier - 1].slot : GCT_MARK_SLOTS,
                                     GCT_MARK_SLOTS, GCT_MARK_SLOTS};
    list[marks->count++] = (struct gct_mark){time_ns, busy_ns, change.added};
    marks->used_slots |= UINT64_C(1) << change.added;
    bool replaces_last = earlier > 0 && list[earlier - 1].busy_ns == busy_ns;
    if (!replaces_last && marks->count <= GCT_MAX_MARKS)
        return change;
    unsigned index = replaces_last ? earlier - 1 : most_crowded(marks);
    change.removed = list[index].slot;
    change.after_removed = list[index + 1].slot;
    marks->used_slots &= ~(UINT64_C(1) << change.removed);
    marks->count--;
    memmove(&list[index], &list[index + 1], (marks->count - index) * sizeof *list);
    return change;
}

void gct_readings_add(struct gct_readings *readings, struct gct_mark_change change,
                      struct gct_amount amount, double new_variance)
{
    struct gct_reading *slots = readings->slots;
    double before = change.previous < GCT_MARK_SLOTS ? slots[change.previous].variance : 0;
    slots[change.added] =
        (struct gct_reading){amount.bytes, amount.bytes, (float)amount.variance,
                             (float)MAX(before + new_variance - amount.variance, 0)};
    if (change.removed == GCT_MARK_SLOTS)
        return;
    struct gct_reading *heir = &slots[change.after_removed];
    heir->peak = MAX(heir->peak, slots[change.removed].peak);
    heir->dead_variance += slots[change.removed].dead_variance;
}

/* The marks from `first` to the last. */
struct window {
    const struct gct_marks *marks;
    const struct gct_readings *readings;
    unsigned first;
};

static const struct gct_reading *reading_at(const struct window *window, unsigned index)
{
    return &window->readings->slots[window->marks->list[index].slot];
}

static const struct gct_reading *last_reading(const struct window *window)
{
    return reading_at(window, window->marks->count - 1);
}

static double rise_in(const struct window *window)
{
    return last_reading(window)->bytes - reading_at(window, window->first)->bytes;
}

static uint64_t busy_since(const struct gct_marks *marks, unsigned index)
{
    return marks->list[marks->count - 1].busy_ns - marks->list[index].busy_ns;
}

/* Returns how far the mark lies from the mark `first`, at 0, to the last, at 1. */
static double position_of(const struct gct_marks *marks, unsigned first, unsigned index)
{
    return 1 - (double)busy_since(marks, index) / (double)busy_since(marks, first);
}

/* A sample that both ends of the window have adds nothing to the error of their difference. */
static double noise_in(const struct window *window)
{
    double at_start = reading_at(window, window->first)->variance;
    double deaths = 0;
    for (unsigned i = window->first + 1; i < window->marks->count; i++)
        deaths += reading_at(window, i)->dead_variance;
    deaths = MIN(deaths, at_start);
    double births = MAX(last_reading(window)->variance - at_start + deaths, 0);
    return RISE_DEVIATIONS * sqrt(births + deaths) + DEATH_DEVIATIONS * sqrt(deaths);
}

/* Only large objects are sampled with certainty, so that their bytes have no error. */
static bool is_in_steps(const struct window *window)
{
    return last_reading(window)->variance == 0;
}

static bool passes_peaks(const struct window *window)
{
    const struct gct_marks *marks = window->marks;
    double late = is_in_steps(window) ? LATE_POSITION_OF_STEPS : LATE_POSITION;
    double peak = 0;
    unsigned i = 0;
    for (; i <= window->first || position_of(marks, window->first, i) <= late; i++)
        if (i > window->first || position_of(marks, 0, i) >= WARM_UP_SHARE)
            peak = MAX(peak, reading_at(window, i)->peak);
    double before = position_of(marks, window->first, i - 1);
    double share = (late - before) / (position_of(marks, window->first, i) - before);
    double at_late =
        (1 - share) * reading_at(window, i - 1)->bytes + share * reading_at(window, i)->bytes;
    return last_reading(window)->bytes - MAX(peak, at_late) >= MIN_LATE_SHARE * rise_in(window);
}

static bool keeps_pace(const struct window *window)
{
    struct gct_point points[GCT_MARK_SLOTS];
    unsigned count = 0;
    for (unsigned i = window->first; i < window->marks->count; i++)
        points[count++] = (struct gct_point){position_of(window->marks, window->first, i),
                                             reading_at(window, i)->bytes};
    const struct gct_reading *last = last_reading(window);
    enum gct_trend trend =
        is_in_steps(window) ? gct_trend_of_capacity(points, count)
                            : gct_trend_of_estimates(points, count, last->variance / last->bytes);
    return trend == GCT_TREND_GROWING;
}

struct gct_rise gct_lasting_rise(const struct gct_marks *marks, const struct gct_readings *readings)
{
    for (unsigned first = 0; first + GCT_MIN_POINTS <= marks->count; first++) {
        if (busy_since(marks, first) < MIN(MIN_WINDOW_NS, busy_since(marks, 0) / 2))
            break;
        struct window window = {marks, readings, first};
        if (rise_in(&window) >= MIN_RISE_BYTES && rise_in(&window) > noise_in(&window) &&
            passes_peaks(&window) && keeps_pace(&window))
            return (struct gct_rise){reading_at(&window, first)->bytes,
                                     rise_in(&window),
                                     noise_in(&window),
                                     marks->list[first].time_ns,
                                     marks->list[marks->count - 1].time_ns,
                                     is_in_steps(&window)};
    }
    return (struct gct_rise){0};
}
