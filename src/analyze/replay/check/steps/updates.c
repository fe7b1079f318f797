/* Keeps the scanned slots whose values may move, and reports those that are not updated. */
#include "analyze/replay/check/steps/updates.h"

struct updates {
    struct gct_findings *findings;
    GHashTable *slots; /* from a slot to its scan, if no update has followed that */
    /* The design lets an object move after tracing has ended. The tables have each such move, by
     * its source and by its target. */
    bool may_compact;
    GHashTable *moves_from;
    GHashTable *moves_to;
    /* From each address that a marked object left during tracing to the entry of its mark. */
    GHashTable *abandoned_marks;
    /* The latest scan stays out of the table, because its update usually comes next. */
    struct scanned_slot {
        /* `entry` comes first so that gct_compare_keys can sort these. */
        uint64_t entry;
        uint64_t slot; /* 0 if there is none */
        uint64_t value;
        uint64_t moved_at; /* when the value moved; this is set at the end of tracing */
        uint64_t vtable;
        bool is_root;
    } latest;
};

struct late_move {
    uint64_t from;
    uint64_t to;
    uint64_t entry;
};

static void *create(struct gct_findings *findings)
{
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    if (!findings->applies[GCT_NO_DANGLING] || !guarantees->promised[GCT_EV_ptr_update])
        return NULL;
    struct updates *updates = g_new(struct updates, 1);
    *updates = (struct updates){
        .findings = findings,
        .slots = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .may_compact = guarantees->design.moves == GCT_MOVES_SOME,
        .moves_from = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .moves_to = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .abandoned_marks = g_hash_table_new(NULL, NULL),
    };
    return updates;
}

static void destroy(void *state)
{
    struct updates *updates = state;
    g_hash_table_unref(updates->slots);
    g_hash_table_unref(updates->moves_from);
    g_hash_table_unref(updates->moves_to);
    g_hash_table_unref(updates->abandoned_marks);
    g_free(updates);
}

static void forget(void *state)
{
    struct updates *updates = state;
    g_hash_table_remove_all(updates->slots);
    g_hash_table_remove_all(updates->moves_from);
    g_hash_table_remove_all(updates->moves_to);
    g_hash_table_remove_all(updates->abandoned_marks);
    updates->latest.slot = 0;
}

static void store_latest(struct updates *updates)
{
    const struct scanned_slot *latest = &updates->latest;
    if (latest->slot != 0)
        g_hash_table_insert(updates->slots, GCT_KEY(latest->slot),
                            g_memdup2(latest, sizeof *latest));
    updates->latest.slot = 0;
}

static void note_scan(void *state, const struct gct_step *step)
{
    struct updates *updates = state;
    const struct gct_heap_model *model = updates->findings->model;
    const struct gct_object *object = step->object;
    if (!object || object->flags & GCT_OBJECT_IMMOVABLE || step->is_background ||
        step->violation != GCT_ADDRESS_IS_VALID ||
        !gct_decides_liveness(&model->collector, object->generation) ||
        (gct_has_survived(model, object) && !(object->flags & GCT_OBJECT_MOVED) &&
         !updates->may_compact))
        return;
    store_latest(updates);
    updates->latest = (struct scanned_slot){.entry = step->event->entry,
                                            .slot = step->slot,
                                            .value = step->extent.start,
                                            .vtable = object->vtable,
                                            .is_root = step->event->kind == GCT_EV_scan_root};
}

static void cross_off(struct updates *updates, uint64_t slot)
{
    if (updates->latest.slot == slot)
        updates->latest.slot = 0;
    if (g_hash_table_size(updates->slots) > 0)
        g_hash_table_remove(updates->slots, GCT_KEY(slot));
}

static void cross_off_if_holding(struct updates *updates, uint64_t slot, uint64_t value)
{
    const struct scanned_slot *scanned = g_hash_table_lookup(updates->slots, GCT_KEY(slot));
    if (scanned && scanned->value == value)
        g_hash_table_remove(updates->slots, GCT_KEY(slot));
}

static void note_update(void *state, const struct gct_step *step)
{
    struct updates *updates = state;
    const struct gct_ptr_update_fields *update = &step->event->as.ptr_update;
    if (g_hash_table_size(updates->moves_to) == 0) {
        cross_off(updates, update->ptr);
        return;
    }
    /* A compaction may update a slot before or after it moves the holder. */
    cross_off_if_holding(updates, update->ptr, update->old_value);
    const struct gct_object *holder =
        gct_map_around(&updates->findings->model->objects, update->ptr);
    const struct late_move *move =
        holder ? g_hash_table_lookup(updates->moves_to, GCT_KEY(holder->extent.start)) : NULL;
    if (move)
        cross_off_if_holding(updates, update->ptr - move->to + move->from, update->old_value);
}

/* The program has run since the scan, although the trace does not say so. */
static void note_store(void *state, const struct gct_step *step)
{
    if (step->slot != 0)
        cross_off(state, step->slot);
    else
        forget(state);
}

/* A mark during tracing says that the object stays, so the thread that made it has no reason to
 * update its slot. If the object moves after all, that move is the step to report. */
