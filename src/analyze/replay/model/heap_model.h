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
 *     undecided  the trace does not show which, for example because it arrived during that decision
 *
 * A `copy` may instead be a reallocation, which gives an object a new size or address on behalf of
 * the program, as realloc does. The object keeps its marks and gains none. It begins a new stay
 * even at the same address, so if it is unmarked and tracing is under way, it becomes undecided.
 *
 * A declared design says what gives an object its generation, and whether it needs a mark if it is
 * born during tracing; see survival.h. An immortal object is alive and has no generation. After
 * `heap_destroy` every object is undecided, and so are new ones until the next heap shows itself by
 * a collection or a walk, or until the last object has been freed.
 *
 * Unless the trace has exact order, the events of different threads between two phase events may be
 * in any order. The model gives the collector the benefit of that doubt: see gct_is_unordered. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_HEAP_MODEL_H
#define GCT_ANALYZE_REPLAY_MODEL_HEAP_MODEL_H

#include "analyze/replay/model/blocks.h"
#include "analyze/replay/model/collector_state.h"
#include "analyze/replay/model/object_map.h"
#include "analyze/replay/model/unswept.h"

#include <stdalign.h>

/* What an event means to the model. */
enum gct_event_role {
    GCT_EVENT_ROLE_NONE,
    GCT_EVENT_ROLE_ALLOCATION,
    GCT_EVENT_ROLE_MOVE,
    GCT_EVENT_ROLE_VISIT,  /* names an existing object with its type and size, as a `mark` does */
    GCT_EVENT_ROLE_UNLOAD, /* destroys one object, whether or not it is reachable */
    GCT_EVENT_ROLE_USE,    /* stores, scans or uses a reference */
    GCT_EVENT_ROLE_STATUS, /* `promote`, `immortal` or `resurrect` */
    /* `empty`, `free` or `empty_space`. The step's extent is the range, the object or the space. */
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
    enum gct_object_violation violation;
    enum gct_block_violation block_violation;
    /* The event's thread was suspended while logging it, so it may belong before the last pause. */
    bool is_late;
    bool is_background; /* see gct_is_background */
    bool is_repeat;     /* the allocation or unload was logged before, so this changes nothing */
    /* The reference may be an address from before or after a compaction, so it is not resolved. */
    bool is_mid_compaction;
    /* The holder of a store has been freed or has moved, so the step names it and not the value. */
    bool names_holder;
    bool is_reallocation; /* the move is not the work of a collection */
    bool overlaps;        /* the obstacle was not free to be overwritten */
    /* A dead object is in the way. That is valid, but another thread's `free` of it may be due. */
    bool awaits_free;

    /* The object or range that the event names. A size or vtable that it does not give is 0. */
    struct gct_address_range extent;
    uint64_t vtable;
    uint64_t slot;   /* for a use: the slot that holds the reference, or 0 */
    uint64_t holder; /* for a use: the owner of that slot, if the event names it; or 0 */
    struct gct_object *named_holder; /* the object at `holder`; valid only if that is not 0 */
    struct gct_object *object;       /* the object that starts at the address, or NULL */
    struct gct_object *around; /* if none does: the object that contains the address, or NULL */

    /* Where an allocation or a move puts its object. */
    struct gct_address_range target;
    struct gct_space *space;
    struct gct_object *obstacle; /* the highest object that is in the way, or NULL */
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

    /* The object of each thread's last `scan_begin`. That of the latest scanner is kept apart. */
    GHashTable *scanned_objects;
    uint64_t scanner;
    uint64_t scanned_object;

    /* The rest is used only for a declared design. */
    GArray *ageing;    /* the addresses of young objects that become old when tracing ends */
    bool marks_births; /* an object that the design calls born black has been marked */
    struct gct_unswept unswept;
    uint64_t allocated_at;   /* the last allocation */
    uint64_t emptied_at;     /* the last `empty_space` */
    uint64_t moves_began_at; /* the last allocation, free or phase event */
    bool has_slid; /* since the program last ran, a copy has landed where another object was */
    /* A direct-mapped cache of the addresses of freed objects. Even where the model does not know
     * all objects, it knows that these are gone. It is NULL until the first free. */
    uint64_t *recently_freed;
};

#define GCT_RECENTLY_FREED_CELLS 65536U

static inline size_t gct_freed_cell_of(uint64_t address)
{
    return address / 16 % GCT_RECENTLY_FREED_CELLS;
}

static inline bool gct_was_recently_freed(const struct gct_heap_model *model, uint64_t address)
{
    return model->recently_freed && address != 0 &&
           model->recently_freed[gct_freed_cell_of(address)] == address;
}

void gct_model_init(struct gct_heap_model *model);
void gct_model_clear(struct gct_heap_model *model);

extern const uint8_t gct_roles[GCT_KIND_LIMIT]; /* enum gct_event_role, by kind of event */

void gct_model_resolve(struct gct_heap_model *model, const struct gct_event *event,
                       enum gct_event_role role, struct gct_step *step);
void gct_model_apply(struct gct_heap_model *model, struct gct_step *step);

struct gct_object *gct_infer_holder(const struct gct_heap_model *model,
                                    const struct gct_step *step);

/* Returns the object that owns the slot of a scan or a store, or NULL if that is unknown or the
 * slot is a root. It is the one that the event names, or else the one that contains the slot, or
 * else, for a scan, the one of the thread's last `scan_begin`. */
static inline struct gct_object *gct_holder_of(const struct gct_heap_model *model,
                                               const struct gct_step *step)
{
    return step->holder != 0 ? step->named_holder : gct_infer_holder(model, step);
}

