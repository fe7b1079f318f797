/* Watches a replay on behalf of a few findings. */
#include "analyze/replay/check/diagnosis/loss_history.h"

#include "analyze/replay/model/replay.h"

/* The state of the search for one history. */
struct search {
    struct gct_loss_history *history;
    bool is_done;
    bool has_passed_finding;
    struct gct_last_seen seen;
    /* From the id of an object that is still in the heap to struct gct_reference_signs. Which of
     * them is the value is not known until it is lost. */
    GHashTable *signs;
    /* The last collection of each generation, and the last that has traced each generation. */
    struct gct_losing_collection begun[GCT_LAST_GENERATION + 1];
    struct gct_losing_collection traced[GCT_LAST_GENERATION + 1];
    uint64_t previous_at;
    uint64_t acted_at; /* the program's last allocation or store */
    bool is_moving;    /* the value has moved, and the collection may still update the reference */
    uint64_t walk_began_at; /* 0 once the walk has reached the address */
    bool has_walked_holder;
    bool has_walked_value;     /* by a strong reference */
    uint64_t weakly_walked_at; /* 0 unless the walk under way has reached the value weakly */
    /* These are about the slot's address, whichever object it belongs to. */
    uint64_t slot_left_at;
    uint64_t slot_stored_at;
    uint64_t collection_began_at;
    uint64_t work_began_at; /* the last beginning of a collection, a step or a pause */
};

struct searches {
    struct gct_replay replay;
    struct search *all;
    size_t count;
    size_t done;
    bool has_just_traced;
};

static bool is_holder(const struct search *search, const struct gct_object *object)
{
    return object && object->id == search->history->finding->holder_id && object->id != 0;
}

/* Returns the collection that is acting now. If the trace shows none, the result has only the
 * sightings and the holder's generation. */
static struct gct_losing_collection
collection_now(const struct search *search, const struct gct_heap_model *model, uint64_t entry)
{
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    struct gct_losing_collection collection = {
        .previous_at = search->previous_at,
        .holder_generation = search->history->holder.generation,
    };
    if (current->is_open && current->saw_begin)
        collection = search->begun[current->generation];
    collection.seen = search->seen;
    collection.traced_at = entry;
    return collection;
}

static void lose(struct search *search, enum gct_loss loss, const struct gct_object *value,
                 uint64_t entry, struct gct_losing_collection collection)
{
    struct gct_loss_history *history = search->history;
    const struct gct_reference_signs *signs =
        g_hash_table_lookup(search->signs, GCT_KEY(value->id));
    history->loss = loss;
    history->lost_at = entry;
    history->value = *value;
    history->collection = collection;
    history->signs = signs ? *signs : (struct gct_reference_signs){0};
    history->stored_later_at = history->used_at = history->walked_slot_found_at = 0;
    /* The collection's own walk may come before the free. */
    if (!collection.id.is_known || history->walk_missed_at < collection.began_at)
        history->walk_missed_at = 0;
    search->is_moving = loss == GCT_LOST_BY_MOVE;
}

/* A slot may be scanned after its value has moved, so the history of a move is completed later. */
static void end_move(struct search *search, uint64_t entry)
{
    struct gct_loss_history *history = search->history;
    if (!search->is_moving)
        return;
    const struct gct_reference_signs *signs =
        g_hash_table_lookup(search->signs, GCT_KEY(history->value.id));
    if (signs)
        history->signs = *signs;
    history->collection.seen = search->seen;
    history->collection.traced_at = entry;
    search->is_moving = false;
}

