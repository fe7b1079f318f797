/* Watches a replay, and keeps a record for each object of the heap model; see from_objects.h. */
#include "analyze/survivors/from_objects.h"

#include "analyze/profile/allocations.h"
#include "analyze/profile/call_tracker.h"
#include "analyze/replay/model/replay.h"
#include "analyze/survivors/id_table.h"
#include "base/numbering.h"

#include <gctrail/record.h>

enum list {
    YOUNG, /* a collection of the young objects can affect these */
    OLD,
    LEFT_BEHIND, /* young objects that a collection did not move; see from_objects.h */
    /* These were freed although no collection had found them dead. Unless the program goes on to
     * allocate or collect, that was its teardown. */
    JUST_FREED,
    LISTS
};

struct record {
    struct gct_id_link link;
    struct gct_object_birth birth;
    uint64_t address;
    uint64_t size;
    uint64_t weight;
    uint64_t kept_at;        /* the last entry that pinned, marked, moved or listed the object */
    struct gct_moment death; /* of one that was left behind */
    guint index;             /* in its list */
    uint8_t list;
    bool is_born_old : 1;
    bool has_moved : 1;
    bool has_survived : 1;
    bool is_promoted : 1;
    bool is_kept_at_end : 1; /* by one of the recorder's last collections, before any other */
    bool has_outlasted : 1;  /* a collection has ended, whether or not it examined the object */
    bool is_proven : 1;      /* by the latest full collection */
    bool was_unexamined : 1; /* a full collection may have kept it without saying so */
};

/* An object's `alloc_sample` may come before or after its alloc event. */
struct thread {
    uint64_t address; /* of its last alloc event, unless that has had its sample */
    uint64_t id;
    struct gct_event sample; /* its last one, if that still awaits its alloc event */
};

struct observer {
    struct gct_replay replay;
    gct_survivors *result;
    const struct gct_survival_evidence *evidence;
    bool leaves_ends;
    bool weighs_samples; /* only the objects that have an `alloc_sample` get a record */
    struct gct_call_tracker calls;

    struct gct_id_table records;
    GPtrArray *lists[LISTS];
    gct_keyed_array threads;
    struct gct_moment now;
    bool is_over; /* the teardown has begun */
    bool has_every_young;
    bool has_every_old;

    /* These serve a trace that has only moves, and all but the first describe the current pause. */
    struct gct_address_range nursery; /* encloses all that a minor pause has moved away from */
    const struct gct_pause *pause;
    bool has_collected;
    bool has_snapshot;
    GArray *listed; /* the addresses in that snapshot */
};

bool gct_shows_lives_of_objects(const struct gct_survival_evidence *evidence)
{
    const struct gct_context *context = &evidence->whole;
    return evidence->has_guarantees &&
           (gct_can_decide_liveness(&evidence->guarantees) ||
            (context->traits.large_object_bytes > 0 && gct_trace_has(context, GCT_EV_copy) &&
             gct_trace_has(context, GCT_EV_collection_end)));
}

bool gct_shows_ends_of_objects(const struct gct_survival_evidence *evidence)
{
    return gct_can_decide_liveness(&evidence->guarantees);
}

static bool is_old(const struct gct_object *object)
{
    return object->generation > 0 && object->generation != GCT_NO_GENERATION &&
           !(object->flags & GCT_OBJECT_AGE_UNKNOWN);
}

/* Records. */

static struct record *record_of(const struct observer *observer, const struct gct_object *object)
{
    return object ? gct_id_table_find(&observer->records, object->id) : NULL;
}

static void enter_list(struct observer *observer, struct record *record, enum list list)
{
    record->list = (uint8_t)list;
    record->index = observer->lists[list]->len;
    g_ptr_array_add(observer->lists[list], record);
}

static void leave_list(struct observer *observer, const struct record *record)
{
    GPtrArray *list = observer->lists[record->list];
    ((struct record *)list->pdata[list->len - 1])->index = record->index;
    g_ptr_array_remove_index_fast(list, record->index);
}

static void change_list(struct observer *observer, struct record *record, enum list list)
{
    leave_list(observer, record);
    enter_list(observer, record, list);
}

