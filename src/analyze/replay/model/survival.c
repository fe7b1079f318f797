/* Applies marks, births, promotions and the like to the liveness and the age of one object. */
#include "analyze/replay/model/survival.h"

static void clear_flags(struct gct_object *object, unsigned flags)
{
    object->flags &= (uint16_t)~flags;
}

/* Makes the event the reason why the object is alive. */
static void keep_alive(struct gct_object *object, const struct gct_event *event, bool is_doubtful)
{
    clear_flags(object, GCT_SURVIVAL_FLAGS);
    object->flags |= is_doubtful ? GCT_OBJECT_MAYBE_MARKED : 0;
    object->survived_at = event->entry;
    object->survived_by = (uint8_t)event->kind;
}

static void note_possible_survivor(struct gct_heap_model *model, const struct gct_object *object)
{
    if (model->guarantees->design.ageing == GCT_AGE_BY_SURVIVAL && object->generation == 0 &&
        gct_is_tracing(&model->collector, 0) && gct_can_decide_liveness(model->guarantees))
        g_array_append_val(model->ageing, object->extent.start);
}

/* An old object dies only in a full collection, so this is the guess that finds the fewest dead. */
static void forget_age(const struct gct_heap_model *model, struct gct_object *object)
{
    object->generation = model->guarantees->oldest_generation;
    object->flags |= GCT_OBJECT_AGE_UNKNOWN;
}

uint8_t gct_generation_after_move(struct gct_heap_model *model, const struct gct_object *object,
                                  const struct gct_space *space)
{
    if (object && object->flags & GCT_OBJECT_IMMORTAL)
        return GCT_NO_GENERATION;
    if (!object || gct_ages_by_space(model) || gct_lacks_generations(model->guarantees) ||
        space->generation == GCT_NO_GENERATION || object->generation == GCT_NO_GENERATION)
        return gct_generation_at_birth(model, space);
    /* An object keeps its own age, unless it moves on to an older space. */
    bool is_tenured = space->generation > gct_space_around(model, object->extent.start)->generation;
    return is_tenured ? MAX(object->generation, space->generation) : object->generation;
}

bool gct_may_pass_on_mark(const struct gct_heap_model *model, const struct gct_object *source)
{
    const struct gct_declared_design *design = &model->guarantees->design;
    return design->is_declared && (design->births != GCT_BORN_WHITE || !source ||
                                   source->survived_at > model->collector.outer.begin_entry);
}

static void note_birth(struct gct_heap_model *model, const struct gct_event *event,
                       struct gct_object *object)
{
    const struct gct_collector_state *collector = &model->collector;
    enum gct_birth_colour colour = model->guarantees->design.births;
    if (colour == GCT_BORN_WHITE || object->survived_at != 0 ||
        !gct_is_tracing(collector, object->generation))
        return;
    note_possible_survivor(model, object);
    /* A collector that allocates black in its old space may still treat its nursery otherwise. */
    if (colour == GCT_BORN_BLACK && !model->marks_births &&
        !(gct_ages_by_space(model) && object->generation < collector->outer.generation))
        keep_alive(object, event, false);
}

void gct_note_arrival(struct gct_heap_model *model, const struct gct_step *step,
                      struct gct_object *object)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    if (object->flags & GCT_OBJECT_IMMORTAL)
        object->generation = GCT_NO_GENERATION;
    if (object->flags & GCT_OBJECT_IMMOVABLE && !guarantees->logs_marks)
        object->flags |= GCT_OBJECT_UNTRACED;
    if (object->generation == GCT_NO_GENERATION)
        return;
    if (object->flags & GCT_OBJECT_DISCOVERED) {
        if (gct_may_miss_immortals(model))
            object->flags |= GCT_OBJECT_UNTRACED;
        if (!gct_ages_by_space(model) && !gct_lacks_generations(guarantees))
            forget_age(model, object);
    } else if (step->role == GCT_EVENT_ROLE_ALLOCATION) {
        note_birth(model, step->event, object);
    } else {
        note_possible_survivor(model, object);
    }
}

static bool is_black_by_birth(const struct gct_object *object)
{
    return object->survived_at == object->id && object->survived_by != GCT_EV_copy &&
           !(object->flags & GCT_OBJECT_DISCOVERED);
}

