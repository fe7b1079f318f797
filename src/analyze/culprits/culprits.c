/* Decides whether the pauses matter, and keeps the few culprits that take the most time. */
#include "analyze/culprits/culprits.h"

#include "analyze/culprits/triggers.h"
#include "analyze/culprits/workloads.h"
#include "base/sorted.h"
#include "base/units.h"

#define MAX_CULPRITS 5U
/* Pauses are trivial if none is this long, and they add up to less than this or to a tiny share. */
#define TRIVIAL_NS (5.0 * GCT_NS_PER_MS)
#define TRIVIAL_SHARE 0.01
#define TRIGGER_WEIGHT 0.9

/* The code that caused a pause is charged with all of it. It counts for less, so that whatever made
 * the same pause long comes first. */
static double importance_of(const struct gct_culprit *culprit)
{
    bool is_trigger =
        culprit->kind == GCT_CULPRIT_REQUEST || culprit->kind == GCT_CULPRIT_LARGE_OBJECTS;
    return is_trigger ? TRIGGER_WEIGHT * culprit->time_ns : culprit->time_ns;
}

static int compare_culprits(const void *left, const void *right)
{
    return gct_order_doubles(importance_of(right), importance_of(left));
}

/* That the trace does not show the survivors needs saying only once. */
static void drop_repeated_gaps(GArray *list)
{
    bool is_said = false;
    for (guint i = 0; i < list->len;) {
        bool is_gap =
            g_array_index(list, struct gct_culprit, i).kind == GCT_CULPRIT_UNKNOWN_SURVIVORS;
        if (is_gap && is_said)
            g_array_remove_index(list, i);
        else
            i++;
        is_said |= is_gap;
    }
}

gct_culprits *gct_culprits_of(const struct gct_pause_evidence *evidence)
{
    gct_culprits *culprits = g_new0(gct_culprits, 1);
    culprits->list = g_array_new(FALSE, FALSE, sizeof(struct gct_culprit));
    if (!evidence->pauses->are_known)
        return culprits;
    g_autoptr(gct_pause_costs) costs = gct_pause_costs_of(evidence);
    double longest_ns = 0;
    for (guint i = 0; i < costs->list->len; i++) {
        double duration_ns = (double)gct_cost_at(costs, i)->pause->duration_ns;
        culprits->total_ns += duration_ns;
        longest_ns = MAX(longest_ns, duration_ns);
    }
    double share = 0;
    bool is_tiny_share =
        gct_program_paused_share(evidence->pauses, &share) && share < TRIVIAL_SHARE;
    culprits->are_trivial =
        longest_ns < TRIVIAL_NS && (culprits->total_ns < TRIVIAL_NS || is_tiny_share);

    gct_find_triggers(evidence->context->names, costs, culprits->total_ns, culprits->list);
    if (!culprits->are_trivial)
        gct_find_workloads(evidence, costs, culprits->total_ns, culprits->list);
    g_array_sort(culprits->list, compare_culprits);
    drop_repeated_gaps(culprits->list);
    g_array_set_size(culprits->list, MIN(culprits->list->len, MAX_CULPRITS));
    return culprits;
}

void gct_culprits_free(gct_culprits *culprits)
{
    g_array_unref(culprits->list);
    g_free(culprits);
}
