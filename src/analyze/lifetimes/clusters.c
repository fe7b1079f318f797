/* Makes a cluster of each tree of parts, and judges it as a whole. */
#include "analyze/lifetimes/clusters.h"

#include "analyze/lifetimes/forest.h"

#include <gctrail/record.h>

/* The elements of a growing buffer must have at least this share of their bytes from the last
 * third of the run. */
#define MIN_LATE_ELEMENTS 0.15
#define MAX_POOLED_GROWTH (GCT_MIN_SAMPLES_ALONE * GCT_SAMPLE_BYTES)

/* What all the steps work on. */
struct search {
    const gct_lifetimes *lifetimes;
    const gct_kinship *kinship;
    const GArray *parts;
};

static struct gct_cluster *add_cluster(GArray *clusters, const struct gct_part *named)
{
    struct gct_cluster cluster = {.named = named, .parts = g_ptr_array_new()};
    return &g_array_index(g_array_append_val(clusters, cluster), struct gct_cluster,
                          clusters->len - 1);
}

static void add_part(struct gct_cluster *cluster, const struct gct_part *part)
{
    g_ptr_array_add(cluster->parts, (void *)part);
    cluster->growth += part->survival.growth;
}

/* A buffer that has been enlarged may never fill. If it holds objects, their births tell. Each
 * buffer is compared with every part, so only the buffers that have grown most are looked at. */
static bool has_stopped_filling(const struct search *search, const struct gct_part *buffer)
{
    if (buffer - gct_part_at(search->parts, 0) >= GCT_MAX_JOINED)
        return false;
    bool knows_references = gct_knows_type_references(search->lifetimes);
    double all = 0;
    double latest = 0;
    for (guint i = 0; i < search->parts->len; i++) {
        const struct gct_part *part = gct_part_at(search->parts, i);
        if (part->survival.is_buffer || part->survival.trend == GCT_TREND_STEADY ||
            (gct_kinship_of(search->kinship, buffer, part) == 0 &&
             (knows_references || gct_kinship_of(search->kinship, part, buffer) == 0)))
            continue;
        if (part->survival.trend == GCT_TREND_GROWING)
            return false;
        all += part->survival.live.bytes;
        latest += part->survival.latest_bytes;
    }
    return all >= buffer->survival.live.bytes / 4 && latest < MIN_LATE_ELEMENTS * all;
}

/* Parts that are too small to judge alone may be large enough together. Those with turnover are
 * judged in another way than those without, so only one sort is pooled. */
static void judge_cluster(const struct search *search, struct gct_cluster *cluster)
{
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    enum gct_trend of_buffers = GCT_TREND_STEADY;
    bool has_stopped_buffer = false;
    const struct gct_survival *lead =
        &((const struct gct_part *)cluster->parts->pdata[0])->survival;
    cluster->is_unproven = lead->is_unproven;
    for (guint i = 0; i < cluster->parts->len; i++) {
        const struct gct_part *part = cluster->parts->pdata[i];
        if (part->survival.is_buffer) {
            of_buffers = MAX(of_buffers, part->survival.trend);
            has_stopped_buffer |= has_stopped_filling(search, part);
        } else if (lead->is_buffer || part->survival.has_turnover == lead->has_turnover) {
            g_array_append_vals(origins, part->origins->data, part->origins->len);
        }
    }
    enum gct_trend pooled =
        gct_survival_of(search->lifetimes, (const void *)origins->data, origins->len).trend;
    cluster->trend = MAX(pooled, has_stopped_buffer ? GCT_TREND_SETTLED : of_buffers);
    /* A part that grows is not excused by the company of others that cannot be judged. The part
     * that names the cluster is often small, but is sampled more densely than the others. */
    for (guint i = 0; i < cluster->parts->len; i++) {
        const struct gct_part *part = cluster->parts->pdata[i];
        if (!part->survival.is_buffer && (part->survival.growth >= cluster->growth / 4 ||
                                          (part == cluster->named && pooled >= GCT_TREND_UNCLEAR)))
            cluster->trend = MAX(cluster->trend, part->survival.trend);
    }
    if (cluster->growth < GCT_MIN_SAMPLED_GROWTH ||
        (cluster->named->may_await_timeouts && !cluster->owner))
        cluster->trend = MIN(cluster->trend, GCT_TREND_UNCLEAR);
}

static bool may_grow(const struct gct_part *part)
{
    return part->survival.trend >= GCT_TREND_UNCLEAR && part->survival.growth > 0;
}

