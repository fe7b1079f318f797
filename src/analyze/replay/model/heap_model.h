/* The heap model, which turns events into objects that keep their identity when they move and when
 * their addresses are reused. `check` and `life` are both built on it.
 *
 * Each event becomes a step, in two stages. gct_model_resolve finds the objects that the event is
 * about and decides whether the step is valid, and it changes nothing. gct_model_apply then does
 * what the event says, even if it is not valid, so that the model follows the trace through any
 * fault of the collector's. An observer sees each step between the two stages.
 *
 * An object arrives at an address by being allocated or moved there. A trace may also begin in the
 * middle of a run, or have gaps, and then an event may name an object whose arrival was not seen.
 * The model adds such an object as discovered. An unknown address counts as a violation only in a
 * generation that is known, which it is from the start of the run or after one whole collection.
 *
 * An object survives a collection by being pinned, marked or moved. It is in one of these states:
 *
 *     alive      it survived the last decision on its generation, or arrived after that decision
 *     dead       that decision found it unreachable, and its memory has not been freed yet
 *     moved      it has gone to another address, and the memory that it left has not been freed yet
 *     undecided  it arrived during that decision, or it is flagged as uncertain
 *
 * Unless the trace has exact order, the events of different threads between two phase events may be
 * in any order. The model gives the collector the benefit of that doubt: see gct_is_unordered. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_HEAP_MODEL_H
#define GCT_ANALYZE_REPLAY_MODEL_HEAP_MODEL_H

#include "analyze/replay/model/blocks.h"
#include "analyze/replay/model/collector_state.h"
#include "analyze/replay/model/object_map.h"

#include <stdalign.h>

/* What an event means to the model. */
enum gct_event_role {
    GCT_EVENT_ROLE_NONE,
    GCT_EVENT_ROLE_ALLOCATION,
    GCT_EVENT_ROLE_MOVE,
    GCT_EVENT_ROLE_VISIT,  /* names an existing object with its type and size, as a `mark` does */
    GCT_EVENT_ROLE_UNLOAD, /* destroys one object, whether or not it is reachable */
    GCT_EVENT_ROLE_USE,    /* stores or scans a reference */
    GCT_EVENT_ROLE_FREE,
    GCT_EVENT_ROLE_BLOCK,
    GCT_EVENT_ROLE_SPACE,
    GCT_EVENT_ROLE_PHASE,
    /* No kind of event has one of these two roles. The replay inserts such a step before the step
     * of the event that shows the end of tracing, or the gap. */
    GCT_EVENT_ROLE_END_OF_TRACING,
    GCT_EVENT_ROLE_GAP
};

/* What is wrong with the address by which an event names an object. */
enum gct_object_violation {
    GCT_ADDRESS_IS_VALID,
    GCT_ADDRESS_IS_EMPTY,
    GCT_ADDRESS_IS_INTERIOR, /* the address lies inside the step's `around` */
    GCT_ADDRESS_WAS_VACATED,
    GCT_ADDRESS_IS_DEAD,
    GCT_ADDRESS_HAS_OTHER_SIZE
};

struct gct_step {
    /* A step is cleared for each event, and a store that straddles two pages of the stack is slow.
     * The alignment prevents that. */
    alignas(64) const struct gct_event *event;
    enum gct_event_role role;
    /* The event's thread was suspended while logging it, so it may belong before the last pause. */
    bool is_late;
    bool is_background; /* see gct_is_background */
    bool is_repeat;     /* the allocation or unload was logged before, so this changes nothing */
    /* The reference may be an address from before or after a compaction, so it is not resolved. */
    bool is_mid_compaction;

    /* The object or range that the event names. A size or vtable that it does not give is 0. */
    struct gct_address_range extent;
    uint64_t vtable;
    uint64_t slot;             /* for a use: the slot that holds the reference, or 0 */
    uint64_t holder;           /* for a use: the owner of that slot, if the event names it; or 0 */
    struct gct_object *object; /* the object that starts at the address, or NULL */
    struct gct_object *around; /* if none does: the object that contains the address, or NULL */
    enum gct_object_violation violation;

    /* Where an allocation or a move puts its object. */
    struct gct_address_range target;
    struct gct_space *space;
    struct gct_object *obstacle; /* the highest object that is in the way, or NULL */
    bool overlaps;               /* the obstacle was not free to be overwritten */
    enum gct_block_violation block_violation;
};

/* What a step does to one object. */
enum gct_change {
    GCT_ARRIVED,
    GCT_VACATED,     /* it has moved away; the memory that it left is removed later */
    GCT_MAYBE_FREED, /* its memory was freed, but perhaps before it arrived */
    GCT_REMOVED
};

