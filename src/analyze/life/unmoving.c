/* Works out lives from births, frees and snapshots, where no object ever moves. */
#include "analyze/life/unmoving.h"

/* Threads are ordered to about 1 ms, but more coarsely while the recorder gets no processor. */
#define UNORDERED_NS 100000000U

#define NEEDED_FAMILIES \
    (GCT_HEAP_FAMILIES | GCT_FAMILY_BIT(SNAPSHOT) | GCT_FAMILY_BIT(ALLOC_SAMPLE))

struct search {
    const struct gct_terms *terms;
    gct_tenancy found;
    uint64_t seen_at;     /* the last entry that showed the last tenant */
    uint64_t snapshot_at; /* where the open snapshot began; 0 if none is, or it lacks events */
    uint64_t lost_until_ns;
    struct gct_event change; /* the last birth or free, or zeros */
};

static bool is_birth(const struct gct_event *event)
{
    return gct_roles[event->kind] == GCT_ROLE_BIRTH;
}

static void end_stay(const struct search *search, enum gct_leaving leaving, uint64_t entry)
{
    struct gct_tenant *last = gct_last_tenant(&search->found);
    if (last && last->leaving == GCT_STAYED) {
        last->leaving = leaving;
        last->left_at = entry;
    }
}

static bool shows_last_tenant(const struct search *search, const struct gct_event *event,
                              struct gct_extent extent)
{
    const struct gct_tenant *last = gct_last_tenant(&search->found);
    bool logs_births =
        search->terms->promised[GCT_EV_alloc] && search->terms->logs_objects_at_start;
    if (!last || last->object.extent.start != extent.start ||
        last->object.extent.size != extent.size || last->object.vtable != event->as.alloc.vtable)
        return false;
    if (event->kind != GCT_EV_snapshot_object)
        return event->kind == GCT_EV_alloc_sample && logs_births && last->leaving == GCT_STAYED;
    /* With no birth between, a finalizer has brought it back. */
    return last->leaving == GCT_STAYED || (last->leaving == GCT_WAS_MISSED && logs_births);
}

/* Births, samples and the objects of a snapshot begin with the same fields. */
static void note_sighting(struct search *search, const struct gct_event *event)
{
    struct gct_extent extent = gct_object_extent(event->as.alloc.obj, event->as.alloc.size);
    search->seen_at = event->entry;
    if (shows_last_tenant(search, event, extent)) {
        gct_last_tenant(&search->found)->leaving = GCT_STAYED;
        if (event->kind == GCT_EV_snapshot_object)
            gct_last_tenant(&search->found)->object.flags = 0;
        return;
    }
    end_stay(search, GCT_WAS_REPLACED, event->entry);
    struct gct_tenant tenant = {
        .object = {.extent = extent, .vtable = event->as.alloc.vtable, .since = event->entry},
        .there_from = event->entry};
    gct_tenancy_add(&search->found, tenant);
}

/* After a birth or free. One thread's free may be logged on the wrong side of another's birth: in
 * any trace if a reallocation made it, since that is logged once it has succeeded. */
static void doubt_order(struct search *search, const struct gct_event *event)
{
    struct gct_event before = search->change;
    search->change = *event;
    struct gct_tenant *last = gct_last_tenant(&search->found);
    if (!last || before.kind == GCT_EV_NONE || before.thread == event->thread ||
        event->time_ns > before.time_ns + UNORDERED_NS)
        return;
    bool has_replaced = search->found.tenants->len > 1 && last[-1].leaving == GCT_WAS_REPLACED;
    bool may_be_swapped = before.kind == GCT_EV_empty && !search->terms->exact_order;
    if (has_replaced || may_be_swapped)
        last->object.flags = GCT_OBJECT_DOUBTFUL;
    if (is_birth(&before) && is_birth(event) && has_replaced)
        last[-1].object.flags = GCT_OBJECT_DOUBTFUL;
}