static void end_life(struct observer *observer, struct record *record, bool has_died)
{
    const struct gct_amount amount = gct_amount_of(record->size, record->weight);
    struct gct_fates fates = {.allocated = amount};
    bool is_left_behind = record->list == LEFT_BEHIND;
    has_died |= is_left_behind;
    if (record->has_survived) {
        fates.survived = amount;
    } else if (record->was_unexamined) {
        fates.unseen = amount;
        if (!observer->result->estimates_unseen)
            fates.undecided = amount;
    } else if (!has_died || record->is_kept_at_end) {
        fates.undecided = amount;
    }
    if (record->is_promoted)
        fates.promoted = amount;
    if (!has_died && record->has_outlasted && !observer->leaves_ends)
        *(record->is_proven ? &fates.live : &fates.unproven) = amount;
    gct_tally_life(observer->result->tally, &record->birth, &fates);
    if (!observer->leaves_ends && (has_died || record->has_outlasted))
        gct_tally_age(&record->birth, is_left_behind ? record->death : observer->now, amount.bytes,
                      !has_died);
    leave_list(observer, record);
    gct_id_table_remove(&observer->records, &record->link);
}

static void end_all(struct observer *observer, bool is_lost)
{
    for (enum list list = 0; list < LISTS; list++) {
        for (guint i = observer->lists[list]->len; i-- > 0;) {
            struct record *record = observer->lists[list]->pdata[i];
            record->is_proven &= !is_lost;
            record->has_outlasted |= is_lost;
            end_life(observer, record, false);
        }
    }
}

static void forget_all(struct observer *observer)
{
    end_all(observer, true);
    observer->has_every_young = observer->has_every_old = false;
}

static void limit_reviews(struct observer *observer, uint64_t entry, bool includes_old)
{
    size_t count = observer->lists[YOUNG]->len + (includes_old ? observer->lists[OLD]->len : 0);
    if (!gct_tally_may_review(observer->result->tally, entry, count))
        forget_all(observer);
}

static void confirm_frees(struct observer *observer)
{
    for (guint i = observer->lists[JUST_FREED]->len; i-- > 0;)
        end_life(observer, observer->lists[JUST_FREED]->pdata[i], true);
}

/* Births. */

/* `event` is an alloc event or an `alloc_sample`. `object` is NULL if it cannot be followed. */
static void add_birth(struct observer *observer, const struct gct_event *event,
                      const struct gct_object *object)
{
    gct_survivors *result = observer->result;
    const struct gct_alloc_sample_fields *fields = &event->as.alloc_sample;
    bool is_sample = event->kind == GCT_EV_alloc_sample;
    uint64_t size = is_sample ? fields->size : event->as.alloc.size;
    const char *site =
        result->sites_come_from_calls ? gct_open_calls_site(&observer->calls, event->thread) : NULL;
    struct record added = {.birth =
                               gct_tally_birth(result->tally, event,
                                               is_sample ? fields->vtable : event->as.alloc.vtable,
                                               is_sample ? fields->stack : 0, site),
                           .size = size,
                           .weight = is_sample ? fields->weight : size};
    added.birth.moment = observer->now;
    observer->now.clock += added.weight;
    if (!object || observer->is_over || observer->replay.is_in_gap || record_of(observer, object)) {
        gct_tally_undecided(result->tally, &added.birth, gct_amount_of(size, added.weight));
        return;
    }
    added.address = object->extent.start;
    added.is_born_old =
        result->has_only_moves ? size > result->context->traits.large_object_bytes : is_old(object);
    struct record *record = gct_id_table_add(&observer->records, object->id);
    added.link = record->link;
    *record = added;
    enter_list(observer, record, record->is_born_old ? OLD : YOUNG);
}

static void end_wait_for_object(struct observer *observer, struct thread *thread,
                                const struct gct_object *object)
{
    if (thread->sample.kind == GCT_EV_alloc_sample)
        add_birth(observer, &thread->sample, object);
    thread->sample.kind = GCT_EV_NONE;
}

