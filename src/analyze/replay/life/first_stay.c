/* Finds the first stay of an object without a model of the whole heap.
 *
 * Most objects move only a few times. For each move, a search of the occupants of the old address
 * gives the stay before it. An object with many moves would take too many passes that way. For such
 * an object, the `copy` events alone are read backwards, to guess its earlier addresses. One replay
 * that watches those addresses then shows how far back the guess follows the same object. */
#include "analyze/replay/life/first_stay.h"

/* A trace can only be read forwards, so the moves are loaded in parts of this many, and each part
 * is searched backwards. */
#define MOVES_AT_ONCE 262144U

struct move {
    uint64_t entry;
    uint64_t from;
    uint64_t to;
};

/* Returns a context for the part of the trace that leads up to the occupant's arrival. */
static struct gct_context up_to_arrival(const struct gct_context *context,
                                        const struct gct_guarantees *guarantees,
                                        const struct gct_occupant *occupant)
{
    /* If threads are unordered, the event that brought the object to its old address may be logged
     * after the move. */
    uint64_t slack = guarantees->has_exact_order ? 0 : GCT_MAX_DEFERRED_EVENTS;
    struct gct_context earlier = *context;
    earlier.scope.last_entry = MIN(occupant->object.arrived_at + slack, context->scope.last_entry);
    return earlier;
}

/* Finds the stay from which the occupant moved in. Returns false if the source of that move held
 * no known object. */
static bool find_stay_before(const struct gct_context *context,
                             const struct gct_guarantees *guarantees,
                             const struct gct_occupant *occupant, struct gct_occupant *stay)
{
    const struct gct_context earlier = up_to_arrival(context, guarantees, occupant);
    const struct gct_life_query query = {occupant->came_from, occupant->object.arrived_at,
                                         .folds = true};
    g_auto(gct_occupants) found = gct_find_occupants(&earlier, guarantees, &query, NULL);
    for (guint i = found.list->len; i-- > 0;) {
        const struct gct_occupant *before = gct_occupant_at(&found, i);
        if (before->departure == GCT_MOVED_AWAY && before->left_at == occupant->object.arrived_at) {
            *stay = *before;
            return true;
        }
    }
    return false;
}

/* Does the same as find_stay_before, but reads only the last eighth of the trace before the move.
 * Most stays are short, so that part often has the whole stay. */
static bool find_recent_stay(const struct gct_context *context,
                             const struct gct_guarantees *guarantees,
                             const struct gct_occupant *occupant, struct gct_occupant *stay)
{
    enum { PARTS = 8 };
    struct gct_context recent = *context;
    struct gct_guarantees midway = *guarantees;
    uint64_t moved_at = occupant->object.arrived_at;
    recent.scope.first_entry = moved_at - (moved_at - context->scope.first_entry) / PARTS;
    midway.starts_empty = false;
    return find_stay_before(&recent, &midway, occupant, stay) &&
           !(stay->object.flags & GCT_OBJECT_DISCOVERED);
}

struct move_reader {
    GArray *moves;
    GArray *part_starts;
};

static bool add_moves(void *state, const struct gct_event *events, size_t count)
{
    const struct move_reader *reader = state;
    GArray *moves = reader->moves;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (moves->len == MOVES_AT_ONCE) {
            g_array_append_val(reader->part_starts, g_array_index(moves, struct move, 0).entry);
            g_array_set_size(moves, 0);
        }
        const struct move move = {event->entry, event->as.copy.from, event->as.copy.to};
        g_array_append_val(moves, move);
    }
    return true;
}

/* Reads the moves between two entries. Leaves the last part of them in `moves`, and appends the
 * first entry of each earlier part to `part_starts`. */
static void read_moves(const struct gct_context *context, uint64_t first_entry, uint64_t last_entry,
                       GArray *moves, GArray *part_starts)
{
    gct_filter *filter = gct_scope_filter(&context->scope);
    gct_filter_set_entries(filter, first_entry, last_entry);
    gct_filter_add_kind(filter, GCT_EV_copy);
    g_array_set_size(moves, 0);
    struct move_reader reader = {moves, part_starts};
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = add_moves, .state = &reader});
}

