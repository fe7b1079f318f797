/* Watches a replay, and keeps a record for each object of the heap model; see from_objects.h. */
#include "analyze/survivors/from_objects.h"

#include "analyze/profile/allocations.h"
#include "analyze/survivors/review_by_moves.h"
#include "analyze/survivors/review_by_steps.h"

#include <gctrail/record.h>

/* An object's `alloc_sample` may come before or after its alloc event. */
struct thread {
    uint64_t address; /* of its last alloc event, unless that has had its sample */
    uint64_t id;
    struct gct_event sample; /* its last one, if that still awaits its alloc event */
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

/* Births. */

/* `event` is an alloc event or an `alloc_sample`. `object` is NULL if it cannot be followed. */
static void add_birth(struct gct_object_follower *follower, const struct gct_event *event,
                      const struct gct_object *object)
{
    gct_survivors *result = follower->result;
    const struct gct_alloc_sample_fields *fields = &event->as.alloc_sample;
    bool is_sample = event->kind == GCT_EV_alloc_sample;
    uint64_t size = is_sample ? fields->size : event->as.alloc.size;
    const char *site =
        result->sites_come_from_calls ? gct_open_calls_site(&follower->calls, event->thread) : NULL;
    struct gct_object_record added = {
        .birth = gct_tally_birth(result->tally, event,
                                 is_sample ? fields->vtable : event->as.alloc.vtable,
                                 is_sample ? fields->stack : 0, site),
        .size = size,
        .weight = is_sample ? fields->weight : size};
    added.birth.moment = follower->now;
    follower->now.clock += added.weight;
    if (!object || follower->is_over || follower->replay.is_in_gap ||
        gct_record_of(follower, object)) {
        gct_tally_undecided(result->tally, &added.birth, gct_amount_of(size, added.weight));
        return;
    }
    added.address = object->extent.start;
    added.is_born_old = result->has_only_moves ? size > result->context->traits.large_object_bytes
                                               : gct_is_old_object(object);
    struct gct_object_record *record = gct_id_table_add(&follower->records, object->id);
    added.link = record->link;
    *record = added;
    gct_record_enter_list(follower, record, record->is_born_old ? GCT_LIST_OLD : GCT_LIST_YOUNG);
}

static void end_wait_for_object(struct gct_object_follower *follower, struct thread *thread,
                                const struct gct_object *object)
{
    if (thread->sample.kind == GCT_EV_alloc_sample)
        add_birth(follower, &thread->sample, object);
    thread->sample.kind = GCT_EV_NONE;
}

static void take_allocation(struct gct_object_follower *follower, const struct gct_event *event,
                            const struct gct_object *object)
{
    gct_records_confirm_frees(follower);
    if (!follower->weighs_samples) {
        add_birth(follower, event, object);
        return;
    }
    struct thread *thread = gct_keyed_item(&follower->threads, event->thread);
    bool is_sampled = thread->sample.kind == GCT_EV_alloc_sample &&
                      thread->sample.as.alloc_sample.obj == event->as.alloc.obj;
    end_wait_for_object(follower, thread, is_sampled ? object : NULL);
    thread->address = is_sampled || !object ? 0 : object->extent.start;
    thread->id = object ? object->id : 0;
}

static void take_sample(struct gct_object_follower *follower, const struct gct_event *event)
{
    struct thread *thread = gct_keyed_item(&follower->threads, event->thread);
    end_wait_for_object(follower, thread, NULL);
    thread->sample = *event;
    if (thread->address == event->as.alloc_sample.obj)
        end_wait_for_object(
            follower, thread,
            gct_map_still_at(&follower->replay.model.objects, thread->address, thread->id));
    thread->address = 0;
}

/* The replay. */

static void take_removal(struct gct_object_follower *follower, struct gct_object_record *record,
                         const struct gct_object *object)
{
    if (!follower->result->has_only_moves && record->list == GCT_LIST_YOUNG &&
        gct_is_old_object(object))
        record->is_promoted = record->has_survived;
    if (follower->result->has_only_moves || gct_is_dead(&follower->replay.model, object))
        gct_record_end_life(follower, record, true);
    else
        gct_record_change_list(follower, record, GCT_LIST_JUST_FREED);
}

static void take_change(void *state, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    struct gct_object_follower *follower = state;
    if (change == GCT_ARRIVED && step->role == GCT_EVENT_ROLE_ALLOCATION) {
        if (gct_is_alloc_event(step->event))
            take_allocation(follower, step->event, object);
        return;
    }
    bool is_move = change == GCT_ARRIVED && step->role == GCT_EVENT_ROLE_MOVE;
    bool is_removal = change == GCT_REMOVED && !(object->flags & GCT_OBJECT_MOVED);
    struct gct_object_record *record =
        is_move || is_removal ? gct_record_of(follower, object) : NULL;
    if (!record)
        return;
    if (is_removal) {
        take_removal(follower, record, object);
        return;
    }
    record->address = object->extent.start;
    if (follower->result->has_only_moves)
        gct_record_note_move(follower, record, step);
    else if (!step->is_reallocation)
        record->kept_at = step->event->entry;
}

static void inspect(void *state, const struct gct_step *step)
{
    struct gct_object_follower *follower = state;
    const struct gct_event *event = step->event;
    if (step->role == GCT_EVENT_ROLE_END_OF_TRACING)
        return;
    if (step->role == GCT_EVENT_ROLE_GAP) {
        gct_records_forget_all(follower);
        follower->pause = NULL;
        return;
    }
    follower->now.time_ns = MAX(follower->now.time_ns, event->time_ns);
    bool begins_teardown = !follower->is_over && event->entry >= follower->evidence->teardown;
    if (begins_teardown || event->kind == GCT_EV_heap_destroy)
        gct_records_end_all(follower, false);
    follower->is_over |= begins_teardown;
    follower->result->misses_gc_level |=
        event->kind == GCT_EV_level_change && event->as.level_change.level == GCT_LEVEL_GC;

    if (gct_is_call_event(event)) {
        gct_call_tracker_take(&follower->calls, event, event + 1);
    } else if (event->kind == GCT_EV_thread_unregister) {
        gct_call_tracker_end_thread(&follower->calls, event->thread, event->time_ns);
    } else if (event->kind == GCT_EV_alloc_sample) {
        /* At a lower level, the samples are all that there is of the allocations. */
        if (step->role == GCT_EVENT_ROLE_ALLOCATION)
            add_birth(follower, event, NULL);
        else if (follower->weighs_samples)
            take_sample(follower, event);
    } else if (step->role == GCT_EVENT_ROLE_ALLOCATION) {
        /* The model leaves out an object whose memory has been reused before its event came. */
        if (step->is_late && step->overlaps && !step->is_repeat)
            take_allocation(follower, event, NULL);
    } else if (follower->is_over || follower->replay.is_in_gap) {
        return;
    } else if (event->kind == GCT_EV_mark || event->kind == GCT_EV_pin) {
        struct gct_object_record *record = gct_record_of(follower, step->object);
        if (record)
            gct_record_note_kept(follower, record, event->entry);
    } else if (follower->result->has_only_moves) {
        gct_follow_pause(follower, event);
    } else if (event->kind == GCT_EV_collection_end) {
        gct_review_collection(follower, event);
    }
}

static void take_calls(void *state, const struct gct_call_run *run)
{
    gct_call_tracker_take_run(&((struct gct_object_follower *)state)->calls, run);
}

static void finish(void *state)
{
    g_autofree struct gct_object_follower *follower = state;
    GArray *threads = follower->threads.items;
    for (guint i = 0; i < threads->len; i++)
        end_wait_for_object(follower, &g_array_index(threads, struct thread, i), NULL);
    gct_records_end_all(follower, follower->replay.totals.has_tiny_objects);
    follower->result->has_tiny_objects = follower->replay.totals.has_tiny_objects;
    follower->result->next_process_entry = follower->replay.totals.next_process_entry;
    gct_model_clear(&follower->replay.model);
    gct_call_tracker_clear(&follower->calls);
    gct_methods_free(follower->calls.methods);
    gct_id_table_clear(&follower->records);
    for (enum gct_record_list list = 0; list < GCT_RECORD_LISTS; list++)
        g_ptr_array_unref(follower->lists[list]);
    gct_keyed_array_clear(&follower->threads);
    g_array_unref(follower->listed);
}

static gct_filter *filter_for(const struct gct_object_follower *follower)
{
    const gct_survivors *result = follower->result;
    gct_filter *filter = gct_replay_filter(&follower->evidence->whole.scope);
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
    struct gct_object_follower *follower = g_new(struct gct_object_follower, 1);
    *follower = (struct gct_object_follower){
        .replay = {.model = {.guarantees = guarantees,
                             .changed = take_change,
                             .user_data = follower},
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
        .records = gct_id_table_new(sizeof(struct gct_object_record)),
        .lists = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()},
        .threads = gct_keyed_array_new(sizeof(struct thread)),
        .has_every_young = is_whole,
        .has_every_old = is_whole,
        .listed = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    result->has_only_moves = !gct_shows_ends_of_objects(evidence);
    result->has_generations = guarantees->has_generations;
    result->sites_come_from_calls = gct_is_by_code(result->by) && !follower->weighs_samples &&
                                    gct_trace_has(context, GCT_EV_method_enter);
    result->counts_every_allocation =
        !follower->weighs_samples || context->traits.samples_every_allocation;
    if (!result->counts_every_allocation)
        result->resolution = result->live_resolution = GCT_SAMPLE_BYTES;
    gct_call_tracker_init(&follower->calls);
    gct_model_init(&follower->replay.model);
    struct gct_consumer consumer =
        gct_replay_consumer(&follower->replay, context, filter_for(follower));
    consumer.reads_ahead = true;
    return consumer;
}
