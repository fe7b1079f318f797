/* Finds an object's origin without a model of the whole heap.
 *
 * Most objects move only a few times, and one search of the old address undoes each move. For an
 * object with many moves, the moves alone are read backwards to guess its earlier addresses. One
 * replay of just those addresses then shows how far back the guess is the same object. */
#include "analyze/life/origin.h"

/* Moves are read backwards in parts of this many. */
#define MOVES_AT_ONCE 262144U

struct move {
    uint64_t entry;
    uint64_t from;
    uint64_t to;
};

/* The part of the trace that leads up to the tenant's arrival. */
static struct gct_subject up_to_arrival(const struct gct_subject *subject,
                                        const struct gct_terms *terms,
                                        const struct gct_tenant *tenant)
{
    /* Where threads are unordered, what brought it to the old address may be logged later. */
    uint64_t slack = terms->exact_order ? 0 : GCT_MAX_WAITING_EVENTS;
    struct gct_subject earlier = *subject;
    earlier.scope.last_entry = MIN(tenant->object.since + slack, subject->scope.last_entry);
    return earlier;
}

/* Finds the tenant's own stay before its last move. False if the move made it. */
static bool find_stay_before(const struct gct_subject *subject, const struct gct_terms *terms,
                             const struct gct_tenant *tenant, struct gct_tenant *stay)
{
    const struct gct_subject earlier = up_to_arrival(subject, terms, tenant);
    const struct gct_life_query query = {tenant->came_from, tenant->object.since, .folds = true};
    g_auto(gct_tenancy) found = gct_find_tenants(&earlier, terms, &query, NULL);
    for (guint i = found.tenants->len; i-- > 0;) {
        const struct gct_tenant *before = gct_tenant_at(&found, i);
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
    return find_stay_before(&recent, &midway, tenant, stay) &&
           !(stay->object.flags & GCT_OBJECT_ADOPTED);
}

/* Leaves the last part of the moves between two entries in `moves`, and appends the first entry of
 * each earlier part to `part_starts`. */
static void read_moves(const struct gct_subject *subject, uint64_t first_entry, uint64_t last_entry,
                       GArray *moves, GArray *part_starts)
{
    gct_filter *filter = gct_scope_filter(&subject->scope);
    gct_filter_set_entries(filter, first_entry, last_entry);
    gct_filter_add_kind(filter, GCT_EV_copy);
    g_array_set_size(moves, 0);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (moves->len == MOVES_AT_ONCE) {
            g_array_append_val(part_starts, g_array_index(moves, struct move, 0).entry);
            g_array_set_size(moves, 0);
        }
        const struct move move = {event->entry, event->as.copy.from, event->as.copy.to};
        g_array_append_val(moves, move);
    }
    gct_scan_end(&scan);
}

/* Guesses the moves that led to the tenant, the last first: each one ends where the next begins.
 * Births are ignored, so the route may go on into the moves of earlier objects. */
static GArray *guess_route(const struct gct_subject *subject, const struct gct_tenant *tenant)
{
    GArray *route = g_array_new(FALSE, FALSE, sizeof(struct move));
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct move));
    g_autoptr(GArray) part_starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(part_starts, subject->scope.first_entry);
    uint64_t address = tenant->object.extent.start;
    uint64_t last_entry = tenant->object.since;
    while (part_starts->len > 0) {
        uint64_t first_entry = g_array_index(part_starts, uint64_t, part_starts->len - 1);
        g_array_set_size(part_starts, part_starts->len - 1);
        read_moves(subject, first_entry, last_entry, moves, part_starts);
        for (guint i = moves->len; i-- > 0;) {
            const struct move *move = &g_array_index(moves, struct move, i);
            last_entry = move->entry - 1;
            if (move->to == address) {
                g_array_append_vals(route, move, 1);
                address = move->from;
            }
        }
    }
    return route;
}

struct route_check {
    struct gct_replay replay;
    GHashTable *entries; /* of the route's moves */
    uint64_t last_entry;
    struct gct_tenant earliest; /* the first stay on the route of the object now travelling it */
};

static void note_move(void *context, enum gct_change change, const struct gct_object *object,
                      const struct gct_step *step)
{
    struct route_check *check = context;
    if (change != GCT_ARRIVED || object->flags & GCT_OBJECT_ADOPTED || check->replay.is_done ||
        !g_hash_table_contains(check->entries, &step->event->entry))
        return;
    if (!check->earliest.has_moved_in || check->earliest.object.id != object->id)
        check->earliest = (struct gct_tenant){
            .object = *object, .has_moved_in = true, .came_from = step->extent.start};
    check->replay.is_done = step->event->entry == check->last_entry;
}

/* The earliest stay of the tenant that a move on its guessed route began. It may be the tenant. */
static struct gct_tenant skip_moves(const struct gct_subject *subject,
                                    const struct gct_terms *terms, const struct gct_tenant *tenant)
{
    g_autoptr(GArray) route = guess_route(subject, tenant);
    g_autoptr(GHashTable) entries = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < route->len; i++) {
        struct move *move = &g_array_index(route, struct move, i);
        g_hash_table_add(entries, &move->entry);
        g_array_append_val(addresses, move->from);
    }
    struct route_check check = {.entries = entries, .last_entry = tenant->object.since};
    gct_heap_init(&check.replay.heap, terms);
    check.replay.heap.changed = note_move;
    check.replay.heap.context = &check;
    const struct gct_subject earlier = up_to_arrival(subject, terms, tenant);
    gct_replay_focus(&check.replay, &earlier, gct_replay_filter(&earlier.scope),
                     (struct gct_focus){.addresses = gct_sort_addresses(addresses)});
    gct_heap_clear(&check.replay.heap);
    return check.replay.is_done && check.earliest.has_moved_in ? check.earliest : *tenant;
}

struct gct_origin gct_find_origin(const struct gct_subject *subject, const struct gct_terms *terms,
                                  const struct gct_tenant *tenant, bool has_gaps)
{
    /* After this many searches for single moves, guessing the whole route is cheaper. */
    uint64_t single_searches = gct_terms_allow_search(terms) ? 4 : 2;
    /* Two searches may order the moves of two threads differently, and so lead in a circle. */
    g_autoptr(GHashTable) undone_moves = g_hash_table_new(NULL, NULL);
    struct gct_tenant stay = *tenant;
    for (uint64_t searches = 0; stay.has_moved_in; searches++) {
        if (!g_hash_table_add(undone_moves, GCT_KEY(stay.object.since)))
            break;
        if (searches > 0 && searches % single_searches == 0)
            stay = skip_moves(subject, terms, &stay);
        struct gct_tenant before;
        /* Only a replay from the start knows where the gaps end. */
        bool is_found = !has_gaps && find_recent_stay(subject, terms, &stay, &before);
        if (!is_found && !find_stay_before(subject, terms, &stay, &before))
            break;
        stay = before;
    }
    return (struct gct_origin){stay.object.since, stay.object.extent};
}