/* Returns the address of that holder, or 0. It also works for a holder that the event names and
 * the model lacks. */
static inline uint64_t gct_address_of_holder(const struct gct_heap_model *model,
                                             const struct gct_step *step)
{
    if (step->holder != 0 || !model->guarantees->design.is_declared)
        return step->holder;
    const struct gct_object *holder = gct_holder_of(model, step);
    return holder ? holder->extent.start : 0;
}

static inline bool gct_is_store(unsigned kind)
{
    return kind == GCT_EV_store || kind == GCT_EV_wbarrier;
}

/* Whether an event of this kind shows that the program has the reference that it names. */
static inline bool gct_is_by_program(unsigned kind)
{
    return gct_is_store(kind) || kind == GCT_EV_use;
}

/* Identifies the thread or worker that logged an event. */
static inline uint64_t gct_scanner_of(const struct gct_event *event)
{
    return event->thread ^ (uint64_t)event->worker << 48;
}

/* For a GHashTable whose keys are scanners. GLib's own hash would drop the high bits. */
static inline guint gct_hash_scanner(const void *scanner)
{
    return gct_hash_pair(0, GPOINTER_TO_SIZE(scanner));
}

/* Half of all steps only refer to objects that are known, and this saves the call that would apply
 * them. */
static inline bool gct_may_change_model(const struct gct_step *step)
{
    return step->role == GCT_EVENT_ROLE_USE ? !step->object : step->role != GCT_EVENT_ROLE_NONE;
}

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

/* Whether the program may run while a collection is tracing. */
static inline bool gct_may_run_during_marking(const struct gct_declared_design *design)
{
    return !design->is_declared || design->births != GCT_BORN_UNSTATED ||
           design->barriers & (GCT_BARRIER_INCREMENTAL_UPDATE | GCT_BARRIER_SNAPSHOT);
}

/* Whether the model has the objects of a generation, and can tell the dead from the living. */
static inline bool gct_knows_liveness(const struct gct_heap_model *model, uint8_t generation)
{
    return model->collector.generations[generation].is_known &&
           gct_can_decide_liveness(model->guarantees);
}

/* Whether an object that the model does not have may be immortal, and so never shown by a mark. */
static inline bool gct_may_miss_immortals(const struct gct_heap_model *model)
{
    return !model->knows_all_objects && model->guarantees->may_have_immortals;
}

/* Whether the object belongs to a heap that is or was being destroyed. */
static inline bool gct_is_doomed(const struct gct_heap_model *model,
                                 const struct gct_object *object)
{
    return object->id < model->collector.destroyed_before;
}

/* Whether the collection under way has pinned the object, marked it, or moved it here or away. An
 * object that was born black during its tracing has survived it too. */
static inline bool gct_has_survived(const struct gct_heap_model *model,
                                    const struct gct_object *object)
{
    return object->survived_at > gct_generation_state_of(model, object)->survivors_from &&
           !(object->flags & GCT_OBJECT_MAYBE_MARKED);
}

/* Whether a collection has found the object unreachable, so that it only waits to be freed. */
static inline bool gct_is_dead(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    return object->arrived_at < generation->unreachable_before &&
           object->survived_at <= generation->unmarked_since &&
           !(object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN | GCT_OBJECT_UNTRACED)) &&
           !(object->flags & GCT_OBJECT_MAYBE_MARKED &&
             object->survived_at >= generation->previously_decided_at) &&
           !gct_is_doomed(model, object);
}

/* These two are the parts of gct_is_alive. */
static inline bool gct_outlived_decision(const struct gct_heap_model *model,
                                         const struct gct_object *object,
                                         const struct gct_generation_state *generation)
{
    uint64_t counts_from = object->flags & GCT_OBJECT_MAYBE_MARKED ? generation->decided_at
                                                                   : generation->decision_began_at;
    return (object->arrived_at >= generation->decided_at || object->survived_at > counts_from) &&
           !gct_is_doomed(model, object);
}

bool gct_is_alive_at_any_age(const struct gct_heap_model *model, const struct gct_object *object);

/* Whether the object is certainly here, and no collection can have found it unreachable. */
static inline bool gct_is_alive(const struct gct_heap_model *model, const struct gct_object *object)
{
    if (object->flags & (GCT_OBJECT_MOVED | GCT_OBJECT_UNCERTAIN | GCT_OBJECT_AGE_UNKNOWN))
        return object->flags & GCT_OBJECT_AGE_UNKNOWN && gct_is_alive_at_any_age(model, object);
    return gct_outlived_decision(model, object, gct_generation_state_of(model, object));
}

/* Whether the last minor collection may have taken this old object for a young one, and found it
 * dead. See `ages_wiped_at`. */
static inline bool gct_may_have_lost_age(const struct gct_heap_model *model,
                                         const struct gct_object *object)
{
    return object->survived_at < model->collector.ages_wiped_at && object->generation > 0 &&
           object->generation != GCT_NO_GENERATION;
}

/* Whether the object will be dead unless the collection under way still pins, marks or moves it.
 * This means something only if gct_decides_liveness is true of the object's generation. */
static inline bool gct_is_white(const struct gct_heap_model *model, const struct gct_object *object)
{
    const struct gct_generation_state *generation = gct_generation_state_of(model, object);
    return !gct_has_survived(model, object) &&
           (model->guarantees->allocates_white || object->arrived_at < generation->condemned_at) &&
           !(object->flags & (GCT_OBJECT_IMMORTAL | GCT_OBJECT_UNTRACED)) &&
           !(object->flags & GCT_OBJECT_MAYBE_MARKED &&
             object->survived_at >= generation->decided_at) &&
           !gct_is_doomed(model, object);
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
