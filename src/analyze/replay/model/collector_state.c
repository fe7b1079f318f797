/* Follows the phase events, to know which generations are condemned and who decides their
 * liveness. */
#include "analyze/replay/model/collector_state.h"

static void set_condemned(struct gct_generation_state *generation, bool is_condemned,
                          uint64_t entry)
{
    generation->is_condemned = is_condemned;
    generation->condemned_at = entry;
    generation->survivors_from = is_condemned ? entry : GCT_NO_ENTRY;
}

static void update_condemned(struct gct_collector_state *collector)
{
    const struct gct_collection_state *outer = &collector->outer;
    const struct gct_collection_state *nested = &collector->nested;
    const struct gct_collection_state *current = gct_current_collection(collector);
    bool has_design = collector->guarantees->design.is_declared;
    /* If the trace logs no pauses, the collection's last pause may begin at any moment. */
    bool may_be_paused = collector->world == GCT_WORLD_STOPPED ||
                         (collector->world == GCT_WORLD_UNKNOWN && outer->saw_begin);
    for (uint8_t i = 0; i <= GCT_LAST_GENERATION; i++) {
        struct gct_generation_state *generation = &collector->generations[i];
        if (nested->is_open && i <= nested->generation)
            set_condemned(generation, true, nested->begin_entry);
        else if (has_design && outer->has_nested && i < outer->generation)
            set_condemned(generation, true, collector->young_condemned_at);
        else if (!has_design && outer->is_concurrent && i < outer->generation)
            set_condemned(generation, may_be_paused, collector->young_condemned_at);
        else
            set_condemned(generation, outer->is_open && i <= outer->generation, outer->begin_entry);
        /* A survivor may be promoted out of the condemned generations at once. */
        if (has_design && current->is_open && !generation->is_condemned)
            generation->survivors_from = current->begin_entry;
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

uint8_t gct_generation_collected(const struct gct_collector_state *collector, int64_t logged)
{
    return gct_lacks_generations(collector->guarantees) ? 0 : gct_generation_of(MAX(logged, 0));
}

bool gct_begins_nested_collection(const struct gct_collector_state *collector,
                                  const struct gct_event *event)
{
    return collector->outer.is_open &&
           gct_generation_collected(collector, event->as.collection_begin.generation) <
               collector->outer.generation;
}

static void begin_collection(struct gct_collector_state *collector, const struct gct_event *event)
{
    const struct gct_collection_state begun = {
        .is_open = true,
        .saw_begin = true,
        .generation = gct_generation_collected(collector, event->as.collection_begin.generation),
        .index = event->as.collection_begin.index,
        .begin_entry = event->entry,
    };
    collector->last_began_at = event->entry;
    if (gct_begins_nested_collection(collector, event)) {
        collector->outer.is_concurrent = collector->outer.has_nested = true;
        collector->nested = begun;
        collector->nested_by = event->thread;
    } else {
        collector->outer = begun;
        collector->nested.is_open = false;
    }
}

static void close_collection(struct gct_collector_state *collector, struct gct_collection_id closed,
                             uint64_t entry)
{
    collector->previous = closed;
    collector->nested.is_open = false;
    collector->young_condemned_at = entry;
    if (closed.generation >= collector->outer.generation)
        collector->outer = (struct gct_collection_state){0};
}

static void end_collection(struct gct_collector_state *collector, const struct gct_event *event)
{
    const struct gct_collection_end_fields *end = &event->as.collection_end;
    uint8_t generation = gct_generation_collected(collector, end->generation);
    close_collection(collector, (struct gct_collection_id){true, generation, end->index},
                     event->entry);
}

/* The last decision stands, since marks take effect only when tracing ends. */
static void abort_collection(struct gct_collector_state *collector, uint64_t entry)
{
    const struct gct_collection_state *current = gct_current_collection(collector);
    if (current->is_open)
        close_collection(collector, gct_identify_collection(current), entry);
}

static void destroy_heap(struct gct_collector_state *collector, uint64_t entry)
{
    while (gct_current_collection(collector)->is_open)
        abort_collection(collector, entry);
    collector->destroyed_before = GCT_NO_ENTRY;
}

static bool bounds_pause(unsigned kind)
{
    return kind == GCT_EV_step_begin || kind == GCT_EV_step_end || kind == GCT_EV_world_stopping ||
           kind == GCT_EV_world_stopped || kind == GCT_EV_world_restarting ||
           kind == GCT_EV_world_restarted;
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
        gct_end_destruction(collector, event->entry);
        begin_collection(collector, event);
        break;
    case GCT_EV_walk_begin:
        gct_end_destruction(collector, event->entry);
        break;
    case GCT_EV_step_begin:
        collector->is_in_step = true;
        break;
    case GCT_EV_step_end:
        collector->is_in_step = false;
        if (collector->guarantees->design.is_declared)
            collector->outer.is_concurrent = collector->outer.is_open;
        break;
    case GCT_EV_collection_abort:
        abort_collection(collector, event->entry);
        break;
    case GCT_EV_heap_destroy:
        destroy_heap(collector, event->entry);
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
    if (!bounds_pause(event->kind))
        collector->milestone_entry = event->entry;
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
           gct_generation_collected(collector, generation) == current->generation;
}

bool gct_decides_liveness(const struct gct_collector_state *collector, uint8_t generation)
{
    const struct gct_collection_state *current = gct_current_collection(collector);
    if (!current->is_open || generation > current->generation ||
        !collector->generations[generation].is_condemned)
        return false;
    if (collector->guarantees->design.is_declared)
        return current->saw_begin && !(current->has_nested && generation < current->generation);
    /* A concurrent collection traces the youngest generation in its last pause. It may trace a
     * middle generation then or earlier, so nothing is decided about that one. */
    return current->is_concurrent && generation < current->generation ? generation == 0
                                                                      : current->saw_begin;
}

static void decide(struct gct_collector_state *collector, uint8_t index, uint64_t entry)
{
    const struct gct_collection_state *current = gct_current_collection(collector);
    struct gct_generation_state *generation = &collector->generations[index];
    bool finds_dead = gct_decides_liveness(collector, index);
    if (!finds_dead && !(collector->guarantees->design.is_declared && current->saw_begin)) {
        generation->is_known = false;
        return;
    }
    generation->decision_began_at = generation->condemned_at;
    generation->previously_decided_at = generation->decided_at;
    generation->decided_at = entry;
    if (!finds_dead)
        return;
    generation->is_known = true;
    generation->unmarked_since = generation->condemned_at;
    generation->unreachable_before =
        collector->guarantees->allocates_white ? entry : generation->condemned_at;
    generation->decided_by = gct_identify_collection(current);
}

void gct_collector_end_tracing(struct gct_collector_state *collector, uint64_t entry)
{
    struct gct_collection_state *current = gct_innermost_collection(collector);
    if (gct_can_decide_liveness(collector->guarantees))
        for (uint8_t i = 0; i <= current->generation; i++)
            decide(collector, i, entry);
    current->has_finished_tracing = true;
    if (collector->ages_wiped_at != current->begin_entry)
        collector->ages_wiped_at = 0;
}

struct gct_cycle_position gct_position_of(const struct gct_collector_state *collector,
                                          const struct gct_event *event)
{
    bool is_collector_work = event->worker != 0 || event->kind == GCT_EV_mark;
    const struct gct_collection_state *current = gct_current_collection(collector);
    /* Between nested collections, the last of them places an event of the program more exactly
     * than the outer one does. */
    if (gct_is_background(collector, event) && is_collector_work)
        current = &collector->outer;
    else if (gct_is_background(collector, event) && current->has_nested)
        current = NULL;
    if (current && current->saw_begin && current->is_open)
        return (struct gct_cycle_position){gct_identify_collection(current), .is_after = false};
    return (struct gct_cycle_position){collector->previous, .is_after = true};
}
