/* Looks for the first free or move that a collector can make only once it has finished tracing. */
#include "analyze/replay/model/end_of_tracing.h"

struct garbage_search {
    const struct gct_heap_model *model;
    bool has_found;
};

static bool note_new_garbage(void *user_data, struct gct_object *object)
{
    struct garbage_search *search = user_data;
    search->has_found |= gct_decides_liveness(&search->model->collector, object->generation) &&
                         gct_is_alive(search->model, object);
    return false;
}

bool gct_free_ends_tracing(struct gct_heap_model *model, const struct gct_event *event)
{
    const struct gct_collection_state *current = gct_current_collection(&model->collector);
    const struct gct_declared_design *design = &model->guarantees->design;
    if (!current->is_open || current->has_finished_tracing)
        return false;
    /* Before the first survivor, the collector may only be making room for its copies. */
    if (event->kind == GCT_EV_empty_space)
        return current->has_survivor;
    struct gct_step step;
    gct_model_resolve(model, event, GCT_EVENT_ROLE_FREE, &step);
    if (step.extent.size == 0 || design->frees_without_tracing)
        return false;
    if (design->is_declared) {
        struct garbage_search search = {model, false};
        gct_map_sweep(&model->objects, step.extent, note_new_garbage, &search);
        return search.has_found;
    }
    const struct gct_object *object = gct_map_overlapping(&model->objects, step.extent);
    if (!object || !gct_decides_liveness(&model->collector, object->generation))
        return false;
    /* A lazy sweep from the previous collection may continue into this one, so freeing an old
     * object that was already dead shows nothing. */
    bool is_young = object->generation == 0 && model->guarantees->oldest_generation > 0;
    return is_young || (gct_generation_state_of(model, object)->is_known &&
                        (gct_is_alive(model, object) || gct_has_survived(model, object)));
}

bool gct_move_ends_tracing(const struct gct_heap_model *model, const struct gct_step *step)
{
    /* A compaction slides a marked object over one that it has not marked. */
    return model->guarantees->design.moves == GCT_MOVES_SOME && step->overlaps &&
           !step->is_reallocation && step->object && step->object->flags & GCT_OBJECT_MARKED &&
           gct_has_survived(model, step->object) &&
           !gct_current_collection(&model->collector)->has_finished_tracing &&
           gct_decides_liveness(&model->collector, step->obstacle->generation) &&
           gct_is_white(model, step->obstacle);
}