static void add_joined(const struct search *search, GArray *clusters)
{
    const struct gct_part *joined[GCT_MAX_JOINED] = {0};
    uint32_t count = 0;
    for (guint i = 0; i < search->parts->len; i++) {
        const struct gct_part *part = gct_part_at(search->parts, i);
        if (may_grow(part) && count < GCT_MAX_JOINED)
            joined[count++] = part;
        else if (part->survival.trend > GCT_TREND_STEADY && part->survival.growth > 0 &&
                 !part->awaits_timeouts)
            add_part(add_cluster(clusters, part), part);
    }
    struct gct_tree_place places[GCT_MAX_JOINED];
    gct_join_parts(search->lifetimes, search->kinship, joined, count, places);
    for (uint32_t named = 0; named < count; named++) {
        if (places[named].named != named)
            continue;
        struct gct_cluster *cluster = add_cluster(clusters, joined[named]);
        cluster->owner = places[named].owner;
        for (uint32_t i = 0; i < count; i++)
            if (places[i].named == named)
                add_part(cluster, joined[i]);
    }
}

static void add_timeouts(GArray *clusters, const GArray *parts)
{
    struct gct_cluster *cluster = NULL;
    for (guint i = 0; i < parts->len; i++) {
        if (!gct_part_at(parts, i)->awaits_timeouts)
            continue;
        cluster = cluster ? cluster : add_cluster(clusters, gct_part_at(parts, i));
        cluster->trend = GCT_TREND_SETTLED;
        add_part(cluster, gct_part_at(parts, i));
    }
}

static int compare_growth(const void *left, const void *right)
{
    double a = ((const struct gct_cluster *)left)->growth;
    double b = ((const struct gct_cluster *)right)->growth;
    return gct_order_doubles(b, a);
}

static void clear_cluster(void *cluster)
{
    g_ptr_array_unref(((struct gct_cluster *)cluster)->parts);
}

static GArray *new_clusters(void)
{
    GArray *clusters = g_array_new(FALSE, FALSE, sizeof(struct gct_cluster));
    g_array_set_clear_func(clusters, clear_cluster);
    return clusters;
}

/* Sampling error can make the parts of one leak seem to differ in age. */
static bool is_same_leak(const struct search *search, const struct gct_cluster *a,
                         const struct gct_cluster *b)
{
    const struct gct_context *context = search->lifetimes->context;
    const char *name = a->owner ? a->owner : a->named->type;
    return a->trend == GCT_TREND_GROWING && b->trend == GCT_TREND_GROWING &&
           name == (b->owner ? b->owner : b->named->type) && a->named->site == b->named->site &&
           gct_is_own_type(context, name) && !gct_types_are_sites(context->names);
}

/* A leak may be spread over so many sites that none has enough samples. This pools the unclear
 * clusters that are named after the same type. It takes ownership of `clusters`. */
static GArray *pool_by_type(const struct search *search, GArray *clusters)
{
    GArray *pooled = new_clusters();
    g_auto(gct_keyed_array) rows = gct_keyed_array_new(sizeof(guint));
    for (guint i = 0; i < clusters->len; i++) {
        const struct gct_cluster *cluster = gct_cluster_at(clusters, i);
        guint own_row = 0;
        guint *row = cluster->trend == GCT_TREND_UNCLEAR && cluster->growth < MAX_POOLED_GROWTH &&
                             cluster->named->survival.sample_count < GCT_MIN_SAMPLES_ALONE
                         ? gct_keyed_item(&rows, (uintptr_t)cluster->named->type)
                         : &own_row;
        for (guint k = 0; cluster->trend == GCT_TREND_GROWING && k < pooled->len; k++)
            own_row = is_same_leak(search, cluster, gct_cluster_at(pooled, k)) ? k + 1 : own_row;
        if (*row == 0) {
            struct gct_cluster *added = add_cluster(pooled, cluster->named);
            added->owner = cluster->owner;
            added->trend = cluster->trend;
            *row = pooled->len;
        }
        for (guint k = 0; k < cluster->parts->len; k++)
            add_part(&g_array_index(pooled, struct gct_cluster, *row - 1),
                     cluster->parts->pdata[k]);
    }
    g_array_unref(clusters);
    for (guint i = 0; i < pooled->len; i++)
        judge_cluster(search, &g_array_index(pooled, struct gct_cluster, i));
    return pooled;
}

GArray *gct_clusters_of(const gct_lifetimes *lifetimes, const GArray *parts)
{
    g_autoptr(gct_kinship) kinship = gct_kinship_new(lifetimes);
    const struct search *search = &(struct search){lifetimes, kinship, parts};
    GArray *clusters = new_clusters();
    add_joined(search, clusters);
    for (guint i = 0; i < clusters->len; i++)
        judge_cluster(search, &g_array_index(clusters, struct gct_cluster, i));
    g_array_sort(clusters, compare_growth);
    clusters = pool_by_type(search, clusters);
    add_timeouts(clusters, parts);
    g_array_sort(clusters, compare_growth);
    return clusters;
}
