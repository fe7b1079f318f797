/* Tells a judge what each handle holds.
 *
 * Unless `handle_freed` is promised, a handle may have been freed without an event. It is then
 * doubtful, and only its own `handle_freed` proves that it outlived its target. */
#include "analyze/replay/check/references/handles.h"

#include "analyze/replay/check/references/stale_references.h"

enum handle_kind { STRONG_HANDLE = 2, PINNING_HANDLE = 3 };

struct handles {
    struct gct_reference_judge judge;
    enum handle_kind kind;
};

static void describe(struct gct_reference_judge *judge, const struct gct_reference *handle,
                     const struct gct_target_loss *loss, struct gct_finding *finding)
{
    (void)judge;
    (void)loss;
    finding->handle = handle->place.offset;
    finding->slot = finding->involved[0] = 0;
}

static void *create(struct gct_findings *findings, enum handle_kind kind)
{
    const struct gct_guarantees *guarantees = findings->model->guarantees;
    if (!findings->expects_events[GCT_HANDLE_HOLDS] || guarantees->has_lost_runtime_events)
        return NULL;
    bool pins = kind == PINNING_HANDLE;
    struct handles *handles = g_new(struct handles, 1);
    gct_judge_init(&handles->judge, findings,
                   (struct gct_reference_policy){
                       GCT_HANDLE_HOLDS, pins ? GCT_PINNING_HANDLE_STALE : GCT_HANDLE_STALE,
                       pins ? GCT_MUST_NOT_MOVE : GCT_FOLLOWS_SILENTLY, .describe = describe});
    handles->kind = kind;
    return handles;
}

static void *create_strong(struct gct_findings *findings)
{
    return create(findings, STRONG_HANDLE);
}

static void *create_pinning(struct gct_findings *findings)
{
    return create(findings, PINNING_HANDLE);
}

static void destroy(void *state)
{
    gct_judge_clear(state);
    g_free(state);
}

static void note_created(void *state, const struct gct_step *step)
{
    struct handles *handles = state;
    struct gct_reference_judge *judge = &handles->judge;
    const struct gct_heap_model *model = judge->findings->model;
    const struct gct_handle_created_fields *created = &step->event->as.handle_created;
    const struct gct_place place = {NULL, created->handle};
    gct_remove_reference(&judge->table, gct_find_reference(&judge->table, place));
    const struct gct_object *target = gct_map_at(&model->objects, created->obj);
    if (gct_note_write(&judge->order, model, step, created->handle) &&
        created->handle_kind == handles->kind && target && !(target->flags & GCT_OBJECT_MOVED) &&
        !gct_is_dead(model, target))
        gct_judge_set(judge, step->event,
                      (struct gct_reference){
                          place, .is_doubtful = !model->guarantees->promised[GCT_EV_handle_freed]},
                      target);
}

static void note_freed(void *state, const struct gct_step *step)
{
    struct gct_reference_judge *judge = state;
    uint64_t number = step->event->as.handle_freed.handle;
    bool is_ordered = gct_note_write(&judge->order, judge->findings->model, step, number);
    struct gct_reference *handle =
        gct_find_reference(&judge->table, (struct gct_place){NULL, number});
    if (handle && handle->is_doubtful && is_ordered)
        gct_judge_confirm_lifetime(judge, handle);
    else
        gct_remove_reference(&judge->table, handle);
}

static const struct gct_rule_handler handlers[] = {
    {GCT_EV_handle_created, note_created},
    {GCT_EV_handle_freed, note_freed},
    GCT_STRONG_REFERENCE_HANDLERS,
    {GCT_EV_NONE, NULL},
};

const struct gct_rule_group gct_strong_handles_rules = {create_strong,
                                                        destroy,
                                                        handlers,
                                                        .removed = gct_judge_removed,
                                                        .explain = gct_judge_explain,
                                                        .finish = gct_judge_finish,
                                                        .forget = gct_judge_forget};

const struct gct_rule_group gct_pinning_handles_rules = {create_pinning,
                                                         destroy,
                                                         handlers,
                                                         .removed = gct_judge_removed,
                                                         .explain = gct_judge_explain,
                                                         .finish = gct_judge_finish,
                                                         .forget = gct_judge_forget};