static void lose_by_free(struct search *search, const struct gct_heap_model *model,
                         const struct gct_object *value, uint64_t entry)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    bool shows_liveness = gct_knows_liveness(model, value->generation);
    enum gct_loss loss = GCT_LOST_BY_FREE;
    if (gct_is_doomed(model, value))
        return;
    /* A walk objects to a free only if the program cannot have asked for it. */
    bool may_be_requested = guarantees->design.frees_without_tracing &&
                            search->history->finding->violation != GCT_REACHABLE_FREED;
    if (may_be_requested && (shows_liveness || !current->is_open))
        loss = GCT_LOST_BY_COUNT;
    else if (shows_liveness && gct_is_alive(model, value))
        loss = GCT_LOST_ALIVE;
    /* A lazy sweep belongs to the last collection that traced the value's generation, although
     * younger ones may have been collected since. */
    const struct gct_losing_collection *traced =
        &search->traced[MIN(value->generation, GCT_LAST_GENERATION)];
    if (!traced->id.is_known)
        traced = &search->traced[0];
    bool is_own_sweep =
        current->is_open && !current->has_finished_tracing && !guarantees->logs_end_of_tracing;
    lose(search, loss, value, entry,
         is_own_sweep || !traced->id.is_known ? collection_now(search, model, entry) : *traced);
}

static void note_change_of_value(struct search *search, const struct gct_heap_model *model,
                                 enum gct_change change, const struct gct_object *object,
                                 const struct gct_step *step)
{
    struct gct_loss_history *history = search->history;
    uint64_t entry = step->event->entry;
    if (change == GCT_REMOVED && step->role == GCT_EVENT_ROLE_FREE)
        history->freed_at = entry;
    if (change == GCT_ARRIVED && !(object->flags & GCT_OBJECT_DISCOVERED)) {
        history->loss = GCT_NOT_LOST;
        history->freed_at = 0;
        search->seen.walked.entry = search->seen.value_queued_at = search->seen.only_weak_at = 0;
        history->walk_missed_at = 0;
        search->is_moving = false;
    } else if (history->loss != GCT_NOT_LOST) {
        return;
    } else if (change == GCT_VACATED) {
        lose(search, step->is_reallocation ? GCT_LOST_BY_REALLOCATION : GCT_LOST_BY_MOVE, object,
             entry, collection_now(search, model, entry));
        history->was_compacted =
            search->traced[0].id.is_known && !gct_is_tracing(&model->collector, 0);
    } else if (change == GCT_REMOVED && step->role != GCT_EVENT_ROLE_GAP) {
        lose_by_free(search, model, object, entry);
    }
}

static bool may_be_value(const struct search *search, const struct gct_object *object)
{
    const struct gct_finding *finding = search->history->finding;
    return object && object->extent.start == finding->address &&
           (finding->value_id == 0 || finding->value_id == object->id);
}

static void note_change(void *user_data, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct searches *searches = user_data;
    for (struct search *search = searches->all; search < searches->all + searches->count;
         search++) {
        if (search->is_done)
            continue;
        if (change == GCT_ARRIVED && is_holder(search, object))
            search->history->holder = *object;
        if (gct_range_contains(object->extent, search->history->finding->slot) &&
            (change == GCT_VACATED ||
             (change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED) &&
              step->role != GCT_EVENT_ROLE_GAP)))
            search->slot_left_at = step->event->entry;
        if (may_be_value(search, object))
            note_change_of_value(search, &searches->replay.model, change, object, step);
        if (change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED) &&
            g_hash_table_size(search->signs) > 0)
            g_hash_table_remove(search->signs, GCT_KEY(object->id));
    }
}

enum match { IS_OTHER, IS_NEARBY, MAY_BE_SLOT, IS_SLOT };

/* Compares the slot of a step with the reference's. A slot that has no address, or that lies in
 * memory which its holder may reallocate, is known only by its holder. */
static enum match match_slot(const struct search *search, const struct gct_step *step,
                             const struct gct_object *holder)
{
    const struct gct_loss_history *history = search->history;
    const struct gct_finding *finding = history->finding;
    if (!history->has_reference)
        return IS_OTHER;
    if (finding->holder_offset == GCT_NO_OFFSET && finding->slot != 0 &&
        step->slot == finding->slot)
        return IS_SLOT;
    if (history->is_root)
        return !holder && (step->slot == 0 || finding->slot == 0) ? MAY_BE_SLOT : IS_OTHER;
    if (!is_holder(search, holder))
        return IS_OTHER;
    if (step->slot == 0 || finding->slot == 0)
        return MAY_BE_SLOT;
    if (!gct_range_contains(holder->extent, step->slot))
        return IS_NEARBY;
    return step->slot - holder->extent.start == finding->holder_offset ? IS_SLOT : IS_OTHER;
}

