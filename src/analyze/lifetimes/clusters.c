/* Gives each part that may be growing its likeliest holder, and makes a cluster of each tree. */
#include "analyze/lifetimes/clusters.h"

#include "analyze/lifetimes/kinship.h"
#include "base/disjoint_sets.h"

#include <gctrail/record.h>

/* Joining takes quadratic time, so only this many of the parts that grew most take part in it. */
#define MAX_JOINED 256U
/* A type can name a leak if this many of its recent samples have survived. One may be chance. */
#define MIN_NAMING_SAMPLES 2U
/* The elements of a growing buffer must have at least this share of their bytes from the last
 * third of the run. */
#define MIN_LATE_ELEMENTS 0.15
#define COMPANION_SHARE 0.25
#define MAX_POOLED_GROWTH (GCT_MIN_SAMPLES_ALONE * GCT_SAMPLE_BYTES)

/* What all the steps work on. */
struct search {
    const gct_lifetimes *lifetimes;
    const gct_kinship *kinship;
    const GArray *parts;
};

struct member {
    const struct gct_part *part;
    bool can_name;
    uint32_t holder; /* or GCT_NONE */
};

struct forest {
    const gct_kinship *kinship;
    struct member *members;
    uint32_t count;
    uint32_t *sets; /* the clusters; the leader of each is its first member */
};

static unsigned kinship(const struct forest *forest, uint32_t holder, uint32_t held)
{
    const struct member *members = forest->members;
    return holder == held || !gct_are_of_an_age(members[holder].part, members[held].part)
               ? 0
               : gct_kinship_of(forest->kinship, members[holder].part, members[held].part);
}

static void join_to_holders(const struct forest *forest)
{
    for (uint32_t held = 0; held < forest->count; held++) {
        struct member *member = &forest->members[held];
        unsigned best = 0;
        for (uint32_t other = 0; other < forest->count; other++) {
            const struct gct_part *part = forest->members[other].part;
            if (part->type == member->part->type && gct_are_of_an_age(part, member->part) &&
                gct_are_alike(forest->kinship, part, member->part)) {
                gct_unite_sets(forest->sets, held, other);
                continue;
            }
            unsigned score = kinship(forest, other, held);
            member->holder = score > best ? other : member->holder;
            best = MAX(best, score);
        }
        if (member->holder != GCT_NONE)
            gct_unite_sets(forest->sets, held, member->holder);
    }
}

/* Parts that refer to each other choose each other as their holders, which splits a structure of
 * the library into pieces. This joins each piece to its likeliest holder from outside, unless one
 * of the program's own types or a growing buffer makes it a leak in its own right. */
static void join_pieces(const struct forest *forest)
{
    for (uint32_t leader = forest->count; leader-- > 0;) {
        bool is_piece = gct_find_set(forest->sets, leader) == leader;
        uint32_t holder = GCT_NONE;
        unsigned best = 0;
        for (uint32_t held = leader; is_piece && held < forest->count; held++) {
            if (gct_find_set(forest->sets, held) != leader)
                continue;
            const struct member *member = &forest->members[held];
            is_piece = !member->can_name && !member->part->survival.is_buffer;
            for (uint32_t other = 0; other < forest->count; other++) {
                unsigned score =
                    gct_find_set(forest->sets, other) == leader ? 0 : kinship(forest, other, held);
                holder = score > best ? other : holder;
                best = MAX(best, score);
            }
        }
        if (is_piece && holder != GCT_NONE)
            gct_unite_sets(forest->sets, leader, holder);
    }
}

/* Whether a part is likely to be a small companion of a leak, such as its keys in a dictionary. */
static bool is_companion(const struct gct_part *part, const struct gct_part *named,
                         double growth_of_part, double growth_of_named)
{
    return part->site && part->site == named->site && !part->survival.is_buffer &&
           gct_are_of_an_age(part, named) && growth_of_part < COMPANION_SHARE * growth_of_named;
}

/* A part has only one holder so far. This adds the other containers of the program's own types, and
 * their companions. */
static void join_containers(const struct forest *forest)
{
    g_autofree bool *is_named = g_new0(bool, forest->count + 1);
    g_autofree double *growth = g_new0(double, forest->count + 1);
    for (uint32_t i = 0; i < forest->count; i++) {
        is_named[gct_find_set(forest->sets, i)] |= forest->members[i].can_name;
        growth[gct_find_set(forest->sets, i)] += forest->members[i].part->survival.growth;
    }
    for (uint32_t container = 0; container < forest->count; container++) {
        uint32_t set = gct_find_set(forest->sets, container);
        uint32_t held = GCT_NONE;
        unsigned best = 0;
        for (uint32_t other = 0; !is_named[set] && other < forest->count; other++) {
            if (!forest->members[other].can_name)
                continue;
            unsigned score =
                2 * kinship(forest, container, other) +
                is_companion(forest->members[container].part, forest->members[other].part,
                             growth[set], growth[gct_find_set(forest->sets, other)]);
            held = score > best ? other : held;
            best = MAX(best, score);
        }
        if (held != GCT_NONE) {
            gct_unite_sets(forest->sets, container, held);
            is_named[gct_find_set(forest->sets, held)] = true;
        }
    }
}

