/* Compares each pause of a class with its neighbours; see outliers.h. */
#include "analyze/culprits/outliers.h"

#define OUTLIER_FACTOR 3.0
#define NEIGHBOURS 8U /* on each side */
/* Among fewer pauses, there is no telling which are the usual ones. */
#define LEAST_PAUSES 20U
#define NOTABLE_SHARE 0.2

/* Returns the part of a pause that the culprit's share refers to. */
static double counted_ns_of(const struct gct_pause_cost *cost, const struct gct_culprit *culprit)
{
    double omitted_ns = culprit->omits_threads ? cost->threads_ns : 0;
    return MAX((double)cost->pause->duration_ns - omitted_ns, 1);
}

/* Whether a quarter of the members from `first` up to `end` took less than this time. */
static bool has_shorter(const GPtrArray *members, guint first, guint end, double time_ns,
                        const struct gct_culprit *culprit)
{
    guint count = 0;
    for (guint i = first; i < end; i++)
        count += counted_ns_of(members->pdata[i], culprit) < time_ns;
    return 4 * count >= end - first;
}

/* `members` holds the struct gct_pause_cost of the class. */
static bool is_outlier(const GPtrArray *members, guint index, const struct gct_culprit *culprit)
{
    const struct gct_pause_cost *cost = members->pdata[index];
    double time_ns = counted_ns_of(cost, culprit);
    double short_ns = time_ns / OUTLIER_FACTOR;
    return cost->explained_ns < time_ns / 2 &&
           has_shorter(members, index - MIN(index, NEIGHBOURS), index, short_ns, culprit) &&
           has_shorter(members, index + 1, MIN(index + 1 + NEIGHBOURS, members->len), short_ns,
                       culprit);
}

bool gct_set_outliers_aside(const gct_pause_costs *costs, struct gct_culprit *culprit)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < costs->list->len; i++) {
        struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->pause_class != culprit->pause_class)
            continue;
        double share = cost->explained_ns / counted_ns_of(cost, culprit);
        g_ptr_array_add(members, cost);
        g_array_append_val(shares, share);
    }
    if (gct_quantile_of(shares, 0.5) < 0.5)
        return false;
    struct gct_culprit outliers = {0};
    struct gct_culprit explained = {0};
    double usual_ns = 0;
    for (guint i = 0; i < members->len; i++) {
        const struct gct_pause_cost *cost = members->pdata[i];
        if (is_outlier(members, i, culprit)) {
            gct_charge_culprit(&outliers, cost->pause, counted_ns_of(cost, culprit));
        } else {
            gct_charge_culprit(&explained, cost->pause, cost->explained_ns);
            usual_ns += counted_ns_of(cost, culprit);
        }
    }
    if (members->len >= LEAST_PAUSES &&
        outliers.time_ns >= NOTABLE_SHARE * (outliers.time_ns + usual_ns)) {
        culprit->outlier_count = outliers.pause_count;
        culprit->outlier_ns = outliers.time_ns;
        culprit->time_ns = explained.time_ns;
        culprit->longest = explained.longest;
        culprit->longest_ns = explained.longest_ns;
        culprit->share = MIN(explained.time_ns / usual_ns, 1);
    }
    return true;
}
