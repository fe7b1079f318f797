#include "analyze/life/tenants.h"

struct search {
    struct gct_replay replay;
    uint64_t address;
    uint64_t first_entry;
    struct gct_tenancy found;
};

enum gct_leaving gct_leaving_by(const struct gct_heap *heap, const struct gct_step *step)
{
    switch (step->role) {
    case GCT_ROLE_FREE:
    case GCT_ROLE_SPACE:
        return GCT_WAS_FREED;
    case GCT_ROLE_UNLOAD:
        return GCT_WAS_UNLOADED;
    case GCT_ROLE_GAP:
        return GCT_LOST_SIGHT;
    case GCT_ROLE_MOVE: /* a compaction frees the dead by sliding over them */
        return heap->terms->promised[GCT_EV_empty] && !step->overlaps ? GCT_WAS_FREED
                                                                      : GCT_WAS_REPLACED;
    default:
        return GCT_WAS_REPLACED;
    }
}

static struct gct_tenant *last_of(const GArray *tenants)
{
    return tenants->len > 0 ? &g_array_index(tenants, struct gct_tenant, tenants->len - 1) : NULL;
}

/* Whether the tenant was only this step's own object, named before its birth or move was logged. */
static bool was_glimpse(const struct gct_heap *heap, const struct gct_tenant *tenant,
                        const struct gct_step *step)
{
    const struct gct_object *object = &tenant->object;
    return tenant->left_at == step->event->entry && object->flags & GCT_OBJECT_ADOPTED &&
           object->extent.start == step->target.start &&
           (step->is_stray ||
            (step->role == GCT_ROLE_MOVE && object->since > heap->cycle.phase_entry));
}

static void note_arrival(struct search *search, const struct gct_object *object,
                         const struct gct_step *step)
{
    const struct gct_replay *replay = &search->replay;
    GArray *tenants = search->found.tenants;
    bool is_adopted = object->flags & GCT_OBJECT_ADOPTED;
    bool is_older_than_replay = is_adopted && tenants->len == 0 && !replay->heap.is_whole &&
                                replay->gaps == 0 && replay->blind_events == 0 &&
                                gct_terms_identify(replay->heap.terms);
    struct gct_tenant tenant = {
        .object = *object,
        .has_moved_in = step->role == GCT_ROLE_MOVE && !is_adopted,
        .came_from = step->extent.start,
        .there_from = is_older_than_replay ? search->first_entry : object->since,
    };
    const struct gct_tenant *last = last_of(tenants);
    if (last && !is_adopted && was_glimpse(&replay->heap, last, step)) {
        tenant.there_from = last->there_from;
        g_array_set_size(tenants, tenants->len - 1);
    }
    g_array_append_val(tenants, tenant);
}

static void note_gap(void *context, const struct gct_step *step)
{
    struct search *search = context;
    if (step->role == GCT_ROLE_GAP)
        g_array_append_val(search->found.gaps, step->event->entry);
}

static void note_change(void *context, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct search *search = context;
    if (!gct_extent_has(object->extent, search->address))
        return;
    if (change == GCT_ARRIVED) {
        note_arrival(search, object, step);
        return;
    }
    struct gct_tenant *last = last_of(search->found.tenants);
    if (!last || last->object.since != object->since ||
        last->object.extent.start != object->extent.start || last->leaving != GCT_STAYED ||
        change == GCT_DOUBTED)
        return;
    last->leaving =
        change == GCT_VACATED ? GCT_MOVED_AWAY : gct_leaving_by(&search->replay.heap, step);
    last->left_at = step->event->entry;
    last->moved_to = step->target.start;
}

/* Adds the replay's notices to `result`, unless that is NULL. */
static struct gct_tenancy search_trace(const struct gct_subject *subject,
                                       const struct gct_terms *terms, uint64_t address,
                                       bool is_narrow, struct gct_result *result)
{
    struct search search = {
        .replay = {.is_narrow = is_narrow,
                   .watched = gct_extent_of(address, 1),
                   .inspect = note_gap},
        .address = address,
        .first_entry =
            MAX(subject->scope.first_entry, gct_reader_info(subject->reader)->first_entry),
        .found = {g_array_new(FALSE, FALSE, sizeof(struct gct_tenant)),
                  g_array_new(FALSE, FALSE, sizeof(uint64_t))},
    };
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
    return search.found;
}

struct gct_tenancy gct_find_tenants(const struct gct_subject *subject,
                                    const struct gct_terms *terms, uint64_t address,
                                    struct gct_result *result)
{
    return search_trace(subject, terms, address, gct_terms_identify(terms), result);
}

/* Finds the tenant's own stay before its last move. False if the move made it. */
static bool find_stay_before(const struct gct_subject *subject, const struct gct_terms *terms,
                             bool is_narrow, const struct gct_tenant *tenant,
                             struct gct_tenant *stay)
{
    struct gct_subject earlier = *subject;
    earlier.scope.last_entry = tenant->object.since;
    /* Where threads are unordered, what brought it to the old address may be logged later. */
    if (!terms->exact_order)
        earlier.scope.last_entry =
            MIN(earlier.scope.last_entry + GCT_MAX_WAITING_EVENTS, subject->scope.last_entry);
    struct gct_tenancy found = search_trace(&earlier, terms, tenant->came_from, is_narrow, NULL);
    g_autoptr(GArray) tenants = found.tenants;
    g_array_unref(found.gaps);
    for (guint i = tenants->len; i-- > 0;) {
        const struct gct_tenant *before = &g_array_index(tenants, struct gct_tenant, i);
        if (before->leaving == GCT_MOVED_AWAY && before->left_at == tenant->object.since) {
            *stay = *before;
            return true;
        }
    }
    return false;
}

/* Most stays are short, so the last part of the trace before the move often has the whole of it. */
static bool find_recent_stay(const struct gct_subject *subject, const struct gct_terms *terms,
                             const struct gct_tenant *tenant, struct gct_tenant *stay)
{
    enum { PARTS = 8 };
    struct gct_subject recent = *subject;
    struct gct_terms midway = *terms;
    uint64_t moved_at = tenant->object.since;
    recent.scope.first_entry = moved_at - (moved_at - subject->scope.first_entry) / PARTS;
    midway.starts_empty = false;
    return find_stay_before(&recent, &midway, true, tenant, stay) &&
           !(stay->object.flags & GCT_OBJECT_ADOPTED);
}

struct gct_origin gct_find_origin(const struct gct_subject *subject, const struct gct_terms *terms,
                                  const struct gct_tenant *tenant, bool has_gaps)
{
    /* A narrow pass for each move, until one pass that follows every object is the cheaper. */
    enum { NARROW_PASSES = 4 };
    struct gct_tenant stay = *tenant;
    for (int passes = 0; stay.has_moved_in; passes++) {
        if (!gct_terms_identify(terms) || passes > NARROW_PASSES)
            return (struct gct_origin){.entry = stay.object.id};
        struct gct_tenant before;
        bool is_narrow = passes < NARROW_PASSES;
        /* Only a replay from the start knows where the gaps end. */
        bool is_found = is_narrow && !has_gaps && find_recent_stay(subject, terms, &stay, &before);
        if (!is_found && !find_stay_before(subject, terms, is_narrow, &stay, &before))
            break;
        stay = before;
    }
    return (struct gct_origin){stay.object.since, stay.object.extent};
}
