/* All that the followed samples say about growth: the clusters, and each sample's share in them. */
#ifndef GCT_ANALYZE_LIFETIMES_SAMPLED_GROWTH_H
#define GCT_ANALYZE_LIFETIMES_SAMPLED_GROWTH_H

#include "analyze/lifetimes/clusters.h"

struct gct_sample_role {
    uint32_t cluster;    /* GCT_NONE if its part has not grown */
    bool is_steady;      /* its part is a working set, whose objects come and go */
    bool is_full_buffer; /* it is a buffer that has stopped growing */
    double growth;       /* its share of the cluster's growth; 0 if it has not piled up */
};

typedef struct gct_sampled_growth {
    const gct_lifetimes *lifetimes;
    GArray *parts;
    GArray *clusters;
    struct gct_sample_role *roles; /* by the sample's index */
} gct_sampled_growth;

gct_sampled_growth *gct_sampled_growth_of(const gct_lifetimes *lifetimes);
void gct_sampled_growth_free(gct_sampled_growth *growth);

static inline enum gct_trend gct_trend_of_sample(const gct_sampled_growth *growth, uint32_t sample)
{
    uint32_t cluster = growth->roles[sample].cluster;
    return cluster == GCT_NONE ? GCT_TREND_STEADY
                               : gct_cluster_at(growth->clusters, cluster)->trend;
}

#endif