static bool doubt_birth_colour(void *user_data, struct gct_object *object)
{
    const struct gct_heap_model *model = user_data;
    if (is_black_by_birth(object) && gct_is_tracing(&model->collector, object->generation) &&
        gct_has_survived(model, object))
        object->survived_at = 0;
    return false;
}

/* A collector that marks a new object did not make it black, but only spares it in the sweep. Such
 * an object may be garbage that was never traced, so the births are taken as unstated from now on.
 */
static void note_marked_birth(struct gct_heap_model *model)
{
    if (model->marks_births)
        return;
    model->marks_births = true;
    gct_map_sweep(&model->objects, GCT_ALL_ADDRESSES, doubt_birth_colour, model);
}

/* Whether the first minor collection after a full one is marking an object that should be old. */
static bool shows_wiped_ages(const struct gct_collector_state *collector,
                             const struct gct_object *object)
{
    return object->generation > 0 && object->generation != GCT_NO_GENERATION &&
           !(object->flags & GCT_OBJECT_AGE_UNKNOWN) && collector->previous.generation > 0 &&
           collector->outer.generation == 0 && gct_is_tracing(collector, 0);
}

void gct_note_mark(struct gct_heap_model *model, const struct gct_event *event,
                   struct gct_object *object)
{
    const struct gct_declared_design *design = &model->guarantees->design;
    struct gct_collection_state *current = gct_innermost_collection(&model->collector);
    bool had_survived = gct_has_survived(model, object);
    if (had_survived && is_black_by_birth(object) && event->kind == GCT_EV_mark &&
        design->births == GCT_BORN_BLACK && gct_is_tracing(&model->collector, object->generation)) {
        note_marked_birth(model);
        had_survived = false;
    }
    unsigned earlier_flags = had_survived ? object->flags & GCT_SURVIVAL_FLAGS : 0;
    /* The collector may keep a mark from between two collections, or wipe it. */
    bool is_early = design->marks_outside_collections && event->kind == GCT_EV_mark &&
                    (!current->is_open || current->has_finished_tracing) &&
                    !gct_is_tracing(&model->collector, object->generation);
    keep_alive(object, event, is_early);
    object->flags |= (uint16_t)earlier_flags;
    object->flags |= event->kind == GCT_EV_pin ? GCT_OBJECT_PINNED : GCT_OBJECT_MARKED;
    if (!had_survived && object->flags & GCT_OBJECT_UNCERTAIN) {
        clear_flags(object, GCT_OBJECT_UNCERTAIN);
        gct_unswept_add(&model->unswept, object->extent.start);
    }
    current->has_survivor = true;
    if (design->ageing != GCT_AGE_BY_SURVIVAL)
        return;
    if (!had_survived && event->kind == GCT_EV_mark && shows_wiped_ages(&model->collector, object))
        model->collector.ages_wiped_at = current->begin_entry;
    if (is_early && object->generation == 0)
        forget_age(model, object);
    else if (gct_is_tracing(&model->collector, 0))
        clear_flags(object, GCT_OBJECT_AGE_UNKNOWN);
    if (!had_survived)
        note_possible_survivor(model, object);
}

bool gct_is_alive_at_any_age(const struct gct_heap_model *model, const struct gct_object *object)
{
    /* The sweep of a minor collection may be the first sign that its tracing has ended. */
    if (object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN | GCT_OBJECT_DISCOVERED) ||
        gct_is_tracing(&model->collector, 0))
        return false;
    return gct_outlived_decision(model, object, &model->collector.generations[0]) &&
           gct_outlived_decision(model, object, gct_generation_state_of(model, object));
}

void gct_age_survivors(struct gct_heap_model *model)
{
    for (guint i = 0; i < model->ageing->len; i++) {
        struct gct_object *object =
            gct_map_at(&model->objects, g_array_index(model->ageing, uint64_t, i));
        if (!object || object->generation != 0 || object->flags & GCT_OBJECT_MOVED)
            continue;
        /* A collector may spare a new object by its colour without making it old. */
        if (gct_has_survived(model, object) && !is_black_by_birth(object))
            object->generation = 1;
        else
            forget_age(model, object);
    }
    g_array_set_size(model->ageing, 0);
}

/* A promotion must leave the object as alive or as undecided as it was, although another
 * generation's last decision now applies to it. */
