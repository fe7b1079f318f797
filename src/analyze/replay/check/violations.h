/* A finding of `check`, and the kinds of violation that it can describe. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_VIOLATIONS_H
#define GCT_ANALYZE_REPLAY_CHECK_VIOLATIONS_H

#include "analyze/replay/check/diagnosis/faults.h"
#include "analyze/replay/check/rules.h"
#include "analyze/replay/model/collector_state.h"

/* What went wrong. Several violations may break the same rule. Each comment says what the finding's
 * evidence is, in order, and which of its details are set. */
enum gct_violation {
    /* The event names an object wrongly. All of these set `slot`, `holder` and `destination` if the
     * event has them, and `range` to the object as the event gives it. */
    GCT_NO_OBJECT_THERE,   /* no evidence */
    GCT_INTERIOR_ADDRESS,  /* the arrival of the object at `other_address`; `arrival` */
    GCT_WRONG_SIZE,        /* the arrival; `arrival`, `object_size` */
    GCT_USED_AFTER_DEATH,  /* the arrival, the end of tracing; `decided_by` */
    GCT_USED_AFTER_MOVE,   /* the move */
    GCT_PINNED_AFTER_MOVE, /* the move */
    GCT_COPIED_TWICE,      /* the first copy */

    /* An object is allocated or moved when or where it must not be. */
    GCT_OVERWRITTEN,         /* the arrival; `arrival`, `object_size`, `range` of the new object */
    GCT_ALLOCATED_IN_PAUSE,  /* the start of the pause */
    GCT_MOVED_OUTSIDE_PAUSE, /* the end of the last pause; `destination` */
    GCT_MOVED_AFTER_PIN,     /* the pin; `destination` */
    GCT_MOVED_IMMOVABLE,     /* the arrival; `destination` */

    /* Tracing goes wrong. */
    GCT_MARKED_OUTSIDE_COLLECTION, /* no evidence */
    GCT_MARKED_TWICE,              /* the first mark */
    GCT_SLOT_OUTSIDE_OBJECT,       /* the arrival; `slot`, `object_size` */
    GCT_STAGED_THEN_COPIED,        /* the `pin_stage`; `slot`, `destination` */
    GCT_STAGED_AFTER_MOVE,         /* the `pin_stage`; `slot` */
    GCT_STAGED_NOT_PINNED,         /* the `pin_stage`; `slot` */
    GCT_REACHED_NOT_TRACED,        /* the scan; `slot`, and `holder` unless the slot is a root */
    GCT_NEWBORN_NOT_TRACED,        /* the scan, the allocation during tracing; the same */
    GCT_NOT_MARKED_AGAIN,          /* the scan, the mark by an earlier collection; the same */
    GCT_LEFT_ON_WORK_LIST,         /* the enqueue */
    GCT_DEQUEUED_NOT_ENQUEUED,     /* the dequeue */
    GCT_DEQUEUED_NOT_SCANNED,      /* the dequeue */

    /* A reference is missed. All of these set `slot`. */
    GCT_NOT_REMEMBERED,         /* the arrival, if it is known; `holder` */
    GCT_STORE_NOT_SCANNED,      /* the store; `holder`, `has_moved`, `decided_by` */
    GCT_REMEMBERED_NOT_SCANNED, /* the `global_remset`; the same */
    GCT_SURVIVOR_NOT_SCANNED,   /* the scan by an earlier collection; the same */
    GCT_STORE_NOT_KEPT,         /* the store, from before an earlier collection; the same */
    GCT_STORE_NOT_TRACED,       /* the store; `holder`, `decided_by` */
    GCT_HOLDER_LEFT_GRAY,       /* the same */
    GCT_OVERWRITTEN_NOT_MARKED, /* the store; `holder` */
    GCT_STORED_NOT_MARKED,      /* the store; `holder` */
    GCT_SLOT_NOT_UPDATED,       /* the scan, the move */
    GCT_MOVED_AFTER_MARK,       /* the mark, the move */
    GCT_LINK_NOT_UPDATED,       /* the setting of the link */
    GCT_LINK_TO_DEAD_OBJECT,    /* the setting of the link */

    /* A reference outlasts its target. All of these have the setting of the reference as evidence,
     * and set `fate`, `lost_at` and `decided_by`. */
    GCT_LINK_STALE,           /* `slot` */
    GCT_SLOT_STALE,           /* `slot`, `holder` */
    GCT_ROOT_STALE,           /* `slot` */
    GCT_HANDLE_STALE,         /* `handle` */
    GCT_PINNING_HANDLE_STALE, /* `handle` */

    /* An ephemeron or a finalizer loses its object. */
    GCT_EPHEMERON_VALUE_LOST, /* the visit; `holder` is the table, and `other_address` the key */
    GCT_QUEUED_WHEN_GONE,     /* no evidence */
    GCT_FINALIZED_WHEN_GONE,  /* no evidence */
    GCT_FREED_WHILE_QUEUED,   /* the `finalizer_queue`; `lost_at` */

    /* A walk reaches an object that proves to be lost. All of these set `slot` and `holder`. */
    GCT_REACHABLE_NOT_MARKED, /* the walk's reference; `is_weak` */
    GCT_REACHABLE_FREED,      /* the walk's reference, the free; `is_weak` */
    GCT_REACHABLE_REPLACED,   /* the store, the arrival of the object now there; `value_id` */