static void take_allocation(struct observer *observer, const struct gct_event *event,
                            const struct gct_object *object)
{
    confirm_frees(observer);
    if (!observer->weighs_samples) {
        add_birth(observer, event, object);
        return;
    }
    struct thread *thread = gct_keyed_item(&observer->threads, event->thread);
    bool is_sampled = thread->sample.kind == GCT_EV_alloc_sample &&
                      thread->sample.as.alloc_sample.obj == event->as.alloc.obj;
    end_wait_for_object(observer, thread, is_sampled ? object : NULL);
    thread->address = is_sampled || !object ? 0 : object->extent.start;
    thread->id = object ? object->id : 0;
}

static void take_sample(struct observer *observer, const struct gct_event *event)
{
    struct thread *thread = gct_keyed_item(&observer->threads, event->thread);
    end_wait_for_object(observer, thread, NULL);
    thread->sample = *event;
    if (thread->address == event->as.alloc_sample.obj)
        end_wait_for_object(
            observer, thread,
            gct_map_still_at(&observer->replay.model.objects, thread->address, thread->id));
    thread->address = 0;
}

/* Collections. */

static void note_survival(const struct observer *observer, struct record *record, uint64_t entry,
                          bool is_promoted)
{
    bool counts = entry < observer->evidence->survival_end;
    record->has_survived |= counts;
    record->is_promoted |= counts && is_promoted;
    record->is_kept_at_end |= !counts;
}

static void keep(struct observer *observer, struct record *record, uint64_t entry, bool is_now_old)
{
    bool is_promoted = is_now_old && record->list != OLD;
    gct_tally_kept(observer->result->tally, &record->birth, record->size, record->weight,
                   is_promoted, false);
    note_survival(observer, record, entry, is_promoted);
    if (is_promoted)
        change_list(observer, record, OLD);
}

/* `shows_old` says whether the trace has shown the collection's old survivors. */
static void end_collection(struct observer *observer, const struct gct_event *event, bool is_full,
                           bool shows_old)
{
    gct_survivors *result = observer->result;
    bool is_complete = is_full ? shows_old && observer->has_every_old && !observer->leaves_ends
                               : observer->has_every_young;
    gct_tally_collection(result->tally, event->entry, is_full, is_complete);
    observer->has_every_young = true;
    observer->now.collections++;
    result->collections += event->entry < observer->evidence->survival_end;
    if (is_full && shows_old && !observer->leaves_ends) {
        result->knows_live = true;
        result->live_at_ns = event->time_ns;
    }
}

/* With all of the collector's steps. */

static void judge(struct observer *observer, struct record *record,
                  const struct gct_collection_state *collection, uint64_t entry, bool is_full)
{
    const struct gct_heap_model *model = &observer->replay.model;
    const struct gct_object *object =
        gct_map_still_at(&model->objects, record->address, record->link.id);
    if (!object || gct_is_dead(model, object)) {
        end_life(observer, record, object != NULL);
        return;
    }
    /* Some objects are kept without an event, such as those that were marked early. */
    bool has_generation = object->generation != GCT_NO_GENERATION;
    bool is_immortal = object->flags & GCT_OBJECT_IMMORTAL;
    bool is_examined = is_full ? has_generation || is_immortal : object->generation == 0;
    bool is_kept = record->kept_at > collection->begin_entry ||
                   (is_examined && record->link.id < collection->begin_entry &&
                    !(object->flags & GCT_OBJECT_UNTRACED) && gct_is_alive(model, object));
    record->has_outlasted = true;
    /* The collector traces this object but does not give its age, so promotions are unknown. */
    if (is_kept && !has_generation && !is_immortal)
        observer->result->has_generations = false;
    if (is_full)
        record->is_proven = is_kept;
    if (is_kept && is_immortal) {
        keep(observer, record, entry, false);
        change_list(observer, record, OLD);
    } else if (is_kept) {
        keep(observer, record, entry, is_old(object));
    } else if (record->list == YOUNG && is_old(object)) {
        /* It was promoted after the end of the collection that kept it. */
        record->is_promoted = record->has_survived;
        change_list(observer, record, OLD);
    }
}