static void note_abandoned_mark(struct updates *updates, const struct gct_object *object)
{
    const struct gct_heap_model *model = updates->findings->model;
    if (object && (object->flags & (GCT_OBJECT_MARKED | GCT_OBJECT_MOVED)) == GCT_OBJECT_MARKED &&
        gct_is_tracing(&model->collector, object->generation) && gct_has_survived(model, object))
        g_hash_table_insert(updates->abandoned_marks, GCT_KEY(object->extent.start),
                            GCT_KEY(object->survived_at));
}

static void note_move(void *state, const struct gct_step *step)
{
    struct updates *updates = state;
    note_abandoned_mark(updates, step->object);
    const struct late_move move = {step->extent.start, step->target.start, step->event->entry};
    if (!updates->may_compact || move.from == move.to || g_hash_table_size(updates->slots) == 0 ||
        !gct_may_be_compacting(&updates->findings->model->collector))
        return;
    g_hash_table_insert(updates->moves_from, GCT_KEY(move.from), g_memdup2(&move, sizeof move));
    g_hash_table_insert(updates->moves_to, GCT_KEY(move.to), g_memdup2(&move, sizeof move));
}

/* Returns whether the slot's value has not moved. If it has moved, this records when. */
static gboolean has_stayed(void *slot, void *data, void *model)
{
    (void)slot;
    struct scanned_slot *scanned = data;
    const struct gct_object *object =
        gct_map_at(&((const struct gct_heap_model *)model)->objects, scanned->value);
    if (object && object->flags & GCT_OBJECT_MOVED)
        scanned->moved_at = object->survived_at;
    return scanned->moved_at == 0;
}

/* Whether anything can still read the slot. That is so for a root, and for a slot whose holder is
 * alive and has not moved since the scan. */
static bool still_matters(const struct gct_heap_model *model, const struct scanned_slot *scanned)
{
    const struct gct_object *holder = gct_map_around(&model->objects, scanned->slot);
    return holder ? holder->arrived_at < scanned->entry && gct_is_alive(model, holder)
                  : scanned->is_root;
}

/* Returns whether a compaction need not update the slot. Holders are about to move, so this is the
 * last moment at which the slot's address shows its holder. */
static gboolean escapes_compaction(void *slot, void *data, void *user_data)
{
    const struct gct_heap_model *model = user_data;
    const struct scanned_slot *scanned = data;
    if (!has_stayed(slot, data, user_data))
        return FALSE;
    const struct gct_object *holder = gct_map_around(&model->objects, scanned->slot);
    return holder ? !still_matters(model, scanned) ||
                        (gct_decides_liveness(&model->collector, holder->generation) &&
                         gct_is_white(model, holder))
                  : !scanned->is_root;
}

static void end_tracing(void *state)
{
    struct updates *updates = state;
    store_latest(updates);
    g_hash_table_foreach_remove(updates->slots,
                                updates->may_compact ? escapes_compaction : has_stayed,
                                updates->findings->model);
}

/* Returns when the value moved if the slot is left stale, and otherwise 0. */
static uint64_t stale_since(const struct updates *updates, const struct scanned_slot *scanned)
{
    if (scanned->moved_at != 0)
        return still_matters(updates->findings->model, scanned) ? scanned->moved_at : 0;
    const struct late_move *move =
        g_hash_table_lookup(updates->moves_from, GCT_KEY(scanned->value));
    return move ? move->entry : 0;
}

static gboolean is_current(void *slot, void *scanned, void *updates)
{
    (void)slot;
    return stale_since(updates, scanned) == 0;
}

static void end_collection(void *state, const struct gct_step *step)
{
    (void)step;
    struct updates *updates = state;
    g_hash_table_foreach_remove(updates->slots, is_current, updates);
    g_autoptr(GList) left = g_list_sort(g_hash_table_get_values(updates->slots), gct_compare_keys);
    for (const GList *link = left; link; link = link->next) {
        const struct scanned_slot *scanned = link->data;
        uint64_t marked_at =
            (uintptr_t)g_hash_table_lookup(updates->abandoned_marks, GCT_KEY(scanned->value));
        gct_add_finding(
            updates->findings,
            (struct gct_finding){GCT_NO_DANGLING,
                                 marked_at ? GCT_MOVED_AFTER_MARK : GCT_SLOT_NOT_UPDATED,
                                 scanned->value, scanned->vtable, .involved = {scanned->slot},
                                 .evidence = GCT_EVIDENCE(marked_at ? marked_at : scanned->entry,
                                                          stale_since(updates, scanned)),
                                 .slot = scanned->slot});
    }
    forget(updates);
}

/* Once the program runs, it may overwrite a slot that was scanned. */
static void interrupt(void *state, const struct gct_step *step)
{
    (void)step;
    forget(state);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_scan_process_reference, note_scan},
    {GCT_EV_scan_root, note_scan},
    {GCT_EV_ptr_update, note_update},
    {GCT_EV_collection_end, end_collection},
    {GCT_EV_concurrent_finish, interrupt},
    {GCT_EV_world_restarting, interrupt},
    {GCT_EV_world_restarted, interrupt},
    {GCT_EV_step_end, interrupt},
    {GCT_EV_store, note_store},
    {GCT_EV_copy, note_move},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_updates_rules = {create,           destroy,
                                                 handlers,         .end_tracing = end_tracing,
                                                 .forget = forget, .forgets_on_abort = true};
