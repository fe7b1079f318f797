/* Follows the targets of references through their moves and deaths, and examines each when the
 * collector has had its chance to update the references to it. */
#include "analyze/replay/check/references/stale_references.h"

#include "analyze/replay/check/references/reference_verdicts.h"

void gct_judge_init(struct gct_reference_judge *judge, struct gct_findings *findings,
                    struct gct_reference_policy policy)
{
    *judge = (struct gct_reference_judge){
        .findings = findings,
        .policy = policy,
        .batch = g_array_new(FALSE, FALSE, sizeof(struct gct_finding)),
    };
    gct_reference_table_init(&judge->table);
    gct_write_order_init(&judge->order);
}

void gct_judge_clear(struct gct_reference_judge *judge)
{
    gct_reference_table_clear(&judge->table);
    gct_write_order_clear(&judge->order);
    g_array_unref(judge->batch);
}

void gct_judge_forget(void *state)
{
    struct gct_reference_judge *judge = state;
    bool has_several_threads = judge->order.has_several_threads;
    gct_judge_clear(judge);
    gct_judge_init(judge, judge->findings, judge->policy);
    judge->order.has_several_threads = has_several_threads;
}

static const struct gct_heap_model *model_of(const struct gct_reference_judge *judge)
{
    return judge->findings->model;
}

static const struct gct_declared_design *design_of(const struct gct_reference_judge *judge)
{
    return &model_of(judge)->guarantees->design;
}

struct gct_tracked_object *gct_judge_track(struct gct_reference_judge *judge,
                                           const struct gct_object *object)
{
    struct gct_tracked_object *tracked = gct_track(&judge->table, object);
    if (!tracked->schedule.queue)
        gct_join_queue(&tracked->schedule, &judge->undecided[object->generation]);
    return tracked;
}

struct gct_place gct_judge_place(struct gct_reference_judge *judge, const struct gct_object *holder,
                                 uint64_t address)
{
    /* An object of unknown size has only its first byte in the model, so offsets mean nothing. */
    if (!holder || !gct_range_contains(holder->extent, address) ||
        holder->flags & GCT_OBJECT_UNSIZED)
        return (struct gct_place){NULL, address};
    return (struct gct_place){gct_judge_track(judge, holder), address - holder->extent.start};
}

/* A doubtful reference may be gone without an event, so only the latest ones are kept. */
static void queue_doubtful(struct gct_reference_judge *judge, struct gct_reference *reference)
{
    enum { REFERENCES_PER_OBJECT = 8, LEAST_REFERENCES = 65536 };
    gct_join_queue(&reference->wait, &judge->doubtful);
    if (judge->doubtful.length >
        REFERENCES_PER_OBJECT * model_of(judge)->objects.count + LEAST_REFERENCES)
        gct_remove_reference(&judge->table, g_queue_peek_head(&judge->doubtful));
}

void gct_judge_set(struct gct_reference_judge *judge, const struct gct_event *event,
                   struct gct_reference reference, const struct gct_object *target)
{
    const struct gct_guarantees *guarantees = model_of(judge)->guarantees;
    if (gct_is_doomed(model_of(judge), target))
        return;
    reference.target = gct_judge_track(judge, target);
    reference.value = target->extent.start;
    reference.set_at = reference.visited_at = event->entry;
    reference.thread = (uint32_t)event->thread;
    struct gct_reference *added = gct_add_reference(&judge->table, &reference);
    if (added->is_doubtful)
        queue_doubtful(judge, added);
    /* Where a free needs no decision of a collection, each reference is at risk from now on. */
    if ((guarantees->design.frees_without_tracing || !gct_can_decide_liveness(guarantees)) &&
        !reference.is_doubtful && gct_reference_is_certain(judge, &reference))
        judge->findings->judged[judge->policy.rule]++;
}

void gct_judge_note_link(struct gct_reference_judge *judge, struct gct_place place,
                         const struct gct_event *event)
{
    if (event->kind == GCT_EV_dislink_add)
        gct_add_reference(&judge->table,
                          &(struct gct_reference){place, place.container, .is_ignored = true});
    else
        gct_remove_reference(&judge->table, gct_find_reference(&judge->table, place));
}

