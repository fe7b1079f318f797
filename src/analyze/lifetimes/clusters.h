/* Joins the parts that belong to the same leak, so that one leak is one row.
 *
 * A leaked Session comes with its buffer, its name, and the delegate or the node that holds it.
 * Without a snapshot, what joins them is that objects of the one type were seen to refer to objects
 * of the other, and that their stacks are close. Where a trace does not say what types refer to,
 * the stacks must do alone. A cluster is named after the topmost of the program's own types in
 * it. */
#ifndef GCT_ANALYZE_LIFETIMES_CLUSTERS_H
#define GCT_ANALYZE_LIFETIMES_CLUSTERS_H

#include "analyze/lifetimes/parts.h"

struct gct_cluster {
    enum gct_trend trend;
    bool is_unproven;
    double growth;
    const struct gct_part *named;
    /* If this is not NULL, this type owns the objects of `named` and names the cluster instead. */
    const char *owner;
    GPtrArray *parts; /* of struct gct_part, with the largest growth first */
};

/* Returns an array of struct gct_cluster, with the largest growth first. Steady parts belong to no
 * cluster. `parts` must outlive the result. */
GArray *gct_clusters_of(const gct_lifetimes *lifetimes, const GArray *parts);

static inline const struct gct_cluster *gct_cluster_at(const GArray *clusters, guint index)
{
    return &g_array_index(clusters, struct gct_cluster, index);
}

#endif
