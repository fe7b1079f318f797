/* Keeps the target of each weak link, and checks them all at the end of each collection. */
#include "analyze/replay/check/weak_links.h"

struct weak_links {
    struct gct_findings *findings;
    GHashTable *links; /* from the address of a link to its latest change */
};

/* The `valid_at` of a link that was set during a compaction, perhaps before its object moved. */
#define SET_IN_COMPACTION UINT64_MAX

/* `entry` comes first so that gct_compare_keys can sort these. */
struct link {
    uint64_t entry;
    uint64_t address;
    uint64_t target; /* 0 if the link is clear, or if its target is not known for certain */
    /* The last entry at which the link was known to be valid. An object that arrived at the target
     * after that is not the one that the link was set to. */
    uint64_t valid_at;
    uint32_t thread;
    bool is_racy; /* several threads have changed the link, in an unknown order */
};

static void *create(struct gct_findings *findings)
{
    struct weak_links *weak = g_new(struct weak_links, 1);
    *weak = (struct weak_links){findings, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return weak;
}

static void destroy(void *state)
{
    struct weak_links *weak = state;
    g_hash_table_unref(weak->links);
    g_free(weak);
}

static void forget(void *state)
{
    struct weak_links *weak = state;
    g_hash_table_remove_all(weak->links);
}

static void note(void *state, const struct gct_step *step)
{
    struct weak_links *weak = state;
    const struct gct_heap_model *model = weak->findings->model;
    const struct gct_event *event = step->event;
    uint64_t address = event->as.dislink_remove.link;
    const struct link *before = g_hash_table_lookup(weak->links, GCT_KEY(address));
    struct link link = {.entry = event->entry,
                        .address = address,
                        .valid_at = step->is_mid_compaction ? SET_IN_COMPACTION : event->entry,
                        .thread = (uint32_t)event->thread};
    /* Just after a gap or the start of the replay, the missing events may include a change to the
     * link that was really made after this one. */
    bool follows_cut = !model->guarantees->has_exact_order && !model->knows_all_objects &&
                       model->collector.phase_entry == 0;
    link.is_racy = follows_cut ||
                   (before && ((before->is_racy && before->entry > model->collector.phase_entry) ||
                               gct_is_unordered(model, event, before->entry, before->thread)));
    if ((step->object || step->is_mid_compaction) && step->violation == GCT_ADDRESS_IS_VALID &&
        !step->is_late && !link.is_racy)
        link.target = step->extent.start;
    g_hash_table_insert(weak->links, GCT_KEY(address), g_memdup2(&link, sizeof link));
}

/* Whether the link's own object is alive at the target. A newer object may have that address. */
static bool is_valid(const struct gct_heap_model *model, const struct link *link)
{
    const struct gct_object *object = gct_map_at(&model->objects, link->target);
    if (!object || object->flags & GCT_OBJECT_MOVED || gct_is_dead(model, object))
        return false;
    uint64_t begun = gct_current_collection(&model->collector)->begin_entry;
    return object->arrived_at <= link->valid_at ||
           (!model->guarantees->has_exact_order &&
            (link->valid_at > begun || object->arrived_at < begun));
}

static void report(struct gct_findings *findings, const struct link *link)
{
    const struct gct_object *object = gct_map_at(&findings->model->objects, link->target);
    bool is_dead = object && gct_is_dead(findings->model, object);
    enum gct_violation violation = is_dead ? GCT_LINK_TO_DEAD_OBJECT : GCT_LINK_NOT_UPDATED;
    gct_add_finding(findings,
                    (struct gct_finding){GCT_WEAK_FOLLOWS, violation, link->target,
                                         is_dead ? object->vtable : 0, .involved = {link->address},
                                         .evidence = GCT_EVIDENCE(link->entry),
                                         .wanted_lookup = is_dead ? GCT_NO_LOOKUP : GCT_LOOK_BACK,
                                         .slot = link->address});
}

static void end_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct weak_links *weak = state;
    const struct gct_heap_model *model = weak->findings->model;
    g_autoptr(GArray) broken = g_array_new(FALSE, FALSE, sizeof(struct link));
    GHashTableIter links;
    g_hash_table_iter_init(&links, weak->links);
    for (void *value = NULL; g_hash_table_iter_next(&links, NULL, &value);) {
        struct link *link = value;
        if (link->target != 0 && is_valid(model, link)) {
            link->valid_at = weak->findings->step->event->entry;
            continue;
        }
        /* A link that was set during a compaction may point to an object that the model does not
         * know, because the object is older than the trace. */
        if (link->target != 0 &&
            (link->valid_at != SET_IN_COMPACTION || gct_map_at(&model->objects, link->target)))
            g_array_append_vals(broken, link, 1);
        g_hash_table_iter_remove(&links);
    }
    g_array_sort(broken, gct_compare_keys);
    for (guint i = 0; i < broken->len; i++)
        report(weak->findings, &g_array_index(broken, struct link, i));
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_dislink_add, note},    {GCT_EV_dislink_update, note},
    {GCT_EV_dislink_remove, note}, {GCT_EV_collection_end, end_collection},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_weak_links_rules = {create, destroy, handlers, .forget = forget};
