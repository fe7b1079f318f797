/* Finds the parts and the clusters, and shares out the growth of each part among its samples. */
#include "analyze/lifetimes/sampled_growth.h"

static void share_out(gct_sampled_growth *growth, const struct gct_part *part, uint32_t cluster)
{
    const gct_lifetimes *lifetimes = growth->lifetimes;
    g_autoptr(GArray) piled = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    double bytes = 0;
    for (guint i = 0; i < part->origins->len; i++) {
        const struct gct_sample_origin *origin =
            gct_origin_at(lifetimes, g_array_index(part->origins, uint32_t, i));
        for (uint32_t k = origin->first_sample; k < origin->first_sample + origin->sample_count;
             k++) {
            /* A snapshot may have come while an earlier copy of a buffer was in use. */
            double as_copy =
                part->survival.is_buffer ? (double)gct_sample_at(lifetimes, k)->weight : 0;
            growth->roles[k] = (struct gct_sample_role){cluster, as_copy};
            if (gct_has_piled_up(&part->survival, gct_sample_at(lifetimes, k))) {
                g_array_append_val(piled, k);
                bytes += (double)gct_sample_at(lifetimes, k)->weight;
            }
        }
    }
    for (guint i = 0; i < piled->len; i++) {
        uint32_t index = g_array_index(piled, uint32_t, i);
        growth->roles[index].growth =
            part->survival.growth * (double)gct_sample_at(lifetimes, index)->weight / bytes;
    }
}

gct_sampled_growth *gct_sampled_growth_of(const gct_lifetimes *lifetimes)
{
    gct_sampled_growth *growth = g_new(gct_sampled_growth, 1);
    growth->lifetimes = lifetimes;
    growth->parts = gct_parts_of(lifetimes);
    growth->clusters = gct_clusters_of(lifetimes, growth->parts);
    growth->roles = g_new(struct gct_sample_role, lifetimes->samples->len + 1);
    for (guint i = 0; i < lifetimes->samples->len; i++)
        growth->roles[i] = (struct gct_sample_role){GCT_NONE, 0};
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