void gct_judge_confirm(struct gct_reference_judge *judge, struct gct_reference *reference)
{
    gct_report_if_it_matters(judge, reference, reference->loss);
    gct_flush_batch(judge);
}

/* Whether a scan that did not say which slot it read may have been a scan of this one. */
static bool may_have_been_scanned(const struct gct_reference *reference, uint64_t since)
{
    const struct gct_tracked_object *target = reference->target;
    return target->found_without_holder_at > since ||
           (target->found_without_slot_at > since && reference->holder &&
            reference->holder->scanned_without_slot_at > since);
}

static void examine_move(struct gct_reference_judge *judge, struct gct_tracked_object *target)
{
    g_autofree struct gct_target_loss *loss = g_steal_pointer(&target->loss);
    for (GList *link = target->incoming.head, *next = NULL; link; link = next) {
        next = link->next;
        struct gct_reference *reference = link->data;
        bool must_be_set = judge->policy.duty == GCT_MUST_BE_SET;
        bool follows = must_be_set ? reference->value == target->address
                                   : reference->visited_at > loss->collection_began_at;
        if (must_be_set)
            loss->address = reference->value;
        /* A reference that has followed one move is dropped at the next, unless an event has
         * shown it in between. Otherwise each move would take time for all references. */
        if (follows && !reference->has_followed)
            reference->has_followed = true;
        else if (follows || may_have_been_scanned(reference, loss->collection_began_at))
            gct_remove_reference(&judge->table, reference);
        else
            gct_judge_stale(judge, reference, loss);
    }
}

static struct gct_target_loss death_of(const struct gct_heap_model *model,
                                       const struct gct_object *object)
{
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    return (struct gct_target_loss){.fate = GCT_TARGET_DEAD,
                                    .generation = object->generation,
                                    .entry = generation->decided_at,
                                    .collection_began_at = generation->decision_began_at,
                                    .collection = generation->decided_by,
                                    .target_id = object->id,
                                    .address = object->extent.start,
                                    .vtable = object->vtable};
}

/* A reference that cannot be reported yet keeps its target, which may still be resurrected. It is
 * judged again when the target is freed. */
static void examine_death(struct gct_reference_judge *judge, struct gct_tracked_object *target,
                          const struct gct_object *object)
{
    /* A collector may clear its weak links at any time before it frees their targets. */
    if (judge->policy.is_weak && design_of(judge)->is_declared)
        return;
    const struct gct_target_loss loss = death_of(model_of(judge), object);
    for (GList *link = target->incoming.head, *next = NULL; link; link = next) {
        next = link->next;
        struct gct_reference *reference = link->data;
        if (!reference->is_doubtful &&
            (!reference->holder || gct_has_live_holder(judge, reference)))
            gct_report_if_it_matters(judge, reference, &loss);
    }
}

static void count_if_judged(struct gct_reference_judge *judge, struct gct_tracked_object *target)
{
    for (struct gct_reference *reference = NULL;
         (reference = g_queue_peek_head(&target->incoming)) && !reference->is_doubtful;) {
        if (gct_reference_may_matter(judge, reference)) {
            judge->findings->judged[judge->policy.rule]++;
            return;
        }
        gct_remove_reference(&judge->table, reference);
    }
}

/* Reports the stale references of a holder that has survived a collection since they went stale. */
static void examine_holder(struct gct_reference_judge *judge, struct gct_tracked_object *holder,
                           const struct gct_object *object)
{
    for (struct gct_reference *reference = NULL;
         (reference = g_queue_peek_head(&holder->dangling)) &&
         reference->loss->entry < object->survived_at;)
        gct_report_if_it_matters(judge, reference, reference->loss);
}