static bool is_below(const struct forest *forest, uint32_t member, uint32_t ancestor)
{
    for (uint32_t steps = 0; steps < forest->count && member != GCT_NONE; steps++) {
        member = forest->members[member].holder;
        if (member == ancestor)
            return true;
    }
    return false;
}

/* Returns the first member that can name the cluster and has no such member above it, or else the
 * leader, which has grown most. */
static uint32_t find_name(const struct forest *forest, uint32_t leader)
{
    uint32_t named = GCT_NONE;
    for (uint32_t i = leader; i < forest->count; i++)
        if (forest->members[i].can_name && gct_find_set(forest->sets, i) == leader &&
            (named == GCT_NONE || (is_below(forest, named, i) && !is_below(forest, i, named))))
            named = i;
    return named != GCT_NONE ? named : leader;
}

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

/* A buffer that has been enlarged may never fill. If it holds objects, their births tell. */
static bool has_stopped_filling(const struct search *search, const struct gct_part *buffer)
{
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

/* Parts that are too small to judge alone may be large enough together. */
static void judge_cluster(const struct search *search, struct gct_cluster *cluster)
{
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    enum gct_trend of_buffers = GCT_TREND_STEADY;
    bool has_stopped_buffer = false;
    for (guint i = 0; i < cluster->parts->len; i++) {
        const struct gct_part *part = cluster->parts->pdata[i];
        cluster->is_unproven |= part->survival.is_unproven;
        if (part->survival.is_buffer) {
            of_buffers = MAX(of_buffers, part->survival.trend);
            has_stopped_buffer |= has_stopped_filling(search, part);
        } else {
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
    if (cluster->growth < GCT_MIN_SAMPLED_GROWTH)
        cluster->trend = MIN(cluster->trend, GCT_TREND_UNCLEAR);
}

static bool may_grow(const struct gct_part *part)
{
    return part->survival.trend >= GCT_TREND_UNCLEAR &&
           (part->survival.recent_samples > 0 || part->survival.is_buffer);
}

static bool has_holder(const struct forest *forest, const struct gct_part *part)
{
    for (uint32_t i = 0; i < forest->count; i++)
        if (forest->members[i].part == part)
            return forest->members[i].holder != GCT_NONE;
    return false;
}

static void add_joined(const struct search *search, GArray *clusters)
{
    struct member members[MAX_JOINED];
    g_autofree uint32_t *sets = gct_disjoint_sets_new(MAX_JOINED);
    struct forest forest = {search->kinship, members, 0, sets};
    for (guint i = 0; i < search->parts->len; i++) {
        const struct gct_part *part = gct_part_at(search->parts, i);
        if (may_grow(part) && forest.count < MAX_JOINED) {
            bool can_name = part->survival.recent_samples >= MIN_NAMING_SAMPLES &&
                            search->lifetimes->context->traits.is_own_type(part->type);
            members[forest.count++] = (struct member){part, can_name, GCT_NONE};
        } else if (part->survival.trend > GCT_TREND_STEADY && part->survival.growth > 0) {
            add_part(add_cluster(clusters, part), part);
        }
    }
    join_to_holders(&forest);
    join_pieces(&forest);
    join_containers(&forest);
    for (uint32_t leader = 0; leader < forest.count; leader++) {
        if (gct_find_set(sets, leader) != leader)
            continue;
        struct gct_cluster *cluster =
            add_cluster(clusters, members[find_name(&forest, leader)].part);
        for (uint32_t i = leader; i < forest.count; i++)
            if (gct_find_set(sets, i) == leader)
                add_part(cluster, members[i].part);
        /* What a library's container holds directly has no owner in between. */
        if (cluster->growth >= GCT_MIN_SAMPLED_GROWTH && !cluster->named->survival.is_buffer &&
            !has_holder(&forest, cluster->named))
            cluster->owner = gct_find_owner(search->kinship, cluster->named);
    }
}

static int compare_growth(const void *left, const void *right)
{
    double a = ((const struct gct_cluster *)left)->growth;
    double b = ((const struct gct_cluster *)right)->growth;
    return (a < b) - (a > b);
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
        if (*row == 0) {
            add_cluster(pooled, cluster->named)->owner = cluster->owner;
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
    g_array_sort(clusters, compare_growth);
    return clusters;
}
