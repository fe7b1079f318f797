/* Checks the address that each finalizer is given, and keeps the objects that wait for theirs.
 *
 * A program may cancel a finalizer that is already queued. So unless `finalizer_begin` is promised,
 * a queued object that is freed is reported only if its finalizer then runs. */
#include "analyze/replay/check/references/finalizers.h"

/* A cancelled finalizer never claims its entry in `freed`, so that table starts afresh at this
 * size. */
#define MAX_FREED 65536U

struct finalizers {
    struct gct_findings *findings;
    GHashTable *queued; /* from the id of an object to its `finalizer_queue` */
    GHashTable *freed;  /* from an address to a struct freed_object that was queued there */
    /* The last object that was removed, and the last that a different thread removed. */
    struct removal {
        uint64_t entry;
        uint32_t thread;
    } removals[2];
};

struct freed_object {
    uint64_t queued_at;
    uint64_t freed_at;
    uint64_t vtable;
};

static void *create(struct gct_findings *findings)
{
    if (!findings->expects_events[GCT_FINALIZED_FIRST])
        return NULL;
    struct finalizers *finalizers = g_new(struct finalizers, 1);
    *finalizers = (struct finalizers){.findings = findings,
                                      .queued = g_hash_table_new(NULL, NULL),
                                      .freed = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return finalizers;
}

static void destroy(void *state)
{
    struct finalizers *finalizers = state;
    g_hash_table_unref(finalizers->freed);
    g_hash_table_unref(finalizers->queued);
    g_free(finalizers);
}

static void forget(void *state)
{
    struct finalizers *finalizers = state;
    g_hash_table_remove_all(finalizers->queued);
    g_hash_table_remove_all(finalizers->freed);
}

static void destroy_heap(void *state, const struct gct_step *step)
{
    (void)step;
    forget(state);
}

/* Whether another thread's free may be listed before the event although it came later, or its
 * allocation after the event although it came earlier. */
static bool may_be_misordered(const struct finalizers *finalizers, const struct gct_event *event)
{
    const struct gct_heap_model *model = finalizers->findings->model;
    for (size_t i = 0; i < G_N_ELEMENTS(finalizers->removals); i++) {
        const struct removal *removal = &finalizers->removals[i];
        if (removal->entry != 0 && gct_is_unordered(model, event, removal->entry, removal->thread))
            return true;
    }
    return false;
}

/* Returns the object that the event names, and reports the event if there is none. */
static const struct gct_object *check_address(struct finalizers *finalizers,
                                              const struct gct_step *step)
{
    struct gct_findings *findings = finalizers->findings;
    struct gct_heap_model *model = findings->model;
    uint64_t address = step->event->as.finalizer_begin.obj;
    /* The address must be valid in the same way as that of a `use`. */
    struct gct_event use = *step->event;
    use.kind = GCT_EV_use;
    struct gct_step resolved;
    gct_model_resolve(model, &use, GCT_EVENT_ROLE_USE, &resolved);
    bool is_ambiguous = gct_may_be_compacting(&model->collector) && !model->guarantees->never_moves;
    if (is_ambiguous && step->event->kind == GCT_EV_finalizer_queue)
        return NULL;
    if (resolved.violation == GCT_ADDRESS_IS_VALID) {
        findings->judged[GCT_FINALIZED_FIRST] += resolved.object != NULL;
        return resolved.object;
    }
    /* With reference counts, no phase event need lie between an object's birth and its end. */
    bool may_be_unborn = !model->guarantees->has_exact_order &&
                         model->guarantees->design.frees_without_tracing && !resolved.object &&
                         !gct_was_recently_freed(model, address);
    if (may_be_unborn || may_be_misordered(finalizers, step->event))
        return NULL;
    bool is_queued = step->event->kind == GCT_EV_finalizer_queue;
    gct_add_finding(findings,
                    (struct gct_finding){GCT_FINALIZED_FIRST,
                                         is_queued ? GCT_QUEUED_WHEN_GONE : GCT_FINALIZED_WHEN_GONE,
                                         address, .wanted_lookup = GCT_LOOK_BACK});
    return NULL;
}

static void note_queued(void *state, const struct gct_step *step)
{
    struct finalizers *finalizers = state;
    const struct gct_object *object = check_address(finalizers, step);
    g_hash_table_remove(finalizers->freed, GCT_KEY(step->event->as.finalizer_queue.obj));
    if (object && !gct_is_doomed(finalizers->findings->model, object))
        g_hash_table_insert(finalizers->queued, GCT_KEY(object->id), GCT_KEY(step->event->entry));
}

static void report_freed(struct gct_findings *findings, uint64_t address,
                         const struct freed_object *freed)
{
    struct gct_finding finding = {GCT_FINALIZED_FIRST, GCT_FREED_WHILE_QUEUED, address,
                                  freed->vtable, .lost_at = freed->freed_at};
    finding.evidence = freed->freed_at < findings->step->event->entry
                           ? GCT_EVIDENCE(freed->queued_at, freed->freed_at)
                           : GCT_EVIDENCE(freed->queued_at);
    gct_add_finding(findings, finding);
}

static void note_begun(void *state, const struct gct_step *step)
{
    struct finalizers *finalizers = state;
    uint64_t address = step->event->as.finalizer_begin.obj;
    const struct gct_object *object = gct_map_at(&finalizers->findings->model->objects, address);
    bool was_queued = object && g_hash_table_remove(finalizers->queued, GCT_KEY(object->id));
    const struct freed_object *freed = g_hash_table_lookup(finalizers->freed, GCT_KEY(address));
    if (freed && !was_queued && !may_be_misordered(finalizers, step->event))
        report_freed(finalizers->findings, address, freed);
    else
        check_address(finalizers, step);
    g_hash_table_remove(finalizers->freed, GCT_KEY(address));
}

static void note_removed(void *state, const struct gct_object *object, const struct gct_step *step)
{
    struct finalizers *finalizers = state;
    const struct gct_guarantees *guarantees = finalizers->findings->model->guarantees;
    const struct removal removal = {step->event->entry, (uint32_t)step->event->thread};
    if (finalizers->removals[0].thread != removal.thread)
        finalizers->removals[1] = finalizers->removals[0];
    finalizers->removals[0] = removal;

    void *queued_at = NULL;
    if (g_hash_table_size(finalizers->queued) == 0 || object->flags & GCT_OBJECT_MOVED ||
        !g_hash_table_steal_extended(finalizers->queued, GCT_KEY(object->id), NULL, &queued_at) ||
        object->flags & GCT_OBJECT_UNCERTAIN || step->role == GCT_EVENT_ROLE_UNLOAD)
        return;
    const struct freed_object freed = {GPOINTER_TO_SIZE(queued_at), removal.entry, object->vtable};
    if (g_hash_table_size(finalizers->freed) == MAX_FREED)
        g_hash_table_remove_all(finalizers->freed);
    /* With coarse order, another thread's `finalizer_begin` may yet be listed. */
    if (guarantees->promised[GCT_EV_finalizer_begin] && !guarantees->has_lost_runtime_events &&
        (guarantees->has_exact_order ||
         gct_current_collection(&finalizers->findings->model->collector)->is_open))
        report_freed(finalizers->findings, object->extent.start, &freed);
    else if (!guarantees->has_lost_runtime_events)
        g_hash_table_insert(finalizers->freed, GCT_KEY(object->extent.start),
                            g_memdup2(&freed, sizeof freed));
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_finalizer_queue, note_queued},
    {GCT_EV_finalizer_begin, note_begun},
    {GCT_EV_heap_destroy, destroy_heap},
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_finalizers_rules = {create, destroy, handlers,
                                                    .removed = note_removed, .forget = forget};
