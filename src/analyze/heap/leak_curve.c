/* Makes the curve of a leak from each kind of evidence; see leak_curve.h. */
#include "analyze/heap/leak_curve.h"

#include "base/arithmetic.h"

static void add_point(struct gct_leak_curve *curve, uint64_t time_ns, uint64_t bytes)
{
    curve->times_ns[curve->count] = time_ns;
    curve->bytes[curve->count++] = bytes;
}

static const struct gct_followed_sample *member_at(const gct_lifetimes *lifetimes,
                                                   const GArray *samples, guint index)
{
    return gct_sample_at(lifetimes, g_array_index(samples, uint32_t, index));
}

struct gct_leak_curve gct_curve_from_births(const gct_lifetimes *lifetimes, const GArray *samples,
                                            uint64_t now)
{
    struct gct_leak_curve curve = {0};
    if (samples->len == 0)
        return curve;
    curve.source = GCT_CURVE_FROM_BIRTHS;
    guint next = 0;
    uint64_t bytes = 0;
    for (unsigned point = 0; point < GCT_MAX_CURVE_POINTS; point++) {
        bool is_last = point == GCT_MAX_CURVE_POINTS - 1;
        double position = (double)point / (GCT_MAX_CURVE_POINTS - 1);
        uint64_t clock = is_last ? now : gct_clock_at_position(lifetimes, position, now);
        for (;
             next < samples->len && (is_last || member_at(lifetimes, samples, next)->born < clock);
             next++)
            bytes = gct_capped_sum(bytes, member_at(lifetimes, samples, next)->weight);
        add_point(&curve, gct_time_at_clock(lifetimes, clock), bytes);
    }
    return curve;
}

struct gct_leak_curve gct_curve_from_checks(const gct_lifetimes *lifetimes, const GArray *samples,
                                            uint64_t now, uint64_t bytes_now)
{
    struct gct_leak_curve curve = {.source = GCT_CURVE_FROM_CHECKS};
    for (guint i = 0; i < MIN(lifetimes->reviewed->len, GCT_MAX_CURVE_POINTS - 1); i++) {
        const struct gct_sample_check *check = gct_check_at(lifetimes->reviewed, i);
        if (check->proven >= now)
            break;
        uint64_t bytes = 0;
        for (guint k = 0; k < samples->len; k++)
            if (gct_is_alive_at(member_at(lifetimes, samples, k), check))
                bytes = gct_capped_sum(bytes, member_at(lifetimes, samples, k)->weight);
        add_point(&curve, gct_time_at_clock(lifetimes, check->proven), bytes);
    }
    add_point(&curve, gct_time_at_clock(lifetimes, now), bytes_now);
    return curve;
}

struct gct_leak_curve gct_curve_from_snapshots(struct gct_snapshot *const *snapshots, size_t count,
                                               const struct gct_size_history *history)
{
    struct gct_leak_curve curve = {.source = GCT_CURVE_FROM_SNAPSHOTS};
    for (size_t i = 0; i < count; i++)
        add_point(&curve, snapshots[i]->time_ns, history->bytes[i]);
    return curve;
}