static struct gct_reference_signs *signs_of(struct search *search, const struct gct_object *value)
{
    struct gct_reference_signs *signs = g_hash_table_lookup(search->signs, GCT_KEY(value->id));
    if (!signs) {
        signs = g_new0(struct gct_reference_signs, 1);
        g_hash_table_insert(search->signs, GCT_KEY(value->id), signs);
    }
    return signs;
}

static void note_store(struct search *search, const struct gct_step *step,
                       const struct gct_object *holder)
{
    struct gct_loss_history *history = search->history;
    const struct gct_event *event = step->event;
    uint64_t address = history->finding->address;
    if (event->kind == GCT_EV_store && event->as.store.old_value == address &&
        step->extent.start != address)
        search->seen.value_overwritten_at = event->entry;
    history->has_stores |= holder != NULL;
    history->has_stores_in_type |= holder && holder->vtable == history->finding->holder_vtable;
    if (step->slot == history->finding->slot)
        search->slot_stored_at = event->entry;
    enum match match = match_slot(search, step, holder);
    if (step->names_holder || match == IS_OTHER)
        return;
    if (history->loss != GCT_NOT_LOST && step->extent.start == address)
        history->stored_later_at = event->entry;
    else if (step->object && match == IS_NEARBY)
        signs_of(search, step->object)->stored_nearby_at = event->entry;
    else if (step->object)
        signs_of(search, step->object)->stored_at = event->entry;
}

static void note_scan(struct search *search, const struct gct_step *step,
                      const struct gct_object *holder)
{
    struct gct_loss_history *history = search->history;
    uint64_t entry = step->event->entry;
    bool has_address = step->extent.start == history->finding->address;
    enum match match = match_slot(search, step, holder);
    if (step->event->kind == GCT_EV_scan_root)
        search->seen.root_scanned_at = entry;
    if (search->seen.roots_began_at == 0 && step->event->kind == GCT_EV_scan_root)
        search->seen.roots_began_at = entry;
    if (is_holder(search, holder))
        search->seen.holder_scanned_at = entry;
    if (has_address)
        search->seen.value_scanned_at = entry;
    if (match == IS_SLOT)
        search->seen.slot_scanned_at = entry;
    if (step->slot == search->seen.walked.slot || step->slot == 0)
        search->seen.walked_slot_scanned_at = entry;
    /* The model does not resolve the scans of a compaction. */
    const struct gct_object *value =
        search->is_moving && has_address ? &history->value : step->object;
    if (match != IS_OTHER && value)
        signs_of(search, value)->scanned_at = entry;
    history->logs_null_scans |=
        holder && step->slot != 0 && step->event->as.scan_process_reference.value == 0;
    history->is_field_traced |=
        holder && holder->vtable == history->finding->holder_vtable &&
        gct_range_contains(holder->extent, step->slot) &&
        step->slot - holder->extent.start == history->finding->holder_offset;
}

static void note_walk_reference(struct search *search, const struct gct_step *step,
                                const struct gct_object *holder)
{
    struct gct_loss_history *history = search->history;
    bool is_strong = !step->event->as.walk_reference.weak;
    if (step->extent.start == history->finding->address) {
        search->walk_began_at = 0;
        if (!is_strong)
            search->weakly_walked_at = step->event->entry;
        search->has_walked_value |= is_strong;
        if (is_strong && history->loss == GCT_NOT_LOST) {
            search->seen.walked =
                (struct gct_walked_reference){step->event->entry, step->holder, step->slot};
            history->walk_missed_at = 0;
        }
    }
    if (step->object && match_slot(search, step, holder) == IS_SLOT)
        search->seen.walked_value_id = step->object->id;
    if (history->loss != GCT_NOT_LOST && step->slot == history->collection.seen.walked.slot)
        history->walked_slot_found_at = step->event->entry;
    history->has_weak_slots |= !is_strong && is_holder(search, holder);
    search->has_walked_holder |= is_strong && is_holder(search, step->object);
    if (!step->object || match_slot(search, step, holder) == IS_OTHER)
        return;
    struct gct_reference_signs *signs = signs_of(search, step->object);
    if (signs->first_walked_at == 0)
        signs->first_walked_at = step->event->entry;
}