struct gct_heap_model {
    /* The caller sets these, and leaves the rest zero for gct_model_init. */
    const struct gct_guarantees *guarantees; /* these must outlive the model */
    bool discovers_values; /* add an object even if it is known only as the value of a store */
    /* If this is not NULL, it is called for each change to an object, as the change is made. It
     * must not change the model. */
    void (*changed)(void *user_data, enum gct_change change, const struct gct_object *object,
                    const struct gct_step *step);
    void *user_data;

    struct gct_collector_state collector;
    struct gct_object_map objects;
    struct gct_spaces spaces;
    struct gct_space outside; /* stands for all addresses that lie in no space */
    struct gct_heap_blocks blocks;
    GHashTable *unloaded;   /* the addresses of the objects that the last unload destroyed */
    bool knows_all_objects; /* the model has seen every event since the heap was empty */
};

void gct_model_init(struct gct_heap_model *model);
void gct_model_clear(struct gct_heap_model *model);

extern const uint8_t gct_roles[GCT_KIND_LIMIT]; /* enum gct_event_role, by kind of event */

void gct_model_resolve(struct gct_heap_model *model, const struct gct_event *event,
                       enum gct_event_role role, struct gct_step *step);
void gct_model_apply(struct gct_heap_model *model, struct gct_step *step);

/* For a trace that does not log the end of tracing: whether this `empty` event shows that tracing
 * has ended. */
bool gct_free_ends_tracing(const struct gct_heap_model *model, const struct gct_event *event);

static inline bool gct_step_is_valid(const struct gct_step *step)
{
    return step->violation == GCT_ADDRESS_IS_VALID && !step->overlaps &&
           step->block_violation == GCT_BLOCK_VALID;
}

static inline struct gct_space *gct_space_around(struct gct_heap_model *model, uint64_t address)
{
    struct gct_space *space = gct_spaces_find(&model->spaces, address);
    return space ? space : &model->outside;
}

static inline const struct gct_generation_state *
gct_generation_state_of(const struct gct_heap_model *model, const struct gct_object *object)
{
    return &model->collector.generations[object->generation];
}

/* Whether the collection under way has pinned the object, marked it, or moved it here or away. */
static inline bool gct_has_survived(const struct gct_heap_model *model,
                                    const struct gct_object *object)
{
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    return generation->is_condemned && object->survived_at > generation->condemned_at;
}

/* Whether a collection has found the object unreachable, so that it only waits to be freed. */
static inline bool gct_is_dead(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    return object->arrived_at < generation->unreachable_before &&
           object->survived_at <= generation->decision_began_at &&
           !(object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN));
}

/* Whether the object is certainly here, and no collection can have found it unreachable. */
static inline bool gct_is_alive(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    return !(object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN)) &&
           (object->arrived_at >= generation->decided_at ||
            object->survived_at > generation->decision_began_at);
}

/* Whether the object will be dead unless the collection under way still pins, marks or moves it. */
static inline bool gct_is_white(const struct gct_heap_model *model, const struct gct_object *object)
{
    return !gct_has_survived(model, object) &&
           (model->guarantees->allocates_white ||
            object->arrived_at < gct_generation_state_of(model, object)->condemned_at);
}

/* Whether the event at `earlier_entry` may in truth have happened after this one. A thread of 0 is
 * unknown. */
static inline bool gct_is_unordered(const struct gct_heap_model *model,
                                    const struct gct_event *event, uint64_t earlier_entry,
                                    uint32_t earlier_thread)
{
    return !model->guarantees->has_exact_order && earlier_entry >= model->collector.phase_entry &&
           (event->thread == 0 || (uint32_t)event->thread != earlier_thread);
}

/* Whether `object` is a placeholder for the step's own object, made because a use of it was logged
 * before its allocation or copy. */
static inline bool gct_is_placeholder(const struct gct_heap_model *model,
                                      const struct gct_step *step, const struct gct_object *object)
{
    return object->flags & GCT_OBJECT_DISCOVERED && object->extent.start == step->target.start &&
           (step->is_late ||
            gct_is_unordered(model, step->event, object->arrived_at, object->thread));
}

static inline bool gct_is_large(const struct gct_heap_model *model, uint64_t size)
{
    return model->guarantees->deviations.large_bytes > 0 &&
           size > model->guarantees->deviations.large_bytes;
}

/* Whether the step allocates a young object just past the end of a nursery that can grow. */
static inline bool gct_outgrows_nursery(const struct gct_heap_model *model,
                                        const struct gct_step *step)
{
    const struct gct_guarantees *guarantees = model->guarantees;
    if (step->space != &model->outside || guarantees->deviations.nursery_growth == 0 ||
        step->event->kind != GCT_EV_alloc || gct_is_large(model, step->extent.size) ||
        guarantees->spaces->len == 0 || gct_block_around(&model->blocks, step->extent.start))
        return false;
    struct gct_address_range first = g_array_index(guarantees->spaces, struct gct_space, 0).extent;
    return step->target.start >= first.start && first.size <= UINT32_MAX &&
           (step->target.start - first.start) / guarantees->deviations.nursery_growth < first.size;
}

#endif