static void review_collection(struct observer *observer, const struct gct_event *end)
{
    const struct gct_collector_state *collector = &observer->replay.model.collector;
    const struct gct_collection_state *collection = gct_current_collection(collector);
    uint8_t generation = gct_generation_collected(collector, end->as.collection_end.generation);
    if (!collection->is_open || !collection->saw_begin || generation != collection->generation)
        return;
    confirm_frees(observer);
    bool is_full = !observer->evidence->guarantees.has_generations ||
                   generation >= observer->evidence->guarantees.oldest_generation;
    bool includes_old = is_full || generation > 0;
    limit_reviews(observer, end->entry, includes_old);
    for (guint i = includes_old ? observer->lists[OLD]->len : 0; i-- > 0;)
        judge(observer, observer->lists[OLD]->pdata[i], collection, end->entry, is_full);
    for (guint i = observer->lists[YOUNG]->len; i-- > 0;)
        judge(observer, observer->lists[YOUNG]->pdata[i], collection, end->entry, is_full);
    end_collection(observer, end, is_full, true);
}

/* With moves alone. */

static void widen_nursery(struct observer *observer, uint64_t address)
{
    struct gct_address_range *nursery = &observer->nursery;
    uint64_t start = nursery->size > 0 ? MIN(nursery->start, address) : address;
    uint64_t last = nursery->size > 0 ? MAX(gct_range_end(*nursery) - 1, address) : address;
    *nursery = gct_range_of(start, last - start + 1);
}

static void note_kept(struct observer *observer, struct record *record, uint64_t entry)
{
    record->kept_at = entry;
    if (record->list != LEFT_BEHIND)
        return;
    /* So it was pinned by the collection that left it behind. */
    record->has_survived |= record->death.collections < observer->result->collections;
    change_list(observer, record, YOUNG);
}

static void note_move(struct observer *observer, struct record *record, const struct gct_step *step)
{
    /* An object that a minor collection moves was young, even if it seemed to be promoted. */
    if (observer->pause && gct_is_minor_pause(observer->pause) && record->list == OLD &&
        !record->is_born_old) {
        record->is_promoted = false;
        change_list(observer, record, YOUNG);
    }
    record->has_moved = true;
    note_kept(observer, record, step->event->entry);
}

static void review_old_after_moves(struct observer *observer, struct record *record, uint64_t entry)
{
    bool is_kept = record->kept_at > observer->pause->entry;
    record->has_outlasted = true;
    record->is_proven = observer->has_snapshot ? is_kept : record->is_proven;
    if (is_kept)
        keep(observer, record, entry, true);
    else if (observer->has_snapshot)
        end_life(observer, record, true);
    else if (entry < observer->evidence->survival_end)
        record->was_unexamined = true;
    else
        record->is_kept_at_end = true;
}

static void review_young_after_moves(struct observer *observer, struct record *record,
                                     uint64_t entry)
{
    if (record->kept_at > observer->pause->entry) {
        record->has_outlasted = true;
        record->is_proven = observer->has_snapshot;
        keep(observer, record, entry,
             record->has_moved && !gct_range_contains(observer->nursery, record->address));
    } else if (record->link.id < observer->pause->entry) {
        record->death = observer->now;
        change_list(observer, record, LEFT_BEHIND);
    }
}

/* The last moves may follow the end of the collection and the snapshot, so this waits for the end
 * of the pause. */
static void review_pause(struct observer *observer, const struct gct_event *end)
{
    const struct gct_object_map *objects = &observer->replay.model.objects;
    bool is_full = !gct_is_minor_pause(observer->pause);
    observer->has_snapshot &= is_full;
    limit_reviews(observer, end->entry, is_full);
    for (guint i = 0; observer->has_snapshot && i < observer->listed->len; i++) {
        const struct gct_object *object =
            gct_map_at(objects, g_array_index(observer->listed, uint64_t, i));
        struct record *record = record_of(observer, object);
        if (record && record->address == object->extent.start)
            note_kept(observer, record, end->entry);
    }
    for (guint i = is_full ? observer->lists[OLD]->len : 0; i-- > 0;)
        review_old_after_moves(observer, observer->lists[OLD]->pdata[i], end->entry);
    for (guint i = observer->lists[YOUNG]->len; i-- > 0;)
        review_young_after_moves(observer, observer->lists[YOUNG]->pdata[i], end->entry);
    end_collection(observer, end, is_full, observer->has_snapshot);
}