/* A walk that does not reach the holder says nothing about its slots. The program may yet get that
 * holder back from a weak reference. */
static void end_walk(struct search *search, const struct gct_event *event)
{
    struct gct_loss_history *history = search->history;
    bool has_holder = history->has_reference && history->holder.id != 0;
    bool is_telling = event->as.walk_end.complete && (!has_holder || search->has_walked_holder);
    if (is_telling && search->walk_began_at != 0)
        history->walk_missed_at = search->walk_began_at;
    if (is_telling && search->weakly_walked_at != 0 && !search->has_walked_value)
        search->seen.only_weak_at = search->weakly_walked_at;
    if (event->as.walk_end.complete && search->walk_began_at != 0 && history->loss == GCT_NOT_LOST)
        search->seen.walked.entry = 0;
    search->previous_at = event->entry;
}

static void begin_collection(struct search *search, const struct gct_heap_model *model,
                             const struct gct_event *event)
{
    struct gct_loss_history *history = search->history;
    const struct gct_object *holder = gct_map_at(&model->objects, history->holder.extent.start);
    uint8_t generation =
        gct_generation_collected(&model->collector, event->as.collection_begin.generation);
    search->begun[generation] = (struct gct_losing_collection){
        .id = {true, generation, event->as.collection_begin.index},
        .began_at = event->entry,
        .previous_at = search->previous_at,
    };
    search->collection_began_at = search->work_began_at = event->entry;
    if (!gct_begins_nested_collection(&model->collector, event)) {
        search->seen.roots_began_at = 0;
        if (search->acted_at > search->seen.only_weak_at)
            search->seen.only_weak_at = 0;
    }
    if (!is_holder(search, holder))
        return;
    history->holder = *holder;
    search->begun[generation].holder_generation = holder->generation;
    if (holder->generation == 0)
        search->seen.holder_young_at = event->entry;
    else if (search->seen.holder_old_since == 0)
        search->seen.holder_old_since = event->entry;
    if (history->holder_first_collected_at == 0)
        history->holder_first_collected_at = event->entry;
}

static void note_program(struct search *search, const struct gct_heap_model *model, uint64_t entry)
{
    if (!gct_current_collection(&model->collector)->is_open)
        end_move(search, entry);
    search->seen.program_ran_at = search->history->program_ran_at = entry;
}

/* A collector may log stores and allocations of its own, for example when it clears a weak slot. */
static bool is_program_running(const struct gct_heap_model *model)
{
    const struct gct_collector_state *collector = &model->collector;
    const struct gct_collection_state *current = gct_current_collection(collector);
    bool may_run_during_marking = gct_may_run_during_marking(&model->guarantees->design);
    return !collector->is_in_step && collector->world != GCT_WORLD_STOPPED &&
           (may_run_during_marking || !current->is_open || current->has_finished_tracing);
}

