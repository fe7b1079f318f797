/* The state of the modelled collector: its pauses, its collections, and what it last decided about
 * each generation.
 *
 * A generation is condemned while a collection is tracing it. When tracing ends, that collection
 * has decided the liveness of the generation: an object that it did not pin, mark or move is dead.
 * The decision stands until the next collection of the generation ends its tracing.
 *
 * At most two collections are open at once. The outer one is concurrent if it outlasts a pause, and
 * whole collections of younger generations may then be nested in it. A concurrent collection keeps
 * its own generation condemned throughout. It condemns the younger ones only during a pause that no
 * nested collection is using. That is assumed if no design is declared. A collector that declares
 * one instead keeps all of them condemned throughout. If it nests a collection, the trace does not
 * show which marks of young objects outlast that, so the outer collection then finds no young
 * object dead.
 *
 * All points in time here are entries, unless their name ends in _ns. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_COLLECTOR_STATE_H
#define GCT_ANALYZE_REPLAY_MODEL_COLLECTOR_STATE_H

#include "analyze/replay/model/guarantees.h"

#define GCT_NO_ENTRY UINT64_MAX

/* Identifies a collection to the user. */
struct gct_collection_id {
    bool is_known; /* false for a collection that began before the replay did */
    uint8_t generation;
    int64_t index;
};

/* Places an event among the collections. */
struct gct_cycle_position {
    struct gct_collection_id collection; /* not known if the event precedes every collection */
    bool is_after;                       /* the event follows that collection, and is in none */
};

struct gct_collection_state {
    bool is_open;
    bool saw_begin; /* if this is false, the collection is only assumed and may not exist */
    bool is_concurrent;
    bool is_finishing; /* a concurrent collection is in its last pause */
    bool has_finished_tracing;
    bool has_nested;   /* another collection has begun inside this one */
    bool has_survivor; /* it has pinned, marked or moved an object */
    uint8_t generation;
    int64_t index;
    uint64_t begin_entry;
};

struct gct_generation_state {
    bool is_known; /* the model has every live object of the generation */
    bool is_condemned;
    uint64_t condemned_at;
    /* An object that was kept alive after this entry has survived the collection under way.
     * GCT_NO_ENTRY if there is none. */
    uint64_t survivors_from;
    /* The last decision. An object is dead if it arrived before `unreachable_before` and has not
     * survived since `unmarked_since`. It is alive if it arrived after `decided_at` or has survived
     * since `decision_began_at`. Any other object may have been spared without an event. */
    uint64_t unreachable_before;
    uint64_t unmarked_since;
    uint64_t decision_began_at;
    uint64_t decided_at;
    uint64_t previously_decided_at;
    struct gct_collection_id decided_by;
};

enum gct_world { GCT_WORLD_UNKNOWN, GCT_WORLD_RUNNING, GCT_WORLD_STOPPED };

struct gct_collector_state {
    const struct gct_guarantees *guarantees;
    enum gct_world world;
    uint64_t world_entry; /* when `world` last changed */
    uint64_t stopped_ns;  /* when the world last stopped */
    uint64_t stopped_by;  /* the thread that stopped it */
    uint64_t phase_entry; /* the last phase event; all threads are ordered exactly against these */
    uint64_t milestone_entry; /* the last of those that does more than begin or end a pause */
    /* When a concurrent collection last condemned the younger generations. */
    uint64_t young_condemned_at;
    uint64_t last_began_at; /* the last `collection_begin` */
    uint64_t nested_by;     /* the thread that began the last nested collection */
    /* An object whose id is below this belongs to a heap that is or was being destroyed. It is
     * GCT_NO_ENTRY from `heap_destroy` until the next heap shows itself. */
    uint64_t destroyed_before;
    /* A collector with sticky marks may leave a mode without generations with every mark wiped. Its
     * first minor collection then marks old objects again, and frees those that it does not mark.
     * This is the beginning of such a collection until the next one ends its tracing, or else 0. */
    uint64_t ages_wiped_at;
    bool is_unloading;
    bool is_in_step;
    struct gct_collection_state outer;
    struct gct_collection_state nested;
    struct gct_collection_id previous; /* the last collection that ended */
    struct gct_generation_state generations[GCT_NO_GENERATION + 1];
};