static void add_event(struct search *search, const struct gct_event *event)
{
    bool is_loss = gct_marks_loss_of(event, NEEDED_FAMILIES);
    if (gct_marks_gap(event) || is_loss) {
        g_array_append_val(search->found.gaps, event->entry);
        search->snapshot_at = 0;
    }
    switch (event->kind) {
    case GCT_EV_snapshot_begin:
        search->snapshot_at = event->time_ns > search->lost_until_ns ? event->entry : 0;
        break;
    case GCT_EV_snapshot_end:
        if (search->seen_at < search->snapshot_at)
            end_stay(search, GCT_WAS_MISSED, event->entry);
        search->snapshot_at = 0;
        break;
    case GCT_EV_empty:
        end_stay(search, GCT_WAS_FREED, event->entry);
        break;
    case GCT_EV_cleanup:
        end_stay(search, GCT_WAS_UNLOADED, event->entry);
        break;
    case GCT_EV_lost:
        if (is_loss)
            search->lost_until_ns = MAX(search->lost_until_ns, event->as.lost.until_ns);
        break;
    default:
        note_sighting(search, event);
        break;
    }
    if (is_birth(event) || event->kind == GCT_EV_empty)
        doubt_order(search, event);
}

gct_tenancy gct_find_unmoving_tenants(const struct gct_subject *subject,
                                      const struct gct_terms *terms,
                                      const struct gct_life_query *query)
{
    struct search search = {.terms = terms,
                            .found = gct_tenancy_new(subject->names, query),
                            .lost_until_ns = terms->lost_until_ns};
    gct_filter *filter = gct_scope_filter(&subject->scope);
    gct_filter_add_address(filter, query->address);
    gct_filter_add_kind(filter, GCT_EV_alloc);
    gct_filter_add_kind(filter, GCT_EV_alloc_pinned);
    gct_filter_add_kind(filter, GCT_EV_alloc_degraded);
    gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    gct_filter_add_kind(filter, GCT_EV_snapshot_object);
    gct_filter_add_kind(filter, GCT_EV_empty);
    gct_filter_add_kind(filter, GCT_EV_cleanup);
    gct_filter_add_landmark(filter, GCT_EV_snapshot_begin);
    gct_filter_add_landmark(filter, GCT_EV_snapshot_end);
    gct_filter_add_landmark(filter, GCT_EV_lost);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        add_event(&search, event);
    gct_scan_end(&scan);
    gct_tenancy_end(&search.found);
    return search.found;
}

static void tell_end(const struct gct_subject *subject, const struct gct_tenant *tenant,
                     gct_chronicle *chronicle)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, tenant->left_at, tenant->left_at);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    const struct gct_episode episode = {.event = gct_scan_next(&scan),
                                        .address = tenant->object.extent.start,
                                        .what = gct_leaving_in_words(tenant->leaving),
                                        .stands_alone = true};
    if (episode.event)
        gct_chronicle_add(chronicle, &episode);
    gct_scan_end(&scan);
}

static bool is_unseen_by_last_collection(const struct gct_subject *subject,
                                         const struct gct_tenant *tenant)
{
    gct_filter *filter = gct_scope_filter(&subject->scope);
    gct_filter_add_address(filter, tenant->object.extent.start);
    gct_filter_add_kind(filter, GCT_EV_snapshot_object);
    gct_filter_add_landmark(filter, GCT_EV_collection_begin);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    bool is_unseen = false;
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        is_unseen = event->kind == GCT_EV_collection_begin && event->entry > tenant->object.since;
    gct_scan_end(&scan);
    return is_unseen;
}

struct gct_story gct_follow_unmoving(const struct gct_subject *subject,
                                     const struct gct_terms *terms, const struct gct_tenant *tenant,
                                     gct_chronicle *chronicle)
{
    bool has_left = tenant->leaving != GCT_STAYED;
    struct gct_subject stay = *subject;
    stay.scope.first_entry = tenant->object.since;
    stay.scope.last_entry = has_left ? tenant->left_at - 1 : subject->scope.last_entry;
    struct gct_terms midway = *terms;
    midway.starts_empty = false;
    struct gct_story story = gct_follow_object(
        &stay, &midway, (struct gct_origin){tenant->object.since, tenant->object.extent},
        chronicle);
    story.leaving = tenant->leaving;
    story.left_at = tenant->left_at;
    story.is_in_gap = false;
    story.is_doubtful =
        gct_is_contested(tenant) || (!has_left && is_unseen_by_last_collection(subject, tenant));
    if (has_left)
        tell_end(subject, tenant, chronicle);
    return story;
}