static void follow_pause(struct observer *observer, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_world_stopping:
        observer->pause = gct_pause_before(observer->evidence, event->entry + 1);
        if (observer->pause && observer->pause->entry != event->entry)
            observer->pause = NULL;
        observer->has_collected = observer->has_snapshot = false;
        g_array_set_size(observer->listed, 0);
        break;
    case GCT_EV_copy:
        if (observer->pause && gct_is_minor_pause(observer->pause))
            widen_nursery(observer, event->as.copy.from);
        break;
    case GCT_EV_collection_end:
        observer->has_collected = true;
        break;
    case GCT_EV_snapshot_object:
        g_array_append_val(observer->listed, event->as.snapshot_object.obj);
        break;
    case GCT_EV_snapshot_end:
        observer->has_snapshot = observer->listed->len > 0;
        break;
    case GCT_EV_world_restarted:
        if (observer->pause && observer->has_collected)
            review_pause(observer, event);
        observer->pause = NULL;
        break;
    default:
        break;
    }
}

/* The replay. */

static void take_removal(struct observer *observer, struct record *record,
                         const struct gct_object *object)
{
    if (!observer->result->has_only_moves && record->list == YOUNG && is_old(object))
        record->is_promoted = record->has_survived;
    if (observer->result->has_only_moves || gct_is_dead(&observer->replay.model, object))
        end_life(observer, record, true);
    else
        change_list(observer, record, JUST_FREED);
}

static void take_change(void *state, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct observer *observer = state;
    if (change == GCT_ARRIVED && step->role == GCT_EVENT_ROLE_ALLOCATION) {
        if (gct_is_alloc_event(step->event))
            take_allocation(observer, step->event, object);
        return;
    }
    bool is_move = change == GCT_ARRIVED && step->role == GCT_EVENT_ROLE_MOVE;
    bool is_removal = change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED);
    struct record *record = is_move || is_removal ? record_of(observer, object) : NULL;
    if (!record)
        return;
    if (is_removal) {
        take_removal(observer, record, object);
        return;
    }
    record->address = object->extent.start;
    if (observer->result->has_only_moves)
        note_move(observer, record, step);
    else if (!step->is_reallocation)
        record->kept_at = step->event->entry;
}

static void inspect(void *state, const struct gct_step *step)
{
    struct observer *observer = state;
    const struct gct_event *event = step->event;
    if (step->role == GCT_EVENT_ROLE_END_OF_TRACING)
        return;
    if (step->role == GCT_EVENT_ROLE_GAP) {
        forget_all(observer);
        observer->pause = NULL;
        return;
    }
    observer->now.time_ns = MAX(observer->now.time_ns, event->time_ns);
    bool begins_teardown = !observer->is_over && event->entry >= observer->evidence->teardown;
    if (begins_teardown || event->kind == GCT_EV_heap_destroy)
        end_all(observer, false);
    observer->is_over |= begins_teardown;
    observer->result->misses_gc_level |=
        event->kind == GCT_EV_level_change && event->as.level_change.level == GCT_LEVEL_GC;

    if (gct_is_call_event(event)) {
        gct_call_tracker_take(&observer->calls, event, event + 1);
    } else if (event->kind == GCT_EV_thread_unregister) {
        gct_call_tracker_end_thread(&observer->calls, event->thread, event->time_ns);
    } else if (event->kind == GCT_EV_alloc_sample) {
        /* At a lower level, the samples are all that there is of the allocations. */
        if (step->role == GCT_EVENT_ROLE_ALLOCATION)
            add_birth(observer, event, NULL);
        else if (observer->weighs_samples)
            take_sample(observer, event);
    } else if (step->role == GCT_EVENT_ROLE_ALLOCATION) {
        /* The model leaves out an object whose memory has been reused before its event came. */
        if (step->is_late && step->overlaps && !step->is_repeat)
            take_allocation(observer, event, NULL);
    } else if (observer->is_over || observer->replay.is_in_gap) {
        return;
    } else if (event->kind == GCT_EV_mark || event->kind == GCT_EV_pin) {
        struct record *record = record_of(observer, step->object);
        if (record)
            note_kept(observer, record, event->entry);
    } else if (observer->result->has_only_moves) {
        follow_pause(observer, event);
    } else if (event->kind == GCT_EV_collection_end) {
        review_collection(observer, event);
    }
}

