/* Finds out how the value of a dangling reference was lost, and what the collector and the program
 * had done with the reference and its holder by then. faults.h defines the terms.
 *
 * The first replay cannot keep this for every slot. So the trace is replayed again up to the
 * findings, now that it is known which objects matter. A replay of the whole heap knows the age,
 * the liveness and the earlier addresses of each of them.
 *
 * Every point in time here is an entry, and 0 means never. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_LOSS_HISTORY_H
#define GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_LOSS_HISTORY_H

#include "analyze/replay/check/violations.h"
#include "analyze/replay/model/object_map.h"

/* The last time that each of these happened. */
struct gct_last_seen {
    uint64_t program_ran_at;
    uint64_t root_scanned_at; /* any root */
    uint64_t roots_began_at;  /* the first such scan since the outer collection began */
    uint64_t holder_survived_at;
    uint64_t holder_marked_early_at; /* between two collections */
    uint64_t holder_enqueued_at;
    uint64_t holder_scan_began_at;
    uint64_t holder_scanned_at; /* any part of it */
    uint64_t holder_young_at;   /* a collection began while the holder was in generation 0 */
    uint64_t holder_old_since;  /* the first collection after that one began */
    uint64_t slot_scanned_at;   /* with any value */
    uint64_t value_scanned_at;  /* in any slot or root */
    uint64_t value_overwritten_at;
    uint64_t value_queued_at; /* for its finalizer */
    /* A walk reached the value only weakly, and the program neither allocated nor stored between
     * that and the beginning of the outer collection. */
    uint64_t only_weak_at;
    struct gct_walked_reference walked; /* the last walk's strong reference to the value */
    uint64_t walked_slot_scanned_at;
    uint64_t walked_value_id; /* of the object that a walk last found in the reference */
};

/* The signs that the reference held one particular value. */
struct gct_reference_signs {
    uint64_t stored_at;
    /* A store into another slot outside the same holder, whose contents may have been moved since,
     * as when a table grows. */
    uint64_t stored_nearby_at;
    uint64_t scanned_at;
    uint64_t first_walked_at;
};

struct gct_losing_collection {
    struct gct_collection_id id; /* if this is not known, the trace does not show the collection */
    uint64_t began_at;
    uint64_t traced_at; /* the end of its tracing; for a move, when the slot was last open to it */
    uint64_t previous_at;      /* the last end of a collection or of a walk before it */
    uint8_t holder_generation; /* when it began */
    struct gct_last_seen seen; /* at `traced_at` */
};

enum gct_loss {
    GCT_NOT_LOST,
    GCT_LOST_UNMARKED,
    GCT_LOST_BY_MOVE,
    GCT_LOST_BY_REALLOCATION,
    GCT_LOST_ALIVE,    /* it was freed although the trace shows that it was alive */
    GCT_LOST_BY_COUNT, /* it was freed outside any collection, as the design allows */
    GCT_LOST_BY_FREE   /* it was freed, and the trace does not show whether it was marked */
};

struct gct_loss_history {
    /* The caller sets these, and leaves the rest zero. */
    const struct gct_finding *finding;
    bool has_reference; /* the finding names a root or a holder */
    bool is_root;
    bool is_from_program; /* the finding is about a value that the program stores or uses */

    struct gct_object holder; /* its latest stay; the `id` is 0 if it was not seen */
    uint64_t holder_first_collected_at;
    uint64_t gap_at;         /* the last gap in the events */
    bool is_field_traced;    /* the same field of some object of the holder's type was scanned */
    bool logs_null_scans;    /* a slot of some object was scanned although it was null */
    bool has_stores;         /* a store into some object was logged */
    bool has_stores_in_type; /* and one into an object of the holder's type */
    bool has_weak_slots;     /* a walk found a weak reference in the holder */
    bool has_pauses;         /* the trace shows the collector's steps or pauses */
    bool copies_ranges;      /* the program has stored references without naming them */

    enum gct_loss loss;
    uint64_t lost_at;
    bool was_compacted;      /* it moved when no collection was tracing */
    struct gct_object value; /* as it was when it was lost */
    struct gct_losing_collection collection;
    struct gct_reference_signs signs;

    /* For a finding about a scan: when the object in which the slot lay moved, died or was freed,
     * if the slot seems to have been remembered from before that. */
    uint64_t slot_vacated_at;

    /* What came after the loss. */
    uint64_t freed_at;
    bool is_in_same_sweep; /* the collector has worked without a break from then to the finding */
    uint64_t used_at;
    uint64_t walked_slot_found_at; /* a walk found the slot of `collection.seen.walked` again */
    uint64_t stored_later_at;      /* the lost address was stored into the reference */
    uint64_t walk_missed_at;       /* a walk began that reached any holder, but not that address */
    uint64_t program_ran_at;
};

/* Fills in the histories. This takes a pass, in which each event costs time for each history. */
void gct_look_up_losses(const struct gct_context *context, const struct gct_guarantees *guarantees,
                        struct gct_loss_history *histories, size_t count);

#endif
