/* Where the collector stands: pauses, collections, and what each generation last went through.
 *
 * A concurrent collection outlasts its pause, and whole younger ones may nest in it. It holds its
 * own generation throughout, but younger ones only in a pause that no nested one is using. */
#ifndef GCT_ANALYZE_MODEL_CYCLE_H
#define GCT_ANALYZE_MODEL_CYCLE_H

#include "analyze/model/terms.h"

struct gct_collection {
    bool is_open;
    bool is_whole; /* its beginning was seen; else it may not even exist */
    bool is_concurrent;
    bool is_finishing; /* it is concurrent, and this is its last pause */
    bool is_traced;
    uint8_t generation;
    int64_t index;
    uint64_t begin_entry;
};

struct gct_generation {
    bool is_known; /* the model has each of its live objects */
    bool is_collected;
    uint64_t collected_since;
    /* What had arrived by `doomed_before`, and was not kept after `judged_since`, is dead. What
     * arrived from then until `judged_at` may have been spared without a word. */
    uint64_t doomed_before;
    uint64_t judged_since;
    uint64_t judged_at;
    struct gct_collection judge;
};

enum gct_world { GCT_WORLD_UNKNOWN, GCT_WORLD_RUNNING, GCT_WORLD_STOPPED };

struct gct_cycle {
    const struct gct_terms *terms;
    enum gct_world world;
    uint64_t world_entry; /* at which it became so */
    uint64_t stopped_ns;  /* when it last stopped */
    uint64_t stopped_by;
    uint64_t phase_entry; /* of the last event that every thread is ordered against */
    uint64_t young_since; /* when a concurrent collection last took the younger generations over */
    bool is_unloading;
    struct gct_collection outer;
    struct gct_collection nested;
    struct gct_collection previous; /* the last to end */
    struct gct_generation generations[GCT_NO_GENERATION + 1];
};

/* Unless `from_start`, any phase of any collection may be under way. */
void gct_cycle_init(struct gct_cycle *cycle, const struct gct_terms *terms, bool from_start);

void gct_cycle_apply(struct gct_cycle *cycle, const struct gct_event *event);

/* Whether this phase event ends the tracing of the current collection. */
bool gct_cycle_is_traced_by(const struct gct_cycle *cycle, const struct gct_event *event);
void gct_cycle_end_tracing(struct gct_cycle *cycle, uint64_t entry);

/* The innermost collection, which need not be open. */
static inline const struct gct_collection *gct_current_collection(const struct gct_cycle *cycle)
{
    return cycle->nested.is_open ? &cycle->nested : &cycle->outer;
}

/* Whether the current collection decides the fate of this generation, and was seen doing all that
 * bears on it. */
bool gct_cycle_judges(const struct gct_cycle *cycle, uint8_t generation);

/* Whether objects may be sliding now, as they do once tracing has ended. */
static inline bool gct_cycle_may_compact(const struct gct_cycle *cycle)
{
    const struct gct_collection *current = gct_current_collection(cycle);
    return current->is_open &&
           (current->is_traced || (!current->is_whole && cycle->world == GCT_WORLD_UNKNOWN));
}

/* Whether the event is a concurrent collection's own work, which races with everything else. */
static inline bool gct_is_background(const struct gct_cycle *cycle, const struct gct_event *event)
{
    return cycle->outer.is_concurrent && !cycle->outer.is_finishing &&
           (cycle->world != GCT_WORLD_STOPPED || event->worker != 0 ||
            event->thread != cycle->stopped_by);
}

struct gct_words {
    char text[64];
};

/* Such as "minor 14". */
struct gct_words gct_name_collection(const struct gct_cycle *cycle,
                                     const struct gct_collection *collection);

/* The collection that the event belongs to, or else "after minor 14"; empty if there is neither. */
struct gct_words gct_name_moment(const struct gct_cycle *cycle, const struct gct_event *event);

#endif