static void note_event(struct search *search, const struct gct_heap_model *model,
                       const struct gct_step *step, const struct gct_object *holder)
{
    struct gct_loss_history *history = search->history;
    const struct gct_event *event = step->event;
    switch (event->kind) {
    case GCT_EV_store:
    case GCT_EV_wbarrier:
        if (is_program_running(model))
            note_program(search, model, event->entry);
        search->acted_at = event->entry;
        note_store(search, step, holder);
        break;
    case GCT_EV_alloc:
    case GCT_EV_alloc_pinned:
    case GCT_EV_alloc_degraded:
        search->acted_at = event->entry;
        if (is_program_running(model))
            note_program(search, model, event->entry);
        break;
    case GCT_EV_step_end:
    case GCT_EV_world_restarting:
        note_program(search, model, event->entry);
        break;
    case GCT_EV_step_begin:
    case GCT_EV_world_stopped:
        history->has_pauses = true;
        search->work_began_at = event->entry;
        break;
    case GCT_EV_wbarrier_range:
        history->copies_ranges = true;
        break;
    case GCT_EV_scan_root:
    case GCT_EV_scan_process_reference:
        note_scan(search, step, holder);
        break;
    case GCT_EV_scan_begin:
        if (is_holder(search, step->object))
            search->seen.holder_scan_began_at = search->seen.holder_scanned_at = event->entry;
        break;
    case GCT_EV_mark:
    case GCT_EV_pin:
    case GCT_EV_copy:
        if (!is_holder(search, step->object) || step->is_reallocation)
            break;
        search->seen.holder_survived_at = event->entry;
        if (event->kind == GCT_EV_mark && model->guarantees->design.marks_outside_collections &&
            !gct_is_tracing(&model->collector, 0) &&
            !gct_is_tracing(&model->collector, step->object->generation))
            search->seen.holder_marked_early_at = event->entry;
        break;
    case GCT_EV_gray_enqueue:
        if (event->as.gray_enqueue.value == history->holder.extent.start)
            search->seen.holder_enqueued_at = event->entry;
        break;
    case GCT_EV_promote:
        if (event->as.promote.obj == history->holder.extent.start)
            history->holder.generation = gct_generation_of(event->as.promote.generation);
        break;
    case GCT_EV_immortal:
        if (event->as.immortal.obj == history->holder.extent.start)
            history->holder.generation = GCT_NO_GENERATION;
        break;
    case GCT_EV_use:
        if (event->as.use.obj == history->finding->address && history->used_at == 0)
            history->used_at = event->entry;
        break;
    case GCT_EV_finalizer_queue:
        if (event->as.finalizer_queue.obj == history->finding->address)
            search->seen.value_queued_at = event->entry;
        break;
    case GCT_EV_resurrect:
        if (event->as.resurrect.obj == history->finding->address &&
            history->loss == GCT_LOST_UNMARKED)
            history->loss = GCT_NOT_LOST;
        break;
    case GCT_EV_collection_begin:
        end_move(search, event->entry);
        begin_collection(search, model, event);
        break;
    case GCT_EV_collection_end:
        end_move(search, event->entry);
        search->previous_at = event->entry;
        break;
    case GCT_EV_walk_begin:
        end_move(search, event->entry);
        search->walk_began_at = event->entry;
        search->has_walked_holder = search->has_walked_value = false;
        search->weakly_walked_at = 0;
        break;
    case GCT_EV_walk_reference:
        note_walk_reference(search, step, holder);
        break;
    case GCT_EV_walk_end:
        end_walk(search, event);
        break;
    default:
        break;
    }
}

static void note_gap(struct search *search, uint64_t entry)
{
    search->history->gap_at = entry;
    search->history->loss = GCT_NOT_LOST;
    memset(search->traced, 0, sizeof search->traced);
    search->seen.only_weak_at = 0;
    search->is_moving = false;
    search->walk_began_at = 0;
}

static void look_for_death(struct search *search, const struct gct_heap_model *model)
{
    const struct gct_object *value = gct_map_at(&model->objects, search->history->finding->address);
    if (search->history->loss == GCT_NOT_LOST && may_be_value(search, value) &&
        gct_is_dead(model, value))
        lose(search, GCT_LOST_UNMARKED, value, search->traced[0].traced_at, search->traced[0]);
}

static void end_tracing(struct search *search, const struct gct_heap_model *model, uint64_t entry)
{
    const struct gct_losing_collection collection = collection_now(search, model, entry);
    uint8_t oldest = collection.id.is_known ? collection.id.generation : GCT_LAST_GENERATION;
    for (unsigned generation = 0; generation <= oldest; generation++)
        search->traced[generation] = collection;
}

/* Whether the finding's scan is of a slot that was remembered in an object which has since gone. A
 * slot outside the heap's spaces may instead lie in an array that the object being scanned owns. */
static bool scans_stale_slot(const struct search *search, struct gct_heap_model *model,
                             const struct gct_step *step, const struct gct_object *holder)
{
    if (!holder || holder->flags & GCT_OBJECT_MOVED)
        return !holder || !gct_has_survived(model, holder);
    if (step->holder != 0)
        return false;
    if (!gct_range_contains(holder->extent, step->slot))
        return gct_space_around(model, step->slot) != &model->outside;
    /* The memory has been reused, and the slot is scanned apart from its new holder. */
    return model->guarantees->oldest_generation > 0 &&
           model->guarantees->promised[GCT_EV_scan_begin] &&
           search->seen.holder_scan_began_at < search->collection_began_at &&
           search->slot_stored_at != 0 && search->slot_stored_at < search->slot_left_at;
}

