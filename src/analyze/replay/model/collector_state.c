/* Follows the phase events, to know which generations are condemned and who decides their
 * liveness. */
#include "analyze/replay/model/collector_state.h"

static void set_condemned(struct gct_generation_state *generation, bool is_condemned,
                          uint64_t entry)
{
    generation->is_condemned = is_condemned;
    generation->condemned_at = entry;
}

static void update_condemned(struct gct_collector_state *collector)
{
    const struct gct_collection_state *outer = &collector->outer;
    const struct gct_collection_state *nested = &collector->nested;
    /* If the trace logs no pauses, the collection's last pause may begin at any moment. */
    bool may_be_paused = collector->world == GCT_WORLD_STOPPED ||
                         (collector->world == GCT_WORLD_UNKNOWN && outer->saw_begin);
    for (uint8_t i = 0; i <= GCT_LAST_GENERATION; i++) {
        struct gct_generation_state *generation = &collector->generations[i];
        if (nested->is_open && i <= nested->generation)
            set_condemned(generation, true, nested->begin_entry);
        else if (outer->is_concurrent && i < outer->generation)
            set_condemned(generation, may_be_paused, collector->young_condemned_at);
        else
            set_condemned(generation, outer->is_open && i <= outer->generation, outer->begin_entry);
    }
    set_condemned(&collector->generations[GCT_NO_GENERATION],
                  collector->generations[0].is_condemned, collector->generations[0].condemned_at);
}

void gct_collector_init(struct gct_collector_state *collector,
                        const struct gct_guarantees *guarantees, bool from_start)
{
    *collector = (struct gct_collector_state){.guarantees = guarantees};
    if (!from_start)
        collector->outer = (struct gct_collection_state){
            .is_open = true, .is_concurrent = true, .generation = guarantees->oldest_generation};
    for (size_t i = 0; i <= GCT_LAST_GENERATION; i++)
        collector->generations[i].is_known = from_start && gct_can_identify_objects(guarantees);
    update_condemned(collector);
}

static uint8_t generation_collected(int64_t logged)
{
    return gct_generation_of(MAX(logged, 0));
}

static void begin_collection(struct gct_collector_state *collector, const struct gct_event *event)
{
    const struct gct_collection_state begun = {
        .is_open = true,
        .saw_begin = true,
        .generation = generation_collected(event->as.collection_begin.generation),
        .index = event->as.collection_begin.index,
        .begin_entry = event->entry,
    };
    if (collector->outer.is_open && begun.generation < collector->outer.generation) {
        collector->outer.is_concurrent = true;
        collector->nested = begun;
    } else {
        collector->outer = begun;
        collector->nested.is_open = false;
    }
}

static void end_collection(struct gct_collector_state *collector, const struct gct_event *event)
{
    uint8_t generation = generation_collected(event->as.collection_end.generation);
    collector->previous =
        (struct gct_collection_id){true, generation, event->as.collection_end.index};
    collector->nested.is_open = false;
    collector->young_condemned_at = event->entry;
    if (generation >= collector->outer.generation)
        collector->outer = (struct gct_collection_state){0};
}

void gct_collector_apply(struct gct_collector_state *collector, const struct gct_event *event)
{
    switch (event->kind) {
    case GCT_EV_world_stopped:
        collector->world = GCT_WORLD_STOPPED;
        collector->world_entry = collector->young_condemned_at = event->entry;
        collector->stopped_ns = event->time_ns;
        collector->stopped_by = event->thread;
        break;
    case GCT_EV_world_restarting:
    case GCT_EV_world_restarted:
        if (collector->world != GCT_WORLD_RUNNING)
            collector->world_entry = event->entry;
        collector->world = GCT_WORLD_RUNNING;
        collector->outer.is_concurrent = collector->outer.is_open;
        collector->outer.is_finishing = false;
        break;
    case GCT_EV_collection_begin:
        begin_collection(collector, event);
        break;
    case GCT_EV_collection_end:
        end_collection(collector, event);
        break;
    case GCT_EV_concurrent_finish:
        collector->outer.is_finishing = true;
        break;
    case GCT_EV_domain_unload_begin:
    case GCT_EV_domain_unload_end:
        collector->is_unloading = event->kind == GCT_EV_domain_unload_begin;
        break;
    default:
        break;
    }
    collector->phase_entry = event->entry;
    update_condemned(collector);
}

bool gct_phase_ends_tracing(const struct gct_collector_state *collector,
                            const struct gct_event *event)
{
    int64_t generation = 0;
    if (event->kind == GCT_EV_finish_gray_stack_end)
        generation = event->as.finish_gray_stack_end.generation;
    else if (event->kind == GCT_EV_collection_end)
        generation = event->as.collection_end.generation;
    else
        return false;
    const struct gct_collection_state *current = gct_current_collection(collector);
    return current->is_open && !current->has_finished_tracing &&
           generation_collected(generation) == current->generation;
}

bool gct_decides_liveness(const struct gct_collector_state *collector, uint8_t generation)
{
    const struct gct_collection_state *current = gct_current_collection(collector);
    if (!current->is_open || generation > current->generation ||
        !collector->generations[generation].is_condemned)
        return false;
    /* A concurrent collection traces the youngest generation in its last pause. It may trace a
     * middle generation then or earlier, so nothing is decided about that one. */
    return current->is_concurrent && generation < current->generation ? generation == 0
                                                                      : current->saw_begin;
}

void gct_collector_end_tracing(struct gct_collector_state *collector, uint64_t entry)
{
    struct gct_collection_state *current =
        collector->nested.is_open ? &collector->nested : &collector->outer;
    for (uint8_t i = 0; gct_can_decide_liveness(collector->guarantees) && i <= current->generation;
         i++) {
        struct gct_generation_state *generation = &collector->generations[i];
        generation->is_known = gct_decides_liveness(collector, i);
        if (generation->is_known) {
            generation->decision_began_at = generation->condemned_at;
            generation->decided_at = entry;
            generation->unreachable_before =
                collector->guarantees->allocates_white ? entry : generation->condemned_at;
            generation->decided_by = gct_identify_collection(current);
        }
    }
    current->has_finished_tracing = true;
}

struct gct_cycle_position gct_position_of(const struct gct_collector_state *collector,
                                          const struct gct_event *event)
{
    bool is_collector_work = event->worker != 0 || event->kind == GCT_EV_mark;
    const struct gct_collection_state *current = gct_current_collection(collector);
    if (gct_is_background(collector, event) && (is_collector_work || !collector->nested.is_open))
        current = is_collector_work ? &collector->outer : NULL;
    if (current && current->saw_begin && current->is_open)
        return (struct gct_cycle_position){gct_identify_collection(current), .is_after = false};
    return (struct gct_cycle_position){collector->previous, .is_after = true};
}
