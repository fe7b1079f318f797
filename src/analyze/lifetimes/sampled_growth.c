/* Finds the parts and the clusters, and shares out the growth of each part among its samples. */
#include "analyze/lifetimes/sampled_growth.h"

#include "analyze/lifetimes/timeouts.h"

static void share_out(gct_sampled_growth *growth, const struct gct_part *part, uint32_t cluster)
{
    const gct_lifetimes *lifetimes = growth->lifetimes;
    g_autoptr(GArray) samples = gct_samples_of(lifetimes, part);
    const uint32_t *indexes = (const void *)samples->data;
    double piled_bytes = 0;
    for (guint i = 0; i < samples->len; i++)
        if (gct_has_piled_up(&part->survival, gct_sample_at(lifetimes, indexes[i])))
            piled_bytes += (double)gct_sample_at(lifetimes, indexes[i])->weight;
    for (guint i = 0; i < samples->len; i++) {
        const struct gct_followed_sample *sample = gct_sample_at(lifetimes, indexes[i]);
        struct gct_sample_role *role = &growth->roles[indexes[i]];
        *role = (struct gct_sample_role){
            .cluster = cluster,
            .is_steady = part->survival.trend == GCT_TREND_STEADY || part->awaits_timeouts,
            .is_full_buffer =
                part->survival.is_buffer && part->survival.trend == GCT_TREND_SETTLED};
        if (cluster != GCT_NONE && gct_has_piled_up(&part->survival, sample))
            role->growth = part->survival.growth * (double)sample->weight / piled_bytes;
        /* A snapshot may have come while an earlier copy of a buffer was in use. */
        else if (cluster != GCT_NONE && part->survival.is_buffer)
            role->growth = (double)sample->weight;
    }
}

gct_sampled_growth *gct_sampled_growth_of(const gct_lifetimes *lifetimes)
{
    gct_sampled_growth *growth = g_new(gct_sampled_growth, 1);
    growth->lifetimes = lifetimes;
    growth->parts = gct_parts_of(lifetimes);
    gct_excuse_timeouts(lifetimes, growth->parts);
    growth->clusters = gct_clusters_of(lifetimes, growth->parts);
    growth->roles = g_new(struct gct_sample_role, lifetimes->samples->len + 1);
    for (guint i = 0; i < lifetimes->samples->len; i++)
        growth->roles[i] = (struct gct_sample_role){.cluster = GCT_NONE};
    for (guint i = 0; i < growth->parts->len; i++)
        share_out(growth, gct_part_at(growth->parts, i), GCT_NONE);
    for (guint i = 0; i < growth->clusters->len; i++) {
        const GPtrArray *parts = gct_cluster_at(growth->clusters, i)->parts;
        for (guint k = 0; k < parts->len; k++)
            share_out(growth, parts->pdata[k], i);
    }
    return growth;
}

void gct_sampled_growth_free(gct_sampled_growth *growth)
{
    g_free(growth->roles);
    g_array_unref(growth->clusters);
    g_array_unref(growth->parts);
    g_free(growth);
}