/* Judges the references to and from an object, and schedules its next examination. */
static void examine(struct gct_reference_judge *judge, struct gct_tracked_object *tracked)
{
    if (tracked->loss && tracked->loss->fate != GCT_TARGET_MOVED) {
        while (!g_queue_is_empty(&tracked->incoming))
            gct_judge_stale(judge, g_queue_peek_head(&tracked->incoming), tracked->loss);
        gct_untrack(&judge->table, tracked);
        return;
    }
    count_if_judged(judge, tracked);
    if (tracked->loss)
        examine_move(judge, tracked);
    const struct gct_object *object = gct_object_of_tracked(judge, tracked);
    bool is_dead = object && gct_is_dead(model_of(judge), object);
    if (is_dead)
        examine_death(judge, tracked, object);
    else if (object)
        examine_holder(judge, tracked, object);
    bool is_needed = !g_queue_is_empty(&tracked->held) || !g_queue_is_empty(&tracked->incoming) ||
                     tracked->unknown_write_at == GCT_NO_ENTRY;
    if (!object || !is_needed) {
        gct_untrack(&judge->table, tracked);
        return;
    }
    bool only_awaits_free = is_dead || object->flags & (GCT_OBJECT_UNCERTAIN | GCT_OBJECT_UNTRACED);
    gct_join_queue(&tracked->schedule,
                   &judge->undecided[only_awaits_free ? GCT_NO_GENERATION : object->generation]);
}

/* Examines the objects that are in the queue now, but not those that join it meanwhile. */
static void examine_queue(struct gct_reference_judge *judge, GQueue *queue)
{
    for (guint left = queue->length; left > 0; left--)
        examine(judge, g_queue_peek_head(queue));
}

/* Judges all that a collection of this generation has done. */
static void examine_collection(struct gct_reference_judge *judge, uint8_t collected)
{
    const struct gct_generation_state *generations = model_of(judge)->collector.generations;
    /* The oldest queue is first, since an object may join an older one when it is examined. */
    for (size_t i = collected + 1U; i-- > 0;) {
        if (generations[i].decided_at > judge->examined_at[i])
            examine_queue(judge, &judge->undecided[i]);
        judge->examined_at[i] = generations[i].decided_at;
    }
    examine_queue(judge, &judge->lost);
    for (size_t i = 0; i <= collected; i++)
        examine_queue(judge, &judge->moved[i]);
    for (size_t i = 0; i <= collected; i++)
        gct_report_all_that_matter(judge, &judge->waiting[i]);
    gct_flush_batch(judge);
}

static void set_loss(struct gct_tracked_object *tracked, struct gct_target_loss loss)
{
    g_free(tracked->loss);
    tracked->loss = g_memdup2(&loss, sizeof loss);
}

static void note_move(struct gct_reference_judge *judge, struct gct_tracked_object *tracked,
                      const struct gct_step *step)
{
    const struct gct_collection_state *current =
        gct_current_collection(&model_of(judge)->collector);
    bool is_collecting = current->is_open && current->saw_begin;
    const struct gct_target_loss loss = {
        .fate = GCT_TARGET_MOVED,
        .entry = step->event->entry,
        .shown_at = step->event->entry,
        .shown_ns = step->event->time_ns,
        .collection_began_at = is_collecting ? current->begin_entry : GCT_NO_ENTRY,
        .collection = gct_identify_collection(current),
        .target_id = tracked->id,
        .address = step->extent.start,
        .vtable = step->object->vtable,
    };
    if (judge->policy.duty == GCT_MUST_NOT_MOVE) {
        while (!g_queue_is_empty(&tracked->incoming))
            gct_judge_stale(judge, g_queue_peek_head(&tracked->incoming), &loss);
        gct_flush_batch(judge);
    } else if (judge->policy.duty == GCT_MUST_BE_SET ||
               (judge->policy.duty == GCT_MUST_BE_VISITED && is_collecting)) {
        if (!tracked->loss)
            set_loss(tracked, loss);
        gct_join_queue(&tracked->schedule,
                       current->is_open ? &judge->moved[current->generation] : &judge->lost);
    }
}

