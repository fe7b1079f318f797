/* What keeps an object alive and what gives it its generation, under each design of collector. Only
 * apply.c calls these functions. Others learn the results through heap_model.h. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_SURVIVAL_H
#define GCT_ANALYZE_REPLAY_MODEL_SURVIVAL_H

#include "analyze/replay/model/heap_model.h"

#define GCT_SURVIVAL_FLAGS (GCT_OBJECT_PINNED | GCT_OBJECT_MARKED | GCT_OBJECT_MAYBE_MARKED)

static inline bool gct_ages_by_space(const struct gct_heap_model *model)
{
    const struct gct_declared_design *design = &model->guarantees->design;
    return !design->is_declared || design->ageing == GCT_AGE_BY_SPACE;
}

static inline uint8_t gct_generation_at_birth(const struct gct_heap_model *model,
                                              const struct gct_space *space)
{
    return gct_ages_by_space(model) || space->generation == GCT_NO_GENERATION ? space->generation
                                                                              : 0;
}

/* Returns the generation that an object has once it lies in `space`. `object` may be NULL. */
uint8_t gct_generation_after_move(struct gct_heap_model *model, const struct gct_object *object,
                                  const struct gct_space *space);

/* Whether an object that a nested collection promotes may arrive marked for the outer collection.
 * If not, that one must still mark it. `source` may be NULL. */
bool gct_may_pass_on_mark(const struct gct_heap_model *model, const struct gct_object *source);

/* Gives an object that has just been allocated, moved or discovered the colour and the age that
 * follow from the declared design. */
void gct_note_arrival(struct gct_heap_model *model, const struct gct_step *step,
                      struct gct_object *object);

/* Takes a `mark` or a `pin`. */
void gct_note_mark(struct gct_heap_model *model, const struct gct_event *event,
                   struct gct_object *object);

/* Takes an event whose role is GCT_EVENT_ROLE_STATUS. */
void gct_change_status(struct gct_heap_model *model, const struct gct_event *event,
                       struct gct_object *object);

/* With GCT_AGE_BY_SURVIVAL, makes the young survivors old. Call it when tracing ends. */
void gct_age_survivors(struct gct_heap_model *model);

enum gct_emptying { GCT_EMPTYING_FREES, GCT_EMPTYING_KEEPS, GCT_EMPTYING_MAY_FREE };

/* Says what the step's `empty_space` does to an object in its space. */
enum gct_emptying gct_outcome_of_emptying(const struct gct_heap_model *model,
                                          const struct gct_step *step,
                                          const struct gct_object *object);

#endif
