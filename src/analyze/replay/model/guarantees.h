/* The guarantees of a trace: what the replay may assume about the heap and about the events.
 *
 * Most guarantees come from the trace's own declarations. A `promise` says that every event of a
 * kind is logged, so that the absence of one proves something. A `heap_space` gives a range of
 * addresses its generation, and says whether objects there can move. For a trace that declares
 * nothing, `traits.collector` infers the same facts. The model and the rules learn about the
 * collector from this struct alone. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_GUARANTEES_H
#define GCT_ANALYZE_REPLAY_MODEL_GUARANTEES_H

#include "analyze/replay/model/spaces.h"
#include "trace/known_collector.h"

#include <gctrail/design.h>

/* Any older generation is treated as the last one. */
#define GCT_LAST_GENERATION 6
/* The generation of objects whose liveness cannot be decided, because they lie outside every space
 * or in a space that is never collected. */
#define GCT_NO_GENERATION (GCT_LAST_GENERATION + 1)

/* The families of events without which the model of the heap would be wrong. */
#define GCT_HEAP_FAMILIES                                                            \
    (GCT_FAMILY_BIT(COLLECTION) | GCT_FAMILY_BIT(OBJECT) | GCT_FAMILY_BIT(TRACING) | \
     GCT_FAMILY_BIT(NAME))

/* The one word in a promise that is not a kind of event; see `logs_overwrites`. */
#define GCT_OVERWRITE_PROMISE "overwrite"

/* The `collector_design` event. Every member is zero if the trace has none. */
struct gct_declared_design {
    bool is_declared;
    enum gct_moves moves;
    enum gct_ageing ageing;
    enum gct_birth_colour births;
    unsigned barriers; /* of enum gct_barrier */
    bool marks_outside_collections;
    bool frees_without_tracing;
};

struct gct_guarantees {
    /* The events. A kind also counts as promised if the design has no such step. The promise of
     * `empty` stands for all three ways to free memory, and that of `wbarrier` for `store` too. */
    bool promised[GCT_FIRST_FOREIGN_KIND]; /* every event of this kind is logged */
    GPtrArray *unknown_promises; /* the first few promised words that name no kind of event */
    uint64_t promised_from;      /* the entry from which all of those promises hold */
    uint64_t lost_until_ns;      /* the end of a loss of events that began before the scope, or 0 */
    bool logs_overwrites;        /* every write to a slot is logged, even of a null */
    bool logs_collections;
    bool logs_single_frees; /* the trace has `free` events */
    bool logs_marks;        /* the trace has marks, or the collector itself has promised them */
    bool has_walks;         /* the trace has an independent walk of the heap */
    /* The trace has snapshots, and the moves before each one have given its objects the addresses
     * that it lists. */
    bool has_current_snapshots;
    bool describes_roots; /* the trace has `root_source` events, so some roots may be weak */
    bool logs_end_of_tracing;
    bool logs_pauses;             /* the trace has `world_stopped` and `world_restarting` events */
    bool logs_objects_at_start;   /* the level is `objects` where the scope begins */
    bool has_lost_runtime_events; /* so the events of handles and finalizers are incomplete */
    bool has_exact_order;

    /* The heap. */
    GArray *spaces;             /* of struct gct_space, as they are where the scope begins */
    uint8_t outside_generation; /* of the addresses that lie in no space */
    bool has_spaces;            /* a space is declared somewhere in the trace */
    uint8_t oldest_generation;
    bool has_generations;    /* false if the only generation merely has a number above 0 */
    bool may_have_immortals; /* the trace has `immortal` events, or may have had */
    bool starts_empty;       /* no object is older than the scope */

    /* The collector. */
    struct gct_declared_design design;
    bool has_second_design;  /* a later declaration differs from `design`, and is ignored */
    bool has_unknown_design; /* a declaration has a value that this release does not know */
    bool allocates_white;  /* an object that arrives during a collection dies unless it is marked */
    bool never_moves;      /* the trace shows or declares that no object moves */
    bool types_may_change; /* another type at the same address does not mean another object */
    bool is_untested_release; /* see struct gct_inferred_declarations */
    struct gct_deviations deviations;
    /* An unsized move is a `copy` that lacks the size or the type of its object. This set has the
     * source of each, divided by GCT_CACHE_SPAN_BYTES. It is NULL if there is none, or if
     * gct_guarantees_collect_unsized_moves has not been called. */
    GHashTable *unsized_sources;
};

/* Fills in `guarantees` during the driver's next pass, and then calls `done`. */
void gct_guarantees_collect(gct_driver *driver, struct gct_guarantees *guarantees,
                            void (*done)(void *state), void *state);
void gct_guarantees_clear(struct gct_guarantees *guarantees);

/* Call this right after gct_guarantees_collect to fill in `unsized_sources` in the same pass. Only
 * a replay that watches a few addresses needs them. */
void gct_guarantees_collect_unsized_moves(gct_driver *driver, struct gct_guarantees *guarantees);

/* Returns the first entry that is in scope and that no size limit has removed. */
static inline uint64_t gct_first_entry_of(const struct gct_context *context)
{
    return MAX(context->scope.first_entry, gct_reader_info(context->reader)->first_entry);
}

/* Whether a replay has to remember an object that starts here, to know its size when it moves. */
static inline bool gct_may_move_unsized(const struct gct_guarantees *guarantees, uint64_t start)
{
    return guarantees->unsized_sources &&
           g_hash_table_contains(guarantees->unsized_sources,
                                 GCT_KEY(start / GCT_CACHE_SPAN_BYTES));
}

static inline uint8_t gct_generation_of(int64_t logged)
{
    return logged < 0 ? GCT_NO_GENERATION : (uint8_t)MIN(logged, GCT_LAST_GENERATION);
}

static inline struct gct_space gct_space_of(const struct gct_heap_space_fields *declared)
{
    return (struct gct_space){gct_range_of(declared->start, declared->size),
                              gct_generation_of(declared->generation), declared->moving != 0,
                              .name_hash = g_str_hash(declared->name.text)};
}

/* Whether the collector has declared that every collection collects the whole heap. */
static inline bool gct_lacks_generations(const struct gct_guarantees *guarantees)
{
    return guarantees->design.is_declared && guarantees->design.ageing == GCT_NO_GENERATIONS;
}

/* Whether the trace shows, at every moment, which object is at an address. */
static inline bool gct_can_identify_objects(const struct gct_guarantees *guarantees)
{
    const bool *promised = guarantees->promised;
    return promised[GCT_EV_alloc] && promised[GCT_EV_copy] && promised[GCT_EV_empty];
}

/* Whether the events that mention an address are enough to know the objects there. They are not
 * if frees are unlogged, since an object then also ends when a neighbour is allocated over a part
 * of it. A `free`, or any event of a declared design, may mention only the first byte. */
static inline bool gct_can_filter_by_address(const struct gct_guarantees *guarantees)
{
    return gct_can_identify_objects(guarantees) && !guarantees->unsized_sources &&
           !guarantees->design.is_declared && !guarantees->logs_single_frees;
}

/* Whether the trace shows which objects survive a collection. */
static inline bool gct_can_decide_liveness(const struct gct_guarantees *guarantees)
{
    return gct_can_identify_objects(guarantees) && guarantees->promised[GCT_EV_pin] &&
           guarantees->promised[GCT_EV_mark] && guarantees->has_spaces &&
           (guarantees->logs_collections || !guarantees->design.is_declared);
}

#endif
