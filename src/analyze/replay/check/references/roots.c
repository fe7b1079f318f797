/* Tells a judge what each registered root holds. Only a store shows that, since a program that logs
 * no store into a root does not log its clearing either.
 *
 * The promise `overwrite` shows that a root has not been cleared since. Without it, the trace must
 * promise its stores and its scans of roots, and must have logged a null in a registered root. If
 * that was a store, a clearing would have been logged. If it was a scan, even a cleared root would
 * have been scanned. This holds only for a root that is registered alone, because a larger range
 * may be a stack, which drops a root without writing to it. */
#include "analyze/replay/check/references/roots.h"

#include "analyze/replay/check/references/registered_roots.h"
#include "analyze/replay/check/references/stale_references.h"

struct roots {
    struct gct_reference_judge judge;
    struct gct_registered_roots ranges;
    bool has_logged_null_store;
    bool has_logged_null_scan;
    uint64_t unknown_write_at; /* the last `wbarrier_range` that wrote to roots */
    guint prune_at; /* with this many references, those in unregistered roots are removed */
};

static bool is_certain(struct gct_reference_judge *judge, const struct gct_reference *root)
{
    const struct roots *roots = (const struct roots *)judge;
    const struct gct_guarantees *guarantees = judge->findings->model->guarantees;
    const struct gct_registered_range *range =
        gct_strong_roots_around(&roots->ranges, root->place.offset);
    if (!range || range->registered_at > root->set_at || roots->unknown_write_at > root->set_at)
        return false;
    return guarantees->logs_overwrites ||
           (range->extent.size <= sizeof(uint64_t) &&
            (roots->has_logged_null_store ||
             (roots->has_logged_null_scan && !guarantees->design.frees_without_tracing)));
}

static void *create(struct gct_findings *findings)
{
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    const bool *promised = guarantees->promised;
    if (!findings->expects_events[GCT_ROOT_HOLDS] ||
        !(guarantees->logs_overwrites || (promised[GCT_EV_wbarrier] && promised[GCT_EV_scan_root])))
        return NULL;
    struct roots *roots = g_new0(struct roots, 1);
    gct_judge_init(&roots->judge, findings,
                   (struct gct_reference_policy){
                       GCT_ROOT_HOLDS, GCT_ROOT_STALE,
                       promised[GCT_EV_scan_root] ? GCT_MUST_BE_VISITED : GCT_FOLLOWS_SILENTLY,
                       .may_dangle_at_exit = true, .is_certain = is_certain});
    gct_registered_roots_init(&roots->ranges);
    return roots;
}

static void destroy(void *state)
{
    struct roots *roots = state;
    gct_registered_roots_clear(&roots->ranges);
    gct_judge_clear(&roots->judge);
    g_free(roots);
}

static void forget(void *state)
{
    struct roots *roots = state;
    gct_range_set_remove_overlapping(&roots->ranges.set, GCT_ALL_ADDRESSES);
    gct_judge_forget(roots);
}

/* The table cannot be searched by range, so roots that are gone are removed in batches. */
static void remove_unregistered(struct roots *roots)
{
    enum { MIN_PRUNED_ROOTS = 1024 };
    struct gct_reference_table *table = &roots->judge.table;
    g_autoptr(GList) references = g_hash_table_get_keys(table->references);
    for (const GList *link = references; link; link = link->next) {
        struct gct_reference *root = link->data;
        if (!gct_strong_roots_around(&roots->ranges, root->place.offset))
            gct_remove_reference(table, root);
    }
    roots->prune_at = 2 * g_hash_table_size(table->references) + MIN_PRUNED_ROOTS;
}

static void note_range(void *state, const struct gct_step *step)
{
    struct roots *roots = state;
    gct_registered_roots_apply(&roots->ranges, step->event);
    if (g_hash_table_size(roots->judge.table.references) > roots->prune_at)
        remove_unregistered(roots);
}

static struct gct_reference *root_at(const struct roots *roots, uint64_t address)
{
    return gct_find_reference(&roots->judge.table, (struct gct_place){NULL, address});
}

static void note_store(void *state, const struct gct_step *step)
{
    struct roots *roots = state;
    if (!gct_strong_roots_around(&roots->ranges, step->slot))
        return;
    roots->has_logged_null_store |= step->extent.start == 0;
    struct gct_reference *before = root_at(roots, step->slot);
    bool is_last =
        gct_note_write(&roots->judge.order, roots->judge.findings->model, step, step->slot);
    if (before && before->is_ignored)
        return;
    gct_remove_reference(&roots->judge.table, before);
    if (is_last && gct_names_stored_object(roots->judge.findings->model, step))
        gct_judge_set(&roots->judge, step->event,
                      (struct gct_reference){.place = {NULL, step->slot}}, step->object);
}

static void note_copied_range(void *state, const struct gct_step *step)
{
    struct roots *roots = state;
    const struct gct_wbarrier_range_fields *copy = &step->event->as.wbarrier_range;
    struct gct_address_range range = gct_range_of(copy->ptr, copy->size);
    if (range.size > 0 && gct_range_set_overlapping(&roots->ranges.set, range))
        roots->unknown_write_at = step->event->entry;
}

static void note_scan(void *state, const struct gct_step *step)
{
    struct roots *roots = state;
    if (step->slot == 0) {
        struct gct_tracked_object *target = gct_find_tracked(&roots->judge.table, step->object);
        if (target && step->event->kind == GCT_EV_scan_root)
            target->found_without_holder_at = step->event->entry;
    } else if (gct_strong_roots_around(&roots->ranges, step->slot)) {
        roots->has_logged_null_scan |= step->extent.start == 0;
        gct_judge_visit(&roots->judge, root_at(roots, step->slot), step);
    }
}

static void note_update(void *state, const struct gct_step *step)
{
    const struct roots *roots = state;
    uint64_t slot = step->event->as.ptr_update.ptr;
    struct gct_reference *root =
        gct_strong_roots_around(&roots->ranges, slot) ? root_at(roots, slot) : NULL;
    if (root)
        gct_note_visit(root, step->event->entry);
}

static void note_link(void *state, const struct gct_step *step)
{
    struct roots *roots = state;
    uint64_t address = step->event->as.dislink_remove.link;
    if (gct_strong_roots_around(&roots->ranges, address))
        gct_judge_note_link(&roots->judge, (struct gct_place){NULL, address}, step->event);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_root_register, note_range},
    {GCT_EV_root_unregister, note_range},
    {GCT_EV_root_source, note_range},
    {GCT_EV_store, note_store},
    {GCT_EV_wbarrier, note_store},
    {GCT_EV_wbarrier_range, note_copied_range},
    {GCT_EV_scan_root, note_scan},
    {GCT_EV_scan_process_reference, note_scan},
    {GCT_EV_ptr_update, note_update},
    {GCT_EV_dislink_add, note_link},
    {GCT_EV_dislink_remove, note_link},
    GCT_STRONG_REFERENCE_HANDLERS,
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_roots_rules = {create,
                                               destroy,
                                               handlers,
                                               .removed = gct_judge_removed,
                                               .explain = gct_judge_explain,
                                               .finish = gct_judge_finish,
                                               .forget = forget};