static void note_arrival(struct gct_reference_judge *judge, const struct gct_step *step)
{
    struct gct_stale_address *stale = gct_find_stale(&judge->table, step->target.start);
    if (stale)
        stale->reused_at = step->event->entry;
}

void gct_judge_move(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    note_arrival(judge, step);
    struct gct_tracked_object *tracked = gct_find_tracked(&judge->table, step->object);
    if (!tracked || step->object->flags & GCT_OBJECT_MOVED)
        return;
    note_move(judge, tracked, step);
    tracked->address = step->target.start;
    tracked->moved_at = step->event->entry;
    /* An object that shrinks loses slots without a store. */
    if (step->target.size < step->object->extent.size)
        tracked->unknown_write_at = MAX(tracked->unknown_write_at, step->event->entry);
}

/* The model is in the middle of a change here, so this must not look up any holder. */
static void note_free(struct gct_reference_judge *judge, struct gct_tracked_object *tracked,
                      const struct gct_object *object, const struct gct_step *step)
{
    const struct gct_heap_model *model = model_of(judge);
    struct gct_target_loss loss = death_of(model, object);
    loss.shown_at = step->event->entry;
    loss.shown_ns = step->event->time_ns;
    if (!gct_is_dead(model, object))
        loss.collection_began_at = GCT_NO_ENTRY;
    /* A weak link may outlast the death of its target, so there the free is what counts. */
    if (!gct_is_lost_by_collection(&loss) || judge->policy.is_weak) {
        loss.fate = GCT_TARGET_FREED;
        loss.entry = loss.shown_at;
    }
    for (GList *link = tracked->incoming.head, *next = NULL; link; link = next) {
        next = link->next;
        struct gct_reference *reference = link->data;
        /* Such a reference may really be to the next object at this address. */
        if (gct_is_unordered(model, step->event, reference->set_at, reference->thread))
            gct_remove_reference(&judge->table, reference);
        else if (!reference->holder && !judge->policy.is_weak)
            gct_judge_stale(judge, reference, &loss);
    }
    gct_flush_batch(judge);
    set_loss(tracked, loss);
    gct_join_queue(&tracked->schedule, &judge->lost);
}

__attribute__((noinline)) static void note_removal(struct gct_reference_judge *judge,
                                                   const struct gct_object *object,
                                                   const struct gct_step *step)
{
    struct gct_tracked_object *tracked = gct_find_tracked(&judge->table, object);
    if (!tracked)
        return;
    gct_note_thread(&judge->order, step->event);
    gct_remove_references(&judge->table, &tracked->held);
    bool is_excused = object->flags & GCT_OBJECT_UNCERTAIN ||
                      gct_is_doomed(model_of(judge), object) ||
                      (step->target.size > 0 && gct_is_placeholder(model_of(judge), step, object));
    if (!is_excused && !g_queue_is_empty(&tracked->incoming))
        note_free(judge, tracked, object, step);
    if (is_excused || g_queue_is_empty(&tracked->incoming))
        gct_untrack(&judge->table, tracked);
}

/* Every object comes here and few are tracked, so the rest of the work is kept out of line. */
void gct_judge_removed(void *state, const struct gct_object *object, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    if (gct_may_be_tracked(&judge->table, object) && !(object->flags & GCT_OBJECT_MOVED))
        note_removal(judge, object, step);
}

void gct_judge_resume(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    gct_note_thread(&judge->order, step->event);
    /* Without a design, the links need to be right only when a collection ends. */
    if (judge->lost.length == 0 || (judge->policy.is_weak && !design_of(judge)->is_declared))
        return;
    examine_queue(judge, &judge->lost);
    gct_flush_batch(judge);
}

void gct_judge_allocate(void *state, const struct gct_step *step)
{
    gct_judge_resume(state, step);
    note_arrival(state, step);
}

void gct_judge_reach(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    gct_judge_resume(judge, step);
    struct gct_tracked_object *holder = gct_find_tracked(&judge->table, step->object);
    if (!holder || g_queue_is_empty(&holder->dangling) ||
        (gct_may_be_overtaken(judge) && step->event->kind != GCT_EV_walk_reference))
        return;
    gct_report_all_that_matter(judge, &holder->dangling);
    gct_flush_batch(judge);
}

