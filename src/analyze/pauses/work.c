/* Follows the collections of a trace from pause to pause. */
#include "analyze/pauses/work.h"

#include <gctrail/design.h>

struct gct_work_tracker gct_work_tracker_start(const struct gct_context *context,
                                               gct_filter *filter)
{
    static const enum gct_kind kinds[] = {GCT_EV_collection,
                                          GCT_EV_collection_begin,
                                          GCT_EV_collection_end,
                                          GCT_EV_collection_abort,
                                          GCT_EV_finish_gray_stack_end,
                                          GCT_EV_concurrent_start,
                                          GCT_EV_concurrent_update,
                                          GCT_EV_concurrent_finish,
                                          GCT_EV_concurrent_update_finish,
                                          GCT_EV_collector_design,
                                          GCT_EV_heap_space};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    return (struct gct_work_tracker){.context = context};
}

static unsigned whole_collection(int64_t generation)
{
    return generation > 0 ? GCT_WORK_MAJOR : GCT_WORK_MINOR;
}

void gct_work_begin_pause(struct gct_work_tracker *tracker, const struct gct_event *event)
{
    tracker->is_step = event->kind == GCT_EV_step_begin;
    tracker->work = tracker->outer_work = 0;
    tracker->advances_outer = tracker->outer.began_in_this_pause = false;
    tracker->generation = 0;
    if (tracker->outer.is_open)
        tracker->outer_work =
            tracker->outer.has_finished_tracing ? GCT_WORK_SWEEPING : GCT_WORK_MARKING;
}

static bool logs_end_of_tracing(const struct gct_work_tracker *tracker)
{
    return gct_trace_has(tracker->context, GCT_EV_finish_gray_stack_end);
}

/* Returns the work that the pause has done for the outer collection. */
static unsigned work_on_outer(const struct gct_work_tracker *tracker)
{
    if (tracker->outer.is_announced) /* its own events say what each pause does for the marking */
        return tracker->outer_work == GCT_WORK_SWEEPING && !tracker->work ? GCT_WORK_SWEEPING : 0;
    bool can_tell_parts = tracker->is_step || logs_end_of_tracing(tracker);
    if (tracker->outer.began_in_this_pause && (!tracker->outer.is_open || !can_tell_parts))
        return whole_collection(tracker->outer.generation);
    /* A pause that holds a younger collection need not have done anything for this one. */
    if (!can_tell_parts || !tracker->outer_work || (tracker->work && !tracker->advances_outer))
        return 0;
    return logs_end_of_tracing(tracker) ? tracker->outer_work : GCT_WORK_STEP;
}

static void begin_collection(struct gct_work_tracker *tracker, int64_t generation, bool has_end)
{
    bool is_announced = tracker->next_is_concurrent && generation > 0;
    tracker->next_is_concurrent &= !is_announced;
    tracker->shows_generations |= generation > 0;
    tracker->generation = MAX(tracker->generation, generation);
    if (!has_end || (tracker->outer.is_open && generation < tracker->outer.generation)) {
        tracker->work |= is_announced ? 0 : whole_collection(generation);
        return;
    }
    if (tracker->outer.began_in_this_pause || tracker->advances_outer) {
        tracker->outer.is_open = false;
        tracker->work |= work_on_outer(tracker);
    }
    tracker->outer.has_begun = tracker->outer.is_open = tracker->outer.began_in_this_pause = true;
    tracker->outer.is_announced = is_announced;
    tracker->outer.has_finished_tracing = false;
    tracker->outer.generation = generation;
    tracker->outer_work = GCT_WORK_MARKING;
    tracker->advances_outer = true;
}

static bool is_outer(const struct gct_work_tracker *tracker, int64_t generation)
{
    return tracker->outer.is_open && generation >= tracker->outer.generation;
}

static void end_outer(struct gct_work_tracker *tracker)
{
    if (tracker->outer.has_finished_tracing)
        tracker->outer_work |= GCT_WORK_SWEEPING;
    tracker->generation = MAX(tracker->generation, tracker->outer.generation);
    tracker->outer.is_open = false;
    tracker->advances_outer = true;
}

void gct_work_add(struct gct_work_tracker *tracker, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_collection:
        begin_collection(tracker, event->as.collection.generation, false);
        break;
    case GCT_EV_collection_begin:
        begin_collection(tracker, event->as.collection_begin.generation, true);
        break;
    case GCT_EV_finish_gray_stack_end:
        if (is_outer(tracker, event->as.finish_gray_stack_end.generation))
            tracker->outer.has_finished_tracing = tracker->advances_outer = true;
        break;
    case GCT_EV_collection_end:
        if (is_outer(tracker, event->as.collection_end.generation))
            end_outer(tracker);
        break;
    case GCT_EV_collection_abort:
        if (tracker->outer.is_open)
            end_outer(tracker);
        break;
    case GCT_EV_concurrent_start:
        tracker->next_is_concurrent = true;
        tracker->work |= GCT_WORK_CONCURRENT_START;
        break;
    case GCT_EV_concurrent_update:
        tracker->work |= GCT_WORK_CONCURRENT_UPDATE;
        break;
    case GCT_EV_concurrent_finish:
        tracker->work |= GCT_WORK_CONCURRENT_FINISH;
        break;
    case GCT_EV_concurrent_update_finish:
        tracker->work |= GCT_WORK_CONCURRENT_UPDATE_OR_FINISH;
        break;
    case GCT_EV_collector_design:
        tracker->declares_design = true;
        tracker->declares_generations |= event->as.collector_design.ageing != GCT_NO_GENERATIONS;
        break;
    case GCT_EV_heap_space:
        tracker->shows_generations |= event->as.heap_space.generation > 0;
        break;
    default:
        break;
    }
}

void gct_work_end_pause(const struct gct_work_tracker *tracker, const struct gct_event *last_event,
                        struct gct_pause *pause)
{
    unsigned outer_work = work_on_outer(tracker);
    /* A step between two collections is a lazy sweep, of the one that has ended. */
    if (tracker->is_step && !tracker->work && !outer_work)
        outer_work =
            tracker->outer.has_begun && !tracker->outer.is_open ? GCT_WORK_SWEEPING : GCT_WORK_STEP;
    /* A stop of the world says which generation it was for. */
    if (last_event->kind == GCT_EV_world_restarted && !tracker->advances_outer &&
        last_event->as.world_restarted.generation < tracker->outer.generation)
        outer_work = 0;
    pause->work = tracker->work | outer_work;
    /* A minor collection can turn into a major one, so the last event is believed if it says. */
    if (last_event->kind == GCT_EV_world_restarted)
        pause->generation = last_event->as.world_restarted.generation;
    else
        pause->generation = MAX(tracker->generation, outer_work ? tracker->outer.generation : 0);
}

void gct_work_finish(const struct gct_work_tracker *tracker, GArray *pauses)
{
    const unsigned by_generation = GCT_WORK_MINOR | GCT_WORK_MAJOR;
    if (tracker->declares_design
            ? tracker->declares_generations
            : tracker->shows_generations || tracker->context->traits.has_generations)
        return;
    for (guint i = 0; i < pauses->len; i++) {
        struct gct_pause *pause = &g_array_index(pauses, struct gct_pause, i);
        if (pause->work & by_generation)
            pause->work = (pause->work & ~by_generation) | GCT_WORK_COLLECTION;
    }
}
