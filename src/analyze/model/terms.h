/* The terms on which a trace is replayed: what it says, or its collector is known to do, about its
 * heap and its events. The model and the rules learn nothing else about a collector. */
#ifndef GCT_ANALYZE_MODEL_TERMS_H
#define GCT_ANALYZE_MODEL_TERMS_H

#include "analyze/model/extents.h"
#include "analyze/scan.h"

/* Older generations count as the last. The one after it is for objects whose survival cannot be
 * judged: those outside every space, and in a space that is never collected. */
#define GCT_LAST_GENERATION 6
#define GCT_NO_GENERATION (GCT_LAST_GENERATION + 1)

/* The families of events without which the model of the heap would be wrong. */
#define GCT_HEAP_FAMILIES                                                            \
    (GCT_FAMILY_BIT(COLLECTION) | GCT_FAMILY_BIT(OBJECT) | GCT_FAMILY_BIT(TRACING) | \
     GCT_FAMILY_BIT(NAME))

struct gct_space {
    struct gct_extent extent;
    uint8_t generation;
    bool moving;
    bool has_blocks; /* one has been seen in it */
};

/* Where a collector's events depart from their definitions. Zero means that they do not. */
struct gct_quirks {
    uint64_t large_bytes;       /* bigger objects never move, lie in no block and are born twice */
    uint64_t pinned_size_slack; /* `alloc_pinned` may overstate a size by this much */
    uint64_t store_slot_slack;  /* `wbarrier` may name a slot this much too high */
    uint64_t nursery_growth;    /* the space of generation 0 may grow to this many times its size */
    bool silent_births;         /* some old objects in blocks have no birth */
    bool silent_scans;          /* objects of some types are scanned without events */
};

struct gct_terms {
    bool promised[GCT_FIRST_FOREIGN_KIND]; /* every event of this kind is logged */
    uint64_t promised_from;                /* the entry from which all of those promises hold */
    GArray *spaces;                        /* of struct gct_space, as the scope begins */
    struct gct_space outside;              /* stands for all other addresses */
    bool has_spaces;                       /* anywhere in the trace */
    uint8_t oldest_generation;
    bool logs_end_of_tracing;
    bool logs_pauses;     /* both when the world has stopped and that it is about to restart */
    bool marks_newcomers; /* what arrives during a collection needs a mark; else it may be spared */
    bool logs_objects_at_start; /* the level is `objects` as the scope begins */
    uint64_t lost_until_ns;     /* the end of a loss that began before the scope, or 0 */
    bool starts_empty;          /* no object is older than the scope */
    bool exact_order;
    bool never_moves; /* the trace shows or declares that no object moves */
    /* The cells of GCT_EXTENT_CELL_BYTES from which an object moves without the event giving its
     * size and type. NULL until gct_terms_find_unsized_moves has found one. */
    GHashTable *unsized_sources;
    struct gct_quirks quirks;
    const char *advice; /* on getting the events that the trace lacks */
    const char *caveat; /* on how far these terms can be trusted, or NULL */
};

void gct_terms_find(struct gct_terms *terms, const struct gct_subject *subject);
void gct_terms_clear(struct gct_terms *terms);

/* Reads all moves to fill in `unsized_sources`. */
void gct_terms_find_unsized_moves(struct gct_terms *terms, const struct gct_subject *subject);

/* Whether a replay has to remember an object that starts here, to know its size when it moves. */
static inline bool gct_may_move_unsized(const struct gct_terms *terms, uint64_t start)
{
    return terms->unsized_sources &&
           g_hash_table_contains(terms->unsized_sources, GCT_KEY(start / GCT_EXTENT_CELL_BYTES));
}

/* For gct_terms_find: what an SGen trace would declare, if it could. */
void gct_terms_of_sgen(struct gct_terms *terms, const struct gct_subject *subject);

static inline uint8_t gct_generation_of(int64_t logged)
{
    return logged < 0 ? GCT_NO_GENERATION : (uint8_t)MIN(logged, GCT_LAST_GENERATION);
}

static inline struct gct_space gct_space_of(const struct gct_heap_space_fields *declared)
{
    return (struct gct_space){gct_extent_of(declared->start, declared->size),
                              gct_generation_of(declared->generation), declared->moving != 0,
                              false};
}

/* Whether the trace tells which object is at an address, at every moment. */
static inline bool gct_terms_identify(const struct gct_terms *terms)
{
    const bool *promised = terms->promised;
    return promised[GCT_EV_alloc] && promised[GCT_EV_copy] && promised[GCT_EV_empty];
}

/* Whether the events that mention an address are enough to know its objects. If deaths are not
 * logged, an object also ends when a neighbour is born over a part of it. */
static inline bool gct_terms_allow_search(const struct gct_terms *terms)
{
    return gct_terms_identify(terms) && !terms->unsized_sources;
}

/* Whether it tells which objects survive a collection. */
static inline bool gct_terms_judge(const struct gct_terms *terms)
{
    return gct_terms_identify(terms) && terms->promised[GCT_EV_pin] &&
           terms->promised[GCT_EV_mark] && terms->has_spaces;
}

#endif