/* Whether the step shows that the reference has not been written since it held `address`. */
static bool still_holds(const struct gct_reference_judge *judge,
                        const struct gct_reference *reference, uint64_t address,
                        const struct gct_step *step)
{
    if (step->extent.start != address ||
        (gct_may_be_overtaken(judge) && step->violation == GCT_ADDRESS_IS_VALID))
        return false;
    /* A newer object at that address may have been stored elsewhere in the holder's array, and have
     * come to this slot when the array was reallocated. */
    return !reference->is_doubtful || step->violation != GCT_ADDRESS_IS_VALID ||
           (step->object && reference->holder->outside_store_at < step->object->id &&
            gct_holder_of(model_of(judge), step) ==
                gct_object_of_tracked(judge, reference->holder));
}

void gct_judge_visit(struct gct_reference_judge *judge, struct gct_reference *reference,
                     const struct gct_step *step)
{
    if (!reference || reference->is_ignored)
        return;
    if (reference->loss && still_holds(judge, reference, reference->loss->address, step)) {
        gct_judge_confirm(judge, reference);
    } else if (reference->target && (step->is_mid_compaction ||
                                     (step->object && step->object->id == reference->target->id))) {
        gct_note_visit(reference, step->event->entry);
        reference->value = step->is_mid_compaction ? 0 : step->extent.start;
        /* The read also shows what the reference holds after an unknown write. */
        if (!gct_reference_is_certain(judge, reference) && !judge->order.has_several_threads &&
            reference->holder)
            reference->set_at = step->event->entry;
    } else if (reference->target && reference->target->moved_at > reference->set_at &&
               step->object && step->violation == GCT_ADDRESS_IS_VALID &&
               still_holds(judge, reference, reference->value, step)) {
        /* The reference was presumed updated, but it now leads to a newer object at the old
         * address. */
        const struct gct_target_loss loss = {.fate = GCT_TARGET_MOVED,
                                             .entry = reference->target->moved_at,
                                             .target_id = reference->target->id,
                                             .address = reference->value};
        gct_report_if_it_matters(judge, reference, &loss);
        gct_flush_batch(judge);
    } else {
        gct_remove_reference(&judge->table, reference);
    }
}

void gct_judge_confirm_lifetime(struct gct_reference_judge *judge, struct gct_reference *reference)
{
    const struct gct_heap_model *model = model_of(judge);
    const struct gct_object *target =
        reference->target ? gct_object_of_tracked(judge, reference->target) : NULL;
    /* A program may release a target just before it logs that it has dropped the reference. */
    bool may_be_released = design_of(judge)->frees_without_tracing || gct_may_be_overtaken(judge);
    uint64_t decided_at = target ? gct_generation_state_of(model, target)->decided_at : 0;
    judge->findings->judged[judge->policy.rule] +=
        reference->set_at < decided_at ||
        !(may_be_released || gct_can_decide_liveness(model->guarantees));
    if (reference->loss && (gct_is_lost_by_collection(reference->loss) || !may_be_released)) {
        gct_report_reference(judge, reference, reference->loss);
    } else if (target && gct_is_dead(model, target)) {
        const struct gct_target_loss loss = death_of(model, target);
        gct_report_reference(judge, reference, &loss);
    } else {
        gct_remove_reference(&judge->table, reference);
    }
    gct_flush_batch(judge);
}

void gct_judge_walk(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    const struct gct_collection_state *current =
        gct_current_collection(&model_of(judge)->collector);
    if (judge->policy.is_weak || (current->is_open && !current->has_finished_tracing))
        gct_judge_resume(judge, step);
    else
        examine_collection(judge, current->is_open ? current->generation : 0);
}

void gct_judge_end_collection(void *state, const struct gct_step *step)
{
    int64_t generation = step->event->as.collection_end.generation;
    examine_collection(state, gct_generation_collected(&model_of(state)->collector, generation));
}

