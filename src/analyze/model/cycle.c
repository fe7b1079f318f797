#include "analyze/model/cycle.h"

#include <inttypes.h>

static void hold(struct gct_generation *generation, bool is_collected, uint64_t since)
{
    generation->is_collected = is_collected;
    generation->collected_since = since;
}

static void update_holds(struct gct_cycle *cycle)
{
    const struct gct_collection *outer = &cycle->outer;
    const struct gct_collection *nested = &cycle->nested;
    /* Where no pause is logged, the last one may begin at any moment. */
    bool may_be_paused =
        cycle->world == GCT_WORLD_STOPPED || (cycle->world == GCT_WORLD_UNKNOWN && outer->is_whole);
    for (uint8_t i = 0; i <= GCT_LAST_GENERATION; i++) {
        struct gct_generation *generation = &cycle->generations[i];
        if (nested->is_open && i <= nested->generation)
            hold(generation, true, nested->begin_entry);
        else if (outer->is_concurrent && i < outer->generation)
            hold(generation, may_be_paused, cycle->young_since);
        else
            hold(generation, outer->is_open && i <= outer->generation, outer->begin_entry);
    }
    hold(&cycle->generations[GCT_NO_GENERATION], cycle->generations[0].is_collected,
         cycle->generations[0].collected_since);
}

void gct_cycle_init(struct gct_cycle *cycle, const struct gct_terms *terms, bool from_start)
{
    *cycle = (struct gct_cycle){.terms = terms};
    if (!from_start)
        cycle->outer = (struct gct_collection){
            .is_open = true, .is_concurrent = true, .generation = terms->oldest_generation};
    for (size_t i = 0; i <= GCT_LAST_GENERATION; i++)
        cycle->generations[i].is_known = from_start && gct_terms_identify(terms);
    update_holds(cycle);
}

static uint8_t generation_collected(int64_t logged)
{
    return gct_generation_of(MAX(logged, 0));
}

static void begin_collection(struct gct_cycle *cycle, const struct gct_event *event)
{
    const struct gct_collection begun = {
        .is_open = true,
        .is_whole = true,
        .generation = generation_collected(event->as.collection_begin.generation),
        .index = event->as.collection_begin.index,
        .begin_entry = event->entry,
    };
    if (cycle->outer.is_open && begun.generation < cycle->outer.generation) {
        cycle->outer.is_concurrent = true;
        cycle->nested = begun;
    } else {
        cycle->outer = begun;
        cycle->nested.is_open = false;
    }
}

static void end_collection(struct gct_cycle *cycle, const struct gct_event *event)
{
    uint8_t generation = generation_collected(event->as.collection_end.generation);
    cycle->previous = (struct gct_collection){
        .is_whole = true, .generation = generation, .index = event->as.collection_end.index};
    cycle->nested.is_open = false;
    cycle->young_since = event->entry;
    if (generation >= cycle->outer.generation)
        cycle->outer = (struct gct_collection){0};
}

void gct_cycle_apply(struct gct_cycle *cycle, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_world_stopped:
        cycle->world = GCT_WORLD_STOPPED;
        cycle->world_entry = cycle->young_since = event->entry;
        cycle->stopped_ns = event->time_ns;
        cycle->stopped_by = event->thread;
        break;
    case GCT_EV_world_restarting:
    case GCT_EV_world_restarted:
        if (cycle->world != GCT_WORLD_RUNNING)
            cycle->world_entry = event->entry;
        cycle->world = GCT_WORLD_RUNNING;
        cycle->outer.is_concurrent = cycle->outer.is_open;
        cycle->outer.is_finishing = false;
        break;
    case GCT_EV_collection_begin:
        begin_collection(cycle, event);
        break;
    case GCT_EV_collection_end:
        end_collection(cycle, event);
        break;
    case GCT_EV_concurrent_finish:
        cycle->outer.is_finishing = true;
        break;
    case GCT_EV_domain_unload_begin:
    case GCT_EV_domain_unload_end:
        cycle->is_unloading = event->kind == GCT_EV_domain_unload_begin;
        break;
    default:
        break;
    }
    cycle->phase_entry = event->entry;
    update_holds(cycle);
}

bool gct_cycle_is_traced_by(const struct gct_cycle *cycle, const struct gct_event *event)
{
    int64_t generation = 0;
    if (event->kind == GCT_EV_finish_gray_stack_end)
        generation = event->as.finish_gray_stack_end.generation;
    else if (event->kind == GCT_EV_collection_end)
        generation = event->as.collection_end.generation;
    else
        return false;
    const struct gct_collection *current = gct_current_collection(cycle);
    return current->is_open && !current->is_traced &&
           generation_collected(generation) == current->generation;
}

bool gct_cycle_judges(const struct gct_cycle *cycle, uint8_t generation)
{
    const struct gct_collection *current = gct_current_collection(cycle);
    if (!current->is_open || generation > current->generation ||
        !cycle->generations[generation].is_collected)
        return false;
    /* A concurrent collection may trace a middle generation in its last pause, or before it. */
    return current->is_concurrent && generation < current->generation ? generation == 0
                                                                      : current->is_whole;
}

void gct_cycle_end_tracing(struct gct_cycle *cycle, uint64_t entry)
{
    struct gct_collection *current = cycle->nested.is_open ? &cycle->nested : &cycle->outer;
    for (uint8_t i = 0; gct_terms_judge(cycle->terms) && i <= current->generation; i++) {
        struct gct_generation *generation = &cycle->generations[i];
        generation->is_known = gct_cycle_judges(cycle, i);
        if (generation->is_known) {
            generation->judged_since = generation->collected_since;
            generation->judged_at = entry;
            generation->doomed_before =
                cycle->terms->marks_newcomers ? entry : generation->collected_since;
            generation->judge = *current;
        }
    }
    current->is_traced = true;
}

struct gct_words gct_name_collection(const struct gct_cycle *cycle,
                                     const struct gct_collection *collection)
{
    struct gct_words words;
    uint8_t oldest = cycle->terms->oldest_generation;
    if (!collection->is_whole)
        g_strlcpy(words.text, "the collection under way", sizeof words.text);
    else if (oldest > 1)
        g_snprintf(words.text, sizeof words.text, "collection %" PRId64 " of generation %u",
                   collection->index, collection->generation);
    else
        g_snprintf(words.text, sizeof words.text, "%s %" PRId64,
                   collection->generation > 0 ? "major"
                   : oldest > 0               ? "minor"
                                              : "collection",
                   collection->index);
    return words;
}

struct gct_words gct_name_moment(const struct gct_cycle *cycle, const struct gct_event *event)
{
    bool is_collectors = event->worker != 0 || event->kind == GCT_EV_mark;
    const struct gct_collection *current = gct_current_collection(cycle);
    if (gct_is_background(cycle, event) && (is_collectors || !cycle->nested.is_open))
        current = is_collectors ? &cycle->outer : NULL;
    if (current && current->is_whole && current->is_open)
        return gct_name_collection(cycle, current);
    struct gct_words words = {""};
    if (cycle->previous.is_whole)
        g_snprintf(words.text, sizeof words.text, "after %s",
                   gct_name_collection(cycle, &cycle->previous).text);
    return words;
}