static void take_calls(void *state, const struct gct_call_run *run)
{
    gct_call_tracker_take_run(&((struct observer *)state)->calls, run);
}

static void finish(void *state)
{
    g_autofree struct observer *observer = state;
    GArray *threads = observer->threads.items;
    for (guint i = 0; i < threads->len; i++)
        end_wait_for_object(observer, &g_array_index(threads, struct thread, i), NULL);
    end_all(observer, observer->replay.totals.has_tiny_objects);
    observer->result->has_tiny_objects = observer->replay.totals.has_tiny_objects;
    observer->result->next_process_entry = observer->replay.totals.next_process_entry;
    gct_model_clear(&observer->replay.model);
    gct_call_tracker_clear(&observer->calls);
    gct_methods_free(observer->calls.methods);
    gct_id_table_clear(&observer->records);
    for (enum list list = 0; list < LISTS; list++)
        g_ptr_array_unref(observer->lists[list]);
    gct_keyed_array_clear(&observer->threads);
    g_array_unref(observer->listed);
}

static gct_filter *filter_for(const struct observer *observer)
{
    const gct_survivors *result = observer->result;
    gct_filter *filter = gct_replay_filter(&observer->evidence->whole.scope);
    gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    gct_filter_add_kind(filter, GCT_EV_teardown);
    if (result->sites_come_from_calls) {
        gct_filter_add_families(filter, GCT_FAMILY_BIT(CALL));
        gct_filter_add_kind(filter, GCT_EV_thread_unregister);
    }
    if (result->has_only_moves &&
        !(result->completeness.lost_families & GCT_FAMILY_BIT(SNAPSHOT))) {
        gct_filter_add_kind(filter, GCT_EV_snapshot_object);
        gct_filter_add_kind(filter, GCT_EV_snapshot_end);
    }
    return filter;
}

struct gct_consumer gct_object_lives_consumer(gct_survivors *result,
                                              const struct gct_survival_evidence *evidence,
                                              bool leaves_ends)
{
    const struct gct_context *context = &evidence->whole;
    const struct gct_guarantees *guarantees = &evidence->guarantees;
    bool is_whole = gct_reader_info(context->reader)->first_entry == 0 &&
                    !context->traits.begins_after_fork && !context->traits.lacks_first_pieces;
    struct observer *observer = g_new(struct observer, 1);
    *observer = (struct observer){
        .replay = {.model = {.guarantees = guarantees,
                             .changed = take_change,
                             .user_data = observer},
                   .inspect = inspect,
                   .take_calls = take_calls,
                   .finish = finish},
        .result = result,
        .evidence = evidence,
        .leaves_ends = leaves_ends,
        .weighs_samples = gct_needs_stacks(context->names, result->by) &&
                          gct_trace_has(context, GCT_EV_stack_frame) &&
                          gct_trace_has(context, GCT_EV_alloc_sample),
        .calls.methods = gct_methods_new(context->names, false),
        .records = gct_id_table_new(sizeof(struct record)),
        .lists = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()},
        .threads = gct_keyed_array_new(sizeof(struct thread)),
        .has_every_young = is_whole,
        .has_every_old = is_whole,
        .listed = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    result->has_only_moves = !gct_shows_ends_of_objects(evidence);
    result->has_generations = guarantees->has_generations;
    result->sites_come_from_calls = gct_is_by_code(result->by) && !observer->weighs_samples &&
                                    gct_trace_has(context, GCT_EV_method_enter);
    result->counts_every_allocation =
        !observer->weighs_samples || context->traits.samples_every_allocation;
    if (!result->counts_every_allocation)
        result->resolution = result->live_resolution = GCT_SAMPLE_BYTES;
    gct_call_tracker_init(&observer->calls);
    gct_model_init(&observer->replay.model);
    struct gct_consumer consumer =
        gct_replay_consumer(&observer->replay, context, filter_for(observer));
    consumer.reads_ahead = true;
    return consumer;
}
