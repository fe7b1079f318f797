/* Adds up the survivors by group and the allocations by site, and keeps the largest. */
#include "analyze/culprits/blame.h"

#include "base/sorted.h"

/* The least part of a culprit that a group must have to be named. */
#define LEAST_PART 0.1
/* An estimate must be this many times its own error. That takes about ten samples. */
#define LEAST_CERTAINTY 1.25

struct tally {
    struct gct_blamed blamed; /* its share is not yet divided by the whole */
    struct gct_amount amount;
};

struct tallies {
    GHashTable *by_key;
    GPtrArray *all; /* of struct tally */
    double whole;
};

static struct tallies tallies_new(void)
{
    return (struct tallies){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free),
                            0};
}

static struct tally *tally_for(struct tallies *tallies, const void *key, const char *type,
                               const char *site)
{
    struct tally *tally = g_hash_table_lookup(tallies->by_key, key);
    if (!tally) {
        tally = g_new0(struct tally, 1);
        tally->blamed = (struct gct_blamed){type, site, 0};
        g_hash_table_insert(tallies->by_key, (void *)key, tally);
        g_ptr_array_add(tallies->all, tally);
    }
    return tally;
}

static int compare_tallies(const void *left, const void *right)
{
    double a = (*(const struct tally *const *)left)->blamed.share;
    double b = (*(const struct tally *const *)right)->blamed.share;
    return gct_order_doubles(b, a);
}

/* Gives the culprit the largest tallies, as parts of `share`, and frees them all. */
static void finish(struct tallies *tallies, double share, struct gct_culprit *culprit)
{
    g_ptr_array_sort(tallies->all, compare_tallies);
    for (guint i = 0; i < MIN(tallies->all->len, GCT_MAX_BLAMED) && tallies->whole > 0; i++) {
        struct gct_blamed blamed = ((const struct tally *)tallies->all->pdata[i])->blamed;
        double part = blamed.share / tallies->whole;
        if (part < LEAST_PART)
            break;
        blamed.share = part * share;
        culprit->blamed[culprit->blamed_count++] = blamed;
    }
    g_hash_table_unref(tallies->by_key);
    g_ptr_array_unref(tallies->all);
}

/* The survivors of the minor pauses are known in sum for every group. */
static void add_minor_survivors(struct tallies *tallies, const gct_survivors *survivors,
                                const gct_pause_costs *costs)
{
    for (guint i = 0; survivors && i < survivors->minor_groups->len; i++) {
        const struct gct_survivor_group *group = survivors->minor_groups->pdata[i];
        struct tally *tally = tally_for(tallies, group, group->type, group->site);
        tally->amount = group->survived_minor;
        tally->blamed.share = gct_effort_for(costs, GCT_MINOR_PAUSES, group, tally->amount.bytes);
        tallies->whole += tally->blamed.share;
    }
}

/* Of a full collection, only the largest groups are known. */
static void add_live_heap(struct tallies *tallies, const gct_pause_costs *costs,
                          const struct gct_pause_cost *cost)
{
    tallies->whole += cost->effort;
    for (unsigned i = 0; i < GCT_TOP_SURVIVORS && cost->groups->top[i].group; i++) {
        const struct gct_survivor_group *group = cost->groups->top[i].group;
        struct gct_amount survived = cost->groups->top[i].survived;
        struct tally *tally = tally_for(tallies, group, group->type, group->site);
        tally->blamed.share += gct_effort_for(costs, GCT_FULL_PAUSES, group, survived.bytes);
        /* Full collections see the same samples again, which adds no certainty. */
        if (survived.bytes > tally->amount.bytes)
            tally->amount = survived;
    }
}

void gct_blame_survivors(const gct_survivors *survivors, const gct_pause_costs *costs,
                         struct gct_culprit *culprit)
{
    struct tallies tallies = tallies_new();
    if (culprit->pause_class == GCT_MINOR_PAUSES)
        add_minor_survivors(&tallies, survivors, costs);
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->pause_class != culprit->pause_class)
            continue;
        /* Survivors that the trace does not name keep their part of the whole. */
        if (!cost->groups)
            tallies.whole += gct_effort_for(costs, cost->pause_class, NULL, cost->survived.bytes);
        else if (cost->pause_class == GCT_FULL_PAUSES)
            add_live_heap(&tallies, costs, cost);
    }
    for (guint i = 0; i < tallies.all->len; i++) {
        struct tally *tally = tallies.all->pdata[i];
        if (tally->amount.bytes < LEAST_CERTAINTY * gct_error_of(survivors, tally->amount))
            tally->blamed.share = 0;
    }
    finish(&tallies, culprit->share, culprit);
}

void gct_blame_allocators(const struct gct_allocations *sites, const gct_pause_costs *costs,
                          struct gct_culprit *culprit)
{
    g_autoptr(GHashTable) triggers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->pause_class == culprit->pause_class && cost->pause->site)
            g_hash_table_add(triggers, (void *)cost->pause->site->name);
    }
    struct tallies tallies = tallies_new();
    for (guint i = 0; i < sites->groups->len; i++) {
        const struct gct_allocation_group *group = gct_allocation_group_at(sites, i);
        tallies.whole += (double)group->bytes;
        if (group->site &&
            (g_hash_table_size(triggers) == 0 || g_hash_table_contains(triggers, group->site)))
            tally_for(&tallies, group->site, NULL, group->site)->blamed.share +=
                (double)group->bytes;
    }
    finish(&tallies, 1, culprit);
}