    /* Memory is freed wrongly. All but the last set `range` to what was freed. */
    GCT_FREED_AFTER_MARK,         /* the mark */
    GCT_FREED_AFTER_PIN,          /* the pin */
    GCT_FREED_AFTER_MOVE,         /* the move */
    GCT_FREED_AFTER_PROMOTION,    /* the `promote` */
    GCT_FREED_AFTER_RESURRECTION, /* the `resurrect` */
    GCT_FREED_BORN_BLACK,         /* the allocation */
    GCT_FREED_IMMORTAL,           /* the `immortal` */
    GCT_FREED_BEFORE_TRACING,     /* the arrival */
    GCT_FREED_IN_PART,            /* the arrival; `object_size` */
    GCT_NOT_SWEPT,                /* the arrival, the end of tracing; `decided_by` */

    /* A block is misused. All of these set `range` to the block or to the new object. */
    GCT_OUTSIDE_ANY_BLOCK,   /* no evidence */
    GCT_BLOCK_NOT_ALLOCATED, /* no evidence */
    GCT_BLOCK_OVER_BLOCK,    /* the allocation of the block at `other_address` */
    GCT_BLOCK_FREED_IN_USE,  /* the arrival of the object; `arrival` */
    GCT_BLOCK_STATE_DIFFERS, /* the last change of state; `logged_state`, `known_state` */
    GCT_VIOLATIONS
};

/* What became of the target of a stale reference. */
enum gct_target_fate { GCT_TARGET_DEAD, GCT_TARGET_FREED, GCT_TARGET_MOVED };

/* How an object came to its address. */
enum gct_arrival { GCT_BY_ALLOCATION, GCT_BY_MOVE, GCT_BY_DISCOVERY };

/* The model forgets an object once it is gone, and cannot see ahead. So a rule may ask for one of
 * these to be looked up in a further pass. */
enum gct_lookup {
    GCT_NO_LOOKUP,
    GCT_LOOK_BACK, /* for the last object that was at the address */
    GCT_LOOK_AHEAD /* for what became of the object that is there */
};

/* The result of such a look-up. An entry that was not found is GCT_NO_ENTRY. */
struct gct_address_history {
    enum gct_lookup lookup; /* GCT_NO_LOOKUP if none was made, and then the rest means nothing */
    uint64_t arrived_at;    /* only when looking back */
    uint64_t vtable;        /* of the object that arrived then */
    uint64_t moved_at;
    uint64_t moved_to;
    uint64_t freed_at;
    bool was_unloaded;       /* the object was unloaded at `freed_at` */
    bool was_destroyed;      /* the destruction of the heap had begun by then */
    uint64_t freed_again_at; /* the last time that its memory was freed, if that was later */
};

/* The earlier entries that, with the finding's own, show the violation. */
struct gct_evidence {
    size_t count;
    uint64_t entries[6];
};

#define GCT_EVIDENCE(...) \
    ((struct gct_evidence){sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), {__VA_ARGS__}})

#define GCT_MAX_INVOLVED 3
#define GCT_NO_OFFSET UINT64_MAX

struct gct_finding {
    /* The rule fills these in. */
    enum gct_check_rule rule;
    enum gct_violation violation;
    uint64_t address;                    /* of the object or block that the finding is about */
    uint64_t vtable;                     /* 0 if it is unknown */
    uint64_t involved[GCT_MAX_INVOLVED]; /* other addresses that the fault touches; 0 for none */
    struct gct_evidence evidence;        /* a look-up appends to it */
    enum gct_lookup wanted_lookup;

    /* The details, of which each violation sets only some. */
    uint64_t slot;
    uint64_t holder;      /* the object that contains the slot */
    uint64_t destination; /* of a copy */
    uint64_t other_address;
    uint64_t object_size;
    struct gct_address_range range;
    struct gct_collection_id decided_by; /* the collection that found the object unreachable */
    uint64_t value_id; /* of the object that the slot means, if another one is at its address now */
    uint64_t lost_at;  /* the entry at which the object met its fate */
    uint64_t handle;
    int64_t logged_state;
    int64_t known_state;
    enum gct_arrival arrival;
    enum gct_target_fate fate;
    bool has_moved;
    /* The object was used, but was not seen in the slot; see suspicions.h. */
    bool may_have_been_cleared;
    bool is_weak;         /* the slot holds a weak reference */
    bool lacks_holder;    /* the slot is no root, but its holder is unknown */
    bool is_about_holder; /* the object is the one that a store wrote to, and not the value */
    bool is_newer_than_snapshot; /* the reference was set after a snapshot's marking had begun */

    /* gct_add_finding fills these in, from the event at which the violation became certain. */
    uint64_t entry;
    uint64_t time_ns;
    unsigned event_kind;
    struct gct_cycle_position position;
    struct gct_collection_id collection; /* the innermost one under way */
    struct gct_finding *cause;           /* NULL if this is a first cause */
    uint64_t holder_id; /* 0 if the slot has no holder, or the model does not have it */
    uint64_t holder_vtable;
    uint64_t holder_offset; /* of the slot; GCT_NO_OFFSET unless that lies inside the holder */
    uint64_t consequences;
    bool is_withdrawn;

    struct gct_address_history history; /* looked up only for first causes */
    struct gct_diagnosis diagnosis;     /* made only for the earliest of those */
};

#endif