/* Whether the collector has been at work without a break since it freed the value. */
static bool is_in_same_sweep(const struct search *search, const struct gct_heap_model *model)
{
    const struct gct_collector_state *collector = &model->collector;
    const struct gct_loss_history *history = search->history;
    /* Without steps, the program may run beside a lazy sweep and leave no sign of that. A cycle
     * collector frees its garbage at once. */
    bool is_at_work = collector->is_in_step || collector->world == GCT_WORLD_STOPPED ||
                      (collector->outer.is_open && model->guarantees->design.frees_without_tracing);
    return is_at_work && history->freed_at > history->program_ran_at &&
           history->freed_at > search->work_began_at;
}

static void end_search(struct search *search, struct gct_heap_model *model,
                       const struct gct_step *step, const struct gct_object *holder)
{
    uint64_t *slot_vacated_at = &search->history->slot_vacated_at;
    end_move(search, step->event->entry);
    search->is_done = true;
    search->history->is_in_same_sweep = is_in_same_sweep(search, model);
    if (step->event->kind != GCT_EV_scan_process_reference)
        return;
    if (holder && gct_is_dead(model, holder))
        *slot_vacated_at = gct_generation_state_of(model, holder)->decided_at;
    else if (search->slot_left_at != 0 && scans_stale_slot(search, model, step, holder))
        *slot_vacated_at = search->slot_left_at;
}

/* The search ends before the finding's own event, unless the value has yet to be freed. */
static bool has_ended(struct search *search, const struct gct_step *step)
{
    const struct gct_finding *finding = search->history->finding;
    search->has_passed_finding |=
        step->event->entry == finding->entry && step->role != GCT_EVENT_ROLE_END_OF_TRACING;
    if (finding->violation == GCT_REACHABLE_FREED)
        return search->has_passed_finding && search->history->loss != GCT_NOT_LOST;
    return search->has_passed_finding;
}

static void inspect(void *user_data, const struct gct_step *step)
{
    struct searches *searches = user_data;
    struct gct_heap_model *model = &searches->replay.model;
    uint64_t entry = step->event->entry;
    const struct gct_object *holder =
        step->role == GCT_EVENT_ROLE_USE ? gct_holder_of(model, step) : NULL;
    for (struct search *search = searches->all; search < searches->all + searches->count;
         search++) {
        if (search->is_done)
            continue;
        if (searches->has_just_traced)
            look_for_death(search, model);
        if (has_ended(search, step)) {
            end_search(search, model, step, holder);
            searches->done++;
        } else if (step->role == GCT_EVENT_ROLE_GAP || searches->replay.is_in_gap) {
            note_gap(search, entry);
        } else if (step->role == GCT_EVENT_ROLE_END_OF_TRACING) {
            end_tracing(search, model, entry);
        } else {
            note_event(search, model, step, holder);
        }
    }
    searches->has_just_traced = step->role == GCT_EVENT_ROLE_END_OF_TRACING;
    searches->replay.is_done |= searches->done == searches->count;
}

void gct_look_up_losses(const struct gct_context *context, const struct gct_guarantees *guarantees,
                        struct gct_loss_history *histories, size_t count)
{
    struct searches searches = {.all = g_new0(struct search, count), .count = count};
    for (size_t i = 0; i < count; i++) {
        searches.all[i].history = &histories[i];
        searches.all[i].signs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    /* The settings are those of the first replay, so that the objects get the same ids. */
    searches.replay = (struct gct_replay){
        .model = {guarantees, .discovers_values = true, .changed = note_change,
                  .user_data = &searches},
        .inspect = inspect,
        .resolves_uses = true,
        .drops_deferred_at_cut = true,
    };
    gct_replay_run(&searches.replay, context, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_unref(searches.all[i].signs);
    g_free(searches.all);
}
