/* Adds up the survivors by group and the allocations by site, and keeps the largest. */
#include "analyze/culprits/blame.h"

#include "base/sorted.h"

/* The least part of a culprit that a group must have to be named. */
#define LEAST_PART 0.1
/* An estimate must be this many times its own error. That takes about ten samples. */
#define LEAST_CERTAINTY 1.25
/* Samples do not show this fate while the finalizers are behind, so a low share is telling. */
#define FINALIZABLE_SHARE 0.25
/* Objects count as large if the collector reads this much of each. */
#define LARGE_SCANNED_BYTES 4096

struct tallies {
    GHashTable *by_key;
    GPtrArray *all; /* of struct gct_blamed, whose shares are not yet divided by the whole */
    double whole;
};

static struct tallies tallies_new(void)
{
    return (struct tallies){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free),
                            0};
}

static struct gct_blamed *tally_for(struct tallies *tallies, const void *key, const char *type,
                                    const char *site)
{
    struct gct_blamed *tally = g_hash_table_lookup(tallies->by_key, key);
    if (!tally) {
        tally = g_memdup2(&(struct gct_blamed){.type = type, .site = site}, sizeof *tally);
        g_hash_table_insert(tallies->by_key, (void *)key, tally);
        g_ptr_array_add(tallies->all, tally);
    }
    return tally;
}

static int compare_tallies(const void *left, const void *right)
{
    double a = (*(const struct gct_blamed *const *)left)->share;
    double b = (*(const struct gct_blamed *const *)right)->share;
    return gct_order_doubles(b, a);
}

/* Gives the culprit the largest tallies, as parts of `share`, and frees them all. */
static void finish(struct tallies *tallies, double share, struct gct_culprit *culprit)
{
    g_ptr_array_sort(tallies->all, compare_tallies);
    for (guint i = 0; i < MIN(tallies->all->len, GCT_MAX_BLAMED) && tallies->whole > 0; i++) {
        struct gct_blamed blamed = *(const struct gct_blamed *)tallies->all->pdata[i];
        double part = blamed.share / tallies->whole;
        if (part < LEAST_PART)
            break;
        blamed.share = part * share;
        culprit->blamed[culprit->blamed_count++] = blamed;
    }
    g_hash_table_unref(tallies->by_key);
    g_ptr_array_unref(tallies->all);
}

static void add_survivors(struct tallies *tallies, const gct_survivors *survivors,
                          enum gct_pause_class pause_class)
{
    bool is_minor = pause_class == GCT_MINOR_PAUSES;
    const GPtrArray *groups = is_minor ? survivors->minor_groups : survivors->full_groups;
    for (guint i = 0; i < groups->len; i++) {
        const struct gct_survivor_group *group = groups->pdata[i];
        const struct gct_kept *kept = is_minor ? &group->kept_by_minor : &group->kept_by_full;
        double effort = gct_effort_for(pause_class, kept);
        tallies->whole += effort;
        /* Full collections see the same samples again, which adds no certainty. */
        struct gct_amount seen = is_minor ? kept->amount : group->most_kept_by_full;
        if (seen.bytes < LEAST_CERTAINTY * gct_error_of(survivors, seen))
            continue;
        const char *type = group->has_other_types && group->site ? NULL : group->type;
        struct gct_blamed *tally = tally_for(tallies, group, type, group->site);
        tally->share = effort;
        tally->are_finalizable = is_minor && group->fates.finalizable.bytes >
                                                 FINALIZABLE_SHARE * group->fates.promoted.bytes;
        tally->are_large = kept->scanned_bytes >= LARGE_SCANNED_BYTES * kept->objects;
    }
}

void gct_blame_survivors(const gct_survivors *survivors, const gct_pause_costs *costs,
                         struct gct_culprit *culprit)
{
    struct tallies tallies = tallies_new();
    if (survivors)
        add_survivors(&tallies, survivors, culprit->pause_class);
    /* Survivors that the trace does not name keep their part of the whole. */
    double unnamed = 0;
    double unsampled = 0;
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->pause_class == culprit->pause_class) {
            unnamed += cost->unnamed_ns;
            unsampled += cost->groups ? cost->unnamed_ns : 0;
        }
    }
    culprit->are_unsampled = culprit->pause_class == GCT_FULL_PAUSES && unsampled > tallies.whole;
    if (culprit->are_unsampled)
        g_ptr_array_set_size(tallies.all, 0);
    culprit->knows_types = tallies.whole > unnamed;
    tallies.whole += unnamed;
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
            tally_for(&tallies, group->site, NULL, group->site)->share += (double)group->bytes;
    }
    finish(&tallies, 1, culprit);
}
