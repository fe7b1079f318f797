/* Groups pauses and their phases; see groups.h. */
#include "analyze/pauses/groups.h"

#include "analyze/pauses/phases.h"
#include "base/arithmetic.h"
#include "base/sorted.h"

/* Returns the group in `set` that equals `key`. If there is none, it adds a copy of the key. */
static void *find_group(GHashTable *set, GPtrArray *groups, const void *key, size_t size)
{
    void *group = g_hash_table_lookup(set, key);
    if (!group) {
        group = g_memdup2(key, size);
        g_hash_table_add(set, group);
        g_ptr_array_add(groups, group);
    }
    return group;
}

static guint hash_cause(const void *data)
{
    const struct gct_cause_group *group = data;
    return group->cause ^ (group->site ? g_direct_hash(group->site->name) + group->site->line : 0);
}

static gboolean is_same_cause(const void *left, const void *right)
{
    const struct gct_cause_group *a = left;
    const struct gct_cause_group *b = right;
    return a->cause == b->cause && gct_is_same_line(a->site, b->site);
}

static int compare_causes(const void *left, const void *right)
{
    const struct gct_cause_group *a = *(const void *const *)left;
    const struct gct_cause_group *b = *(const void *const *)right;
    int order = gct_order(gct_is_recorders_cause(a->cause), gct_is_recorders_cause(b->cause));
    return order ? order : gct_order(b->total_ns, a->total_ns);
}

void gct_sort_cause_groups(GPtrArray *groups)
{
    g_ptr_array_sort(groups, compare_causes);
}

GPtrArray *gct_group_by_cause(const GArray *pauses)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) set = g_hash_table_new(hash_cause, is_same_cause);
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses, i);
        struct gct_cause_group key = {
            .cause = pause->cause,
            .site = pause->cause == GCT_PAUSE_FOR_ALLOCATION ? NULL : pause->site};
        struct gct_cause_group *group = find_group(set, groups, &key, sizeof key);
        group->count++;
        group->total_ns += pause->duration_ns - pause->snapshot_ns;
        group->max_ns = MAX(group->max_ns, pause->duration_ns - pause->snapshot_ns);
        group->snapshot_ns += pause->snapshot_ns;
    }
    gct_sort_cause_groups(groups);
    return groups;
}

static guint hash_phase(const void *data)
{
    const struct gct_phase_group *group = data;
    return g_direct_hash(group->phase.name) + group->work * GCT_PHASE_KINDS + group->phase.kind;
}

static gboolean is_same_phase(const void *left, const void *right)
{
    const struct gct_phase_group *a = left;
    const struct gct_phase_group *b = right;
    return a->work == b->work && a->phase.kind == b->phase.kind && a->phase.name == b->phase.name;
}

static int compare_phases(const void *left, const void *right)
{
    const struct gct_phase_group *a = *(const void *const *)left;
    const struct gct_phase_group *b = *(const void *const *)right;
    if (a->work == b->work)
        return gct_order(b->phase.duration_ns, a->phase.duration_ns);
    return a->work_ns != b->work_ns ? gct_order(b->work_ns, a->work_ns)
                                    : gct_order(a->work, b->work);
}

struct gct_phase_sums gct_phase_sums_new(void)
{
    return (struct gct_phase_sums){g_ptr_array_new_with_free_func(g_free),
                                   g_hash_table_new(hash_phase, is_same_phase)};
}

void gct_phase_sums_clear(struct gct_phase_sums *sums)
{
    g_clear_pointer(&sums->set, g_hash_table_unref);
    g_clear_pointer(&sums->groups, g_ptr_array_unref);
}

void gct_phase_sums_add(struct gct_phase_sums *sums, const struct gct_phase_group *added)
{
    struct gct_phase_group key = {.work = added->work,
                                  .phase = {0, added->phase.name, added->phase.kind}};
    struct gct_phase_group *group = find_group(sums->set, sums->groups, &key, sizeof key);
    group->phase.duration_ns = gct_capped_sum(group->phase.duration_ns, added->phase.duration_ns);
    group->max_ns = MAX(group->max_ns, added->max_ns);
}

void gct_phase_sums_finish(struct gct_phase_sums *sums)
{
    uint64_t work_ns[2 * GCT_WORK_STEP] = {0}; /* for each set of enum gct_pause_work */
    for (guint i = 0; i < sums->groups->len; i++) {
        const struct gct_phase_group *group = sums->groups->pdata[i];
        work_ns[group->work] = gct_capped_sum(work_ns[group->work], group->phase.duration_ns);
    }
    for (guint i = 0; i < sums->groups->len; i++) {
        struct gct_phase_group *group = sums->groups->pdata[i];
        group->work_ns = work_ns[group->work];
    }
    g_ptr_array_sort(sums->groups, compare_phases);
}

GPtrArray *gct_group_phases(const GArray *pauses)
{
    struct gct_phase_sums sums = gct_phase_sums_new();
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses, i);
        g_autoptr(GArray) phases = pause->details ? gct_phases_of(pause) : NULL;
        for (guint k = 0; phases && k < phases->len; k++) {
            struct gct_phase phase = g_array_index(phases, struct gct_phase, k);
            gct_phase_sums_add(&sums, &(struct gct_phase_group){.work = pause->work,
                                                                .phase = phase,
                                                                .max_ns = phase.duration_ns});
        }
    }
    gct_phase_sums_finish(&sums);
    GPtrArray *groups = g_steal_pointer(&sums.groups);
    gct_phase_sums_clear(&sums);
    return groups;
}