static void promote(struct gct_heap_model *model, const struct gct_event *event,
                    struct gct_object *object)
{
    const struct gct_collector_state *collector = &model->collector;
    uint8_t from = object->generation;
    uint8_t to = gct_generation_of(event->as.promote.generation);
    if (to != GCT_NO_GENERATION)
        to = MIN(to, model->guarantees->oldest_generation);
    if (gct_is_dead(model, object) || object->flags & GCT_OBJECT_IMMORTAL)
        return;
    clear_flags(object, GCT_OBJECT_AGE_UNKNOWN);
    if (to == from)
        return;
    bool was_alive = gct_is_alive(model, object);
    bool had_survived = gct_has_survived(model, object);
    object->generation = to;
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    bool is_tracing = gct_is_tracing(collector, to);
    bool has_same_tracer = gct_is_tracing(collector, from) &&
                           collector->generations[from].condemned_at == generation->condemned_at;
    if (is_tracing && !has_same_tracer) {
        keep_alive(object, event, true);
    } else if (!was_alive && !(is_tracing && had_survived)) {
        object->flags |= GCT_OBJECT_UNCERTAIN;
    } else if (!gct_is_alive(model, object)) {
        keep_alive(object, event, false);
        if (is_tracing)
            object->survived_at = generation->condemned_at; /* it still needs its mark */
    }
    gct_unswept_add(&model->unswept, object->extent.start);
}

static void resurrect(const struct gct_heap_model *model, const struct gct_event *event,
                      struct gct_object *object)
{
    bool is_tracing = gct_is_tracing(&model->collector, object->generation);
    if (is_tracing ? gct_has_survived(model, object) : gct_is_alive(model, object))
        return;
    keep_alive(object, event, is_tracing);
    /* The collector may revive an object by marking it, which makes it old if marks are sticky. */
    if (model->guarantees->design.ageing == GCT_AGE_BY_SURVIVAL && object->generation == 0)
        forget_age(model, object);
}

void gct_change_status(struct gct_heap_model *model, const struct gct_event *event,
                       struct gct_object *object)
{
    if (event->kind == GCT_EV_promote) {
        promote(model, event, object);
    } else if (event->kind == GCT_EV_resurrect) {
        resurrect(model, event, object);
    } else {
        keep_alive(object, event, false);
        clear_flags(object, GCT_OBJECT_UNCERTAIN | GCT_OBJECT_AGE_UNKNOWN);
        object->flags |= GCT_OBJECT_IMMORTAL;
        object->generation = GCT_NO_GENERATION;
    }
}

/* Without marks, the only objects that are known to be alive are those just moved or pinned. */
static enum gct_emptying outcome_without_marks(const struct gct_heap_model *model,
                                               const struct gct_object *object, bool names_space)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    if (guarantees->logs_collections) {
        const struct gct_collector_state *collector = &model->collector;
        return object->survived_at > collector->last_began_at ? GCT_EMPTYING_KEEPS
                                                              : GCT_EMPTYING_MAY_FREE;
    }
    if (object->survived_at > model->emptied_at)
        return GCT_EMPTYING_KEEPS;
    bool had_to_move = guarantees->design.moves == GCT_MOVES_SURVIVORS &&
                       gct_lacks_generations(guarantees) && !(object->flags & GCT_OBJECT_IMMOVABLE);
    return names_space || had_to_move ? GCT_EMPTYING_FREES : GCT_EMPTYING_MAY_FREE;
}

enum gct_emptying gct_outcome_of_emptying(const struct gct_heap_model *model,
                                          const struct gct_step *step,
                                          const struct gct_object *object)
{
    bool names_space = step->space && step->space != &model->outside;
    if (object->flags & GCT_OBJECT_MOVED || model->collector.destroyed_before == GCT_NO_ENTRY ||
        gct_is_dead(model, object))
        return GCT_EMPTYING_FREES;
    if (object->generation == GCT_NO_GENERATION)
        return names_space && !(object->flags & GCT_OBJECT_IMMORTAL) ? GCT_EMPTYING_MAY_FREE
                                                                     : GCT_EMPTYING_KEEPS;
    if (!gct_knows_liveness(model, object->generation))
        return outcome_without_marks(model, object, names_space);
    return gct_is_alive(model, object) ? GCT_EMPTYING_KEEPS : GCT_EMPTYING_MAY_FREE;
}