/* Unless `from_start` is true, the state assumes that any phase of any collection may be under
 * way. */
void gct_collector_init(struct gct_collector_state *collector,
                        const struct gct_guarantees *guarantees, bool from_start);

/* Returns the generation that a collection collects, given the number in its events. */
uint8_t gct_generation_collected(const struct gct_collector_state *collector, int64_t logged);

/* Takes an event whose role is GCT_EVENT_ROLE_PHASE. */
void gct_collector_apply(struct gct_collector_state *collector, const struct gct_event *event);

/* Whether this `collection_begin` begins a collection inside the one that is under way. */
bool gct_begins_nested_collection(const struct gct_collector_state *collector,
                                  const struct gct_event *event);

/* Whether this phase event ends the tracing of the current collection. */
bool gct_phase_ends_tracing(const struct gct_collector_state *collector,
                            const struct gct_event *event);
void gct_collector_end_tracing(struct gct_collector_state *collector, uint64_t entry);

/* Returns the innermost collection. If none is under way, the result is not open. */
static inline const struct gct_collection_state *
gct_current_collection(const struct gct_collector_state *collector)
{
    return collector->nested.is_open ? &collector->nested : &collector->outer;
}

/* The same, for the model to change. */
static inline struct gct_collection_state *
gct_innermost_collection(struct gct_collector_state *collector)
{
    return collector->nested.is_open ? &collector->nested : &collector->outer;
}

/* Whether the current collection decides the liveness of this generation, and the replay has seen
 * all of its work on that generation. */
bool gct_decides_liveness(const struct gct_collector_state *collector, uint8_t generation);

/* Whether a collection is tracing the generation, so that a mark there counts. */
static inline bool gct_is_tracing(const struct gct_collector_state *collector, uint8_t generation)
{
    const struct gct_collection_state *nested = &collector->nested;
    const struct gct_collection_state *collection =
        nested->is_open && generation <= nested->generation ? nested : &collector->outer;
    return collection->is_open && generation <= collection->generation &&
           !collection->has_finished_tracing;
}

/* Whether the outer collection is tracing, and the replay has seen it begin. */
static inline bool gct_is_marking(const struct gct_collector_state *collector)
{
    return collector->outer.is_open && collector->outer.saw_begin &&
           !collector->outer.has_finished_tracing;
}

/* Says that the objects which arrive from `entry` on belong to a new heap. */
static inline void gct_end_destruction(struct gct_collector_state *collector, uint64_t entry)
{
    collector->destroyed_before = MIN(collector->destroyed_before, entry);
}

/* Whether the collector may be sliding objects together, which it does after tracing has ended. */
static inline bool gct_may_be_compacting(const struct gct_collector_state *collector)
{
    const struct gct_collection_state *current = gct_current_collection(collector);
    return current->is_open && (current->has_finished_tracing ||
                                (!current->saw_begin && collector->world == GCT_WORLD_UNKNOWN));
}

/* Whether the event may be background work of a concurrent collection, which races with nested
 * collections. Without a declared design, all work outside a pause counts as such. */
static inline bool gct_is_background(const struct gct_collector_state *collector,
                                     const struct gct_event *event)
{
    if (!collector->outer.is_concurrent || collector->outer.is_finishing)
        return false;
    if (collector->guarantees->design.is_declared) {
        /* The thread that stops the world need not be the one that ran the nested collections. */
        bool is_outer_pause = collector->world == GCT_WORLD_STOPPED && !collector->nested.is_open &&
                              event->thread == collector->stopped_by;
        return collector->outer.has_nested && collector->outer.saw_begin &&
               (event->worker != 0 || (event->thread != collector->nested_by && !is_outer_pause));
    }
    return collector->world != GCT_WORLD_STOPPED || event->worker != 0 ||
           event->thread != collector->stopped_by;
}

static inline struct gct_collection_id
gct_identify_collection(const struct gct_collection_state *collection)
{
    return (struct gct_collection_id){collection->saw_begin, collection->generation,
                                      collection->index};
}

struct gct_cycle_position gct_position_of(const struct gct_collector_state *collector,
                                          const struct gct_event *event);

#endif
