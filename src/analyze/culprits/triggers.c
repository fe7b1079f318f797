/* Groups the pauses by the site that caused them, and by the thread that held them up. */
#include "analyze/culprits/triggers.h"

#include "base/sorted.h"

#define NOTABLE_SHARE 0.1
#define LEAST_SHARE 0.02
/* Any large object may happen to cross the threshold once or twice. */
#define LEAST_LARGE_OBJECT_PAUSES 3U
#define MAX_OF_A_KIND 2U

/* Returns the function of the runtime or a library that the site called, or NULL. */
static const struct gct_location *called_function(const gct_names *names,
                                                  const struct gct_pause *pause)
{
    const struct gct_location *callee = NULL;
    struct gct_frame frame;
    for (uint64_t stack = gct_details_of(pause)->stack; gct_names_frame(names, stack, &frame);
         stack = frame.caller) {
        if (frame.location == pause->site)
            return callee;
        callee = frame.location;
    }
    return NULL;
}

/* `groups` maps keys to struct gct_culprit, which `all` owns and keeps in order. */
static struct gct_culprit *group_for(GHashTable *groups, GPtrArray *all, const void *key,
                                     enum gct_culprit_kind kind)
{
    struct gct_culprit *culprit = g_hash_table_lookup(groups, key);
    if (!culprit) {
        culprit = g_new0(struct gct_culprit, 1);
        culprit->kind = kind;
        g_hash_table_insert(groups, (void *)key, culprit);
        g_ptr_array_add(all, culprit);
    }
    return culprit;
}

static int compare_groups(const void *left, const void *right)
{
    const struct gct_culprit *a = *(const struct gct_culprit *const *)left;
    const struct gct_culprit *b = *(const struct gct_culprit *const *)right;
    return gct_order_doubles(b->time_ns, a->time_ns);
}

static void keep_largest(GPtrArray *all, double least_ns, GArray *culprits)
{
    g_ptr_array_sort(all, compare_groups);
    for (guint i = 0, kept = 0; i < all->len && kept < MAX_OF_A_KIND; i++) {
        const struct gct_culprit *culprit = all->pdata[i];
        if (culprit->time_ns >= least_ns) {
            g_array_append_vals(culprits, culprit, 1);
            kept++;
        }
    }
}

/* A request is always worth knowing of. Large objects must have caused a notable share of the pause
 * time or of the major pauses. */
static void find_sites(const gct_names *names, const gct_pause_costs *costs,
                       enum gct_pause_cause cause, double total_ns, GArray *culprits)
{
    bool is_request = cause == GCT_PAUSE_FOR_REQUEST;
    g_autoptr(GHashTable) by_site = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    struct gct_culprit everything = {0};
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause *pause = gct_cost_at(costs, i)->pause;
        gct_charge_culprit(&everything, pause, 0);
        if (pause->cause != cause)
            continue;
        struct gct_culprit *culprit =
            group_for(by_site, all, gct_name_of(pause->site),
                      is_request ? GCT_CULPRIT_REQUEST : GCT_CULPRIT_LARGE_OBJECTS);
        gct_charge_culprit(culprit, pause, (double)pause->duration_ns);
    }
    for (guint i = 0; i < all->len; i++) {
        struct gct_culprit *culprit = all->pdata[i];
        culprit->site = culprit->longest->site;
    }
    if (is_request) {
        guint first = culprits->len;
        keep_largest(all, 0, culprits);
        for (guint i = first; i < culprits->len; i++) {
            struct gct_culprit *culprit = &g_array_index(culprits, struct gct_culprit, i);
            culprit->function = culprit->site ? called_function(names, culprit->longest) : NULL;
        }
        return;
    }
    uint64_t least_majors = (uint64_t)(NOTABLE_SHARE * (double)everything.major_count) + 1;
    for (guint i = all->len; i-- > 0;) {
        const struct gct_culprit *culprit = all->pdata[i];
        if (culprit->time_ns < NOTABLE_SHARE * total_ns &&
            culprit->major_count < MAX(least_majors, LEAST_LARGE_OBJECT_PAUSES))
            g_ptr_array_remove_index_fast(all, i);
    }
    keep_largest(all, LEAST_SHARE * total_ns, culprits);
}

/* Threads of the same name count as one, as do all those that the trace does not identify. */
static void find_slow_threads(const gct_pause_costs *costs, double total_ns, GArray *culprits)
{
    g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause *pause = gct_cost_at(costs, i)->pause;
        if (pause->stop_ns == GCT_UNKNOWN_DURATION || pause->stop_ns < GCT_SLOW_THREAD_NS)
            continue;
        const struct gct_pause_details *details = gct_details_of(pause);
        const void *key = details->slowest_thread_name ? (const void *)details->slowest_thread_name
                                                       : GSIZE_TO_POINTER(details->slowest_thread);
        gct_charge_culprit(group_for(by_thread, all, key, GCT_CULPRIT_SLOW_THREAD), pause,
                           (double)pause->stop_ns);
    }
    keep_largest(all, NOTABLE_SHARE * total_ns, culprits);
}

void gct_find_triggers(const gct_names *names, const gct_pause_costs *costs, double total_ns,
                       GArray *culprits)
{
    find_slow_threads(costs, total_ns, culprits);
    find_sites(names, costs, GCT_PAUSE_FOR_REQUEST, total_ns, culprits);
    find_sites(names, costs, GCT_PAUSE_FOR_LARGE_OBJECT, total_ns, culprits);
}
