#include "analyze/life/tenants.h"

struct search {
    struct gct_replay replay;
    uint64_t address;
    GArray *tenants;
};

enum gct_leaving gct_leaving_by(const struct gct_step *step)
{
    switch (step->role) {
    case GCT_ROLE_FREE:
    case GCT_ROLE_SPACE:
        return GCT_WAS_FREED;
    case GCT_ROLE_UNLOAD:
        return GCT_WAS_UNLOADED;
    case GCT_ROLE_GAP:
        return GCT_LOST_SIGHT;
    default:
        return GCT_WAS_REPLACED;
    }
}

static void note_change(void *context, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct search *search = context;
    GArray *tenants = search->tenants;
    if (!gct_extent_has(object->extent, search->address))
        return;
    if (change == GCT_ARRIVED) {
        struct gct_tenant tenant = {
            .object = *object,
            .has_moved_in = step->role == GCT_ROLE_MOVE && !(object->flags & GCT_OBJECT_ADOPTED),
            .came_from = step->extent.start,
            .is_first_sight = object->flags & GCT_OBJECT_ADOPTED && tenants->len == 0 &&
                              search->replay.gaps == 0 &&
                              gct_terms_identify(search->replay.heap.terms)};
        g_array_append_val(tenants, tenant);
        return;
    }
    struct gct_tenant *last =
        tenants->len > 0 ? &g_array_index(tenants, struct gct_tenant, tenants->len - 1) : NULL;
    if (!last || last->object.since != object->since ||
        last->object.extent.start != object->extent.start || last->leaving != GCT_STAYED ||
        change == GCT_DOUBTED)
        return;
    last->leaving = change == GCT_VACATED ? GCT_MOVED_AWAY : gct_leaving_by(step);
    last->left_at = step->event->entry;
    last->moved_to = step->target.start;
}

/* Adds the replay's notices to `result`, unless that is NULL. */
static GArray *search_trace(const struct gct_subject *subject, const struct gct_terms *terms,
                            uint64_t address, bool is_narrow, struct gct_result *result)
{
    struct search search = {.replay.is_narrow = is_narrow,
                            .address = address,
                            .tenants = g_array_new(FALSE, FALSE, sizeof(struct gct_tenant))};
    struct gct_heap *heap = &search.replay.heap;
    gct_heap_init(heap, terms);
    heap->changed = note_change;
    heap->context = &search;
    gct_filter *filter = gct_replay_filter(&subject->scope);
    if (is_narrow)
        gct_filter_add_address(filter, address);
    gct_replay_run(&search.replay, subject, filter);
    if (result)
        gct_replay_add_notices(&search.replay, result);
    gct_heap_clear(heap);
    return search.tenants;
}

GArray *gct_find_tenants(const struct gct_subject *subject, const struct gct_terms *terms,
                         uint64_t address, struct gct_result *result)
{
    return search_trace(subject, terms, address, gct_terms_identify(terms), result);
}

/* Replaces the tenant by its own stay before its last move. False if the move made it. */
static bool step_back(const struct gct_subject *subject, const struct gct_terms *terms,
                      bool is_narrow, struct gct_tenant *tenant)
{
    struct gct_subject earlier = *subject;
    earlier.scope.last_entry = tenant->object.since;
    g_autoptr(GArray) tenants = search_trace(&earlier, terms, tenant->came_from, is_narrow, NULL);
    for (guint i = tenants->len; i-- > 0;) {
        const struct gct_tenant *before = &g_array_index(tenants, struct gct_tenant, i);
        if (before->leaving == GCT_MOVED_AWAY && before->left_at == tenant->object.since) {
            *tenant = *before;
            return true;
        }
    }
    return false;
}

struct gct_origin gct_find_origin(const struct gct_subject *subject, const struct gct_terms *terms,
                                  const struct gct_tenant *tenant)
{
    /* A narrow pass for each move, until one pass that follows every object is the cheaper. */
    enum { NARROW_PASSES = 4 };
    struct gct_tenant stay = *tenant;
    for (int passes = 0; stay.has_moved_in; passes++) {
        if (!gct_terms_identify(terms) || passes > NARROW_PASSES)
            return (struct gct_origin){.entry = stay.object.id};
        if (!step_back(subject, terms, passes < NARROW_PASSES, &stay))
            break;
    }
    return (struct gct_origin){stay.object.since, stay.object.extent};
}