void gct_judge_abort(void *state, const struct gct_step *step)
{
    (void)step;
    struct gct_reference_judge *judge = state;
    const struct gct_collection_state *current =
        gct_current_collection(&model_of(judge)->collector);
    GQueue *moved = &judge->moved[current->generation];
    while (!g_queue_is_empty(moved))
        gct_untrack(&judge->table, g_queue_peek_head(moved));
}

void gct_judge_explain(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    /* A scan or a walk says where it found the address, so its own finding explains itself. */
    if (!gct_is_by_program(step->event->kind) || !design_of(judge)->is_declared)
        return;
    examine_queue(judge, &judge->lost);
    struct gct_tracked_object *target = gct_find_tracked(&judge->table, step->object);
    if (target && step->violation == GCT_ADDRESS_IS_DEAD) {
        const struct gct_target_loss loss = death_of(model_of(judge), step->object);
        while (!g_queue_is_empty(&target->incoming))
            gct_report_if_it_matters(judge, g_queue_peek_head(&target->incoming), &loss);
    }
    for (struct gct_stale_address *stale = NULL;
         (stale = gct_find_stale(&judge->table, step->extent.start));) {
        struct gct_reference *reference = g_queue_peek_head(&stale->references);
        /* The program more likely means the newer object that it has had at this address. */
        if (reference->is_doubtful && stale->reused_at > reference->loss->entry)
            gct_remove_reference(&judge->table, reference);
        else
            gct_report_if_it_matters(judge, reference, reference->loss);
    }
    gct_flush_batch(judge);
}

struct garbage_search {
    const struct gct_heap_model *model;
    bool has_found;
};

static bool note_if_dead(void *user_data, struct gct_object *object)
{
    struct garbage_search *search = user_data;
    search->has_found |= gct_is_dead(search->model, object);
    return false;
}

static bool matters_at_exit(const struct gct_reference_judge *judge,
                            const struct gct_reference *reference, bool has_garbage)
{
    if (!reference->loss || reference->is_doubtful || judge->policy.may_dangle_at_exit)
        return false;
    if (reference->holder)
        return design_of(judge)->frees_without_tracing && reference->loss->fate == GCT_TARGET_FREED;
    return !judge->policy.is_weak || (design_of(judge)->is_declared && !has_garbage);
}

/* Reports the references that were waiting to be cleared, or for their holders to be freed. */
static void report_at_exit(struct gct_reference_judge *judge, bool may_search_heap)
{
    if (judge->table.stale_count == 0)
        return;
    struct garbage_search search = {model_of(judge), .has_found = !may_search_heap};
    if (may_search_heap && judge->policy.is_weak)
        gct_map_sweep(&judge->findings->model->objects, GCT_ALL_ADDRESSES, note_if_dead, &search);
    g_autoptr(GList) references = g_hash_table_get_keys(judge->table.references);
    for (const GList *link = references; link; link = link->next) {
        struct gct_reference *reference = link->data;
        if (matters_at_exit(judge, reference, search.has_found))
            gct_report_if_it_matters(judge, reference, reference->loss);
    }
}

void gct_judge_destroy_heap(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    gct_judge_resume(judge, step);
    report_at_exit(judge, false);
    gct_flush_batch(judge);
    gct_judge_forget(judge);
}

void gct_judge_finish(void *state, bool is_end_of_run)
{
    struct gct_reference_judge *judge = state;
    /* A weak link may be cleared by the very next event after its target is freed. */
    if (judge->policy.is_weak && !(is_end_of_run && design_of(judge)->is_declared))
        return;
    /* No event is left to report at, so each finding is made at the event that lost its target. */
    struct gct_event event = {.kind = GCT_EV_free};
    const struct gct_step step = {.event = &event};
    judge->findings->step = &step;
    examine_queue(judge, &judge->lost);
    if (is_end_of_run)
        report_at_exit(judge, true);
    gct_flush_batch_at(judge, &event);
    judge->findings->step = NULL;
}