/* Guesses the moves that led to the occupant, and returns them with the last one first. Each move
 * ends where the next one begins. Allocations are ignored, so the route may continue into the moves
 * of earlier objects. */
static GArray *guess_route(const struct gct_context *context, const struct gct_occupant *occupant)
{
    GArray *route = g_array_new(FALSE, FALSE, sizeof(struct move));
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct move));
    g_autoptr(GArray) part_starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(part_starts, context->scope.first_entry);
    uint64_t address = occupant->object.extent.start;
    uint64_t last_entry = occupant->object.arrived_at;
    while (part_starts->len > 0) {
        uint64_t first_entry = g_array_index(part_starts, uint64_t, part_starts->len - 1);
        g_array_set_size(part_starts, part_starts->len - 1);
        read_moves(context, first_entry, last_entry, moves, part_starts);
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
    GHashTable *entries; /* the set of the entries of the route's moves */
    uint64_t last_entry;
    struct gct_occupant earliest; /* the earliest stay on the route of the object that moved last */
};

static void note_move(void *user_data, enum gct_change change, const struct gct_object *object,
                      const struct gct_step *step)
{
    struct route_check *check = user_data;
    if (change != GCT_ARRIVED || object->flags & GCT_OBJECT_DISCOVERED || check->replay.is_done ||
        !g_hash_table_contains(check->entries, &step->event->entry))
        return;
    if (!check->earliest.has_moved_in || check->earliest.object.id != object->id)
        check->earliest = (struct gct_occupant){
            .object = *object, .has_moved_in = true, .came_from = step->extent.start};
    check->replay.is_done = step->event->entry == check->last_entry;
}

/* Returns the object's earliest stay that began with a move on the guessed route. That may be the
 * occupant itself. */
static struct gct_occupant skip_moves(const struct gct_context *context,
                                      const struct gct_guarantees *guarantees,
                                      const struct gct_occupant *occupant)
{
    g_autoptr(GArray) route = guess_route(context, occupant);
    g_autoptr(GHashTable) entries = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < route->len; i++) {
        struct move *move = &g_array_index(route, struct move, i);
        g_hash_table_add(entries, &move->entry);
        g_array_append_val(addresses, move->from);
    }
    struct route_check check = {
        .replay = {.model = {guarantees, .changed = note_move, .user_data = &check},
                   .watch.addresses = gct_sort_addresses(addresses)},
        .entries = entries,
        .last_entry = occupant->object.arrived_at,
    };
    const struct gct_context earlier = up_to_arrival(context, guarantees, occupant);
    gct_replay_run(&check.replay, &earlier, gct_replay_filter(&earlier.scope));
    return check.replay.is_done && check.earliest.has_moved_in ? check.earliest : *occupant;
}

struct gct_object gct_find_first_stay(const struct gct_context *context,
                                      const struct gct_guarantees *guarantees,
                                      const struct gct_occupant *occupant, bool has_gaps)
{
    /* After this many searches for single moves, guessing the whole route is cheaper. */
    uint64_t single_searches = gct_can_filter_by_address(guarantees) ? 4 : 2;
    /* Two searches may order the moves of two threads differently, and so lead in a circle. */
    g_autoptr(GHashTable) undone_moves = g_hash_table_new(NULL, NULL);
    struct gct_occupant stay = *occupant;
    for (uint64_t searches = 0; stay.has_moved_in; searches++) {
        if (!g_hash_table_add(undone_moves, GCT_KEY(stay.object.arrived_at)))
            break;
        if (searches > 0 && searches % single_searches == 0)
            stay = skip_moves(context, guarantees, &stay);
        struct gct_occupant before;
        /* Only a replay from the start knows where the gaps end. */
        bool is_found = !has_gaps && find_recent_stay(context, guarantees, &stay, &before);
        if (!is_found && !find_stay_before(context, guarantees, &stay, &before))
            break;
        stay = before;
    }
    return stay.object;
}
