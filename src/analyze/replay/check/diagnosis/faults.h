/* The diagnosis of a finding about a dangling reference: which step of the collector, or of the
 * program, made the reference dangle.
 *
 * The value is the object that the reference meant. It is lost when a collection leaves it
 * unmarked, when it is freed, or when it moves. The holder is the object that has the reference. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_FAULTS_H
#define GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_FAULTS_H

#include "analyze/replay/model/collector_state.h"

/* Each comment says what the diagnosis's `first` and `second` entries are, if it has them. */
enum gct_fault {
    GCT_NOT_DIAGNOSED,

    /* Tracing misses the reference. */
    GCT_FAULT_ROOT_NOT_SCANNED,
    GCT_FAULT_ROOT_MISSED_AT_END, /* the first scan of any root */
    GCT_FAULT_ROOT_NOT_RESCANNED, /* the last scan of the root, or else of any root */
    GCT_FAULT_HOLDER_NOT_SCANNED, /* the holder's mark, pin or move */
    GCT_FAULT_EARLY_MARK_DROPPED, /* the holder's mark from between two collections */
    GCT_FAULT_IMMORTAL_NOT_SCANNED,
    GCT_FAULT_FIELD_NOT_TRACED, /* the scan of the holder */
    GCT_FAULT_VALUE_NOT_MARKED, /* the scan of the reference */
    GCT_FAULT_SLOT_NOT_UPDATED, /* the scan of the reference */
    GCT_FAULT_MISSED_BY_COMPACTION,
    GCT_FAULT_QUEUED_UNMARKED,          /* the `finalizer_queue` */
    GCT_FAULT_WRITTEN_AFTER_SCAN,       /* the scan of the slot, with another value */
    GCT_FAULT_EARLIER_ROOT_NOT_SCANNED, /* the last walk's reference from that root */
    GCT_FAULT_WEAK_NOT_PROCESSED,
    GCT_FAULT_OLD_WEAK_NOT_PROCESSED,

    /* The collector follows a reference that the program no longer has. */
    GCT_FAULT_STALE_SLOT,      /* the move, death or free of the object in which the slot lay */
    GCT_FAULT_STALE_REFERENCE, /* a walk that did not reach the value */

    /* A minor collection misses a reference from an old holder. */
    GCT_FAULT_OLD_STORE_NOT_LOGGED,
    GCT_FAULT_OLD_STORE_FORGOTTEN,   /* the store */
    GCT_FAULT_OLD_SLOT_DROPPED,      /* an earlier collection's scan of the reference */
    GCT_FAULT_PROMOTED_SLOT_DROPPED, /* a sign of the reference from when the holder was young */

    /* The program hides the value from a marker that runs beside it. */
    GCT_FAULT_MARKING_STORE_NOT_LOGGED, /* the scan of the holder */
    GCT_FAULT_MARKING_STORE_IGNORED,    /* the scan or the birth of the holder, the store */
    GCT_FAULT_BLACK_BIRTH_NOT_SCANNED,  /* the birth of the holder */
    GCT_FAULT_OVERWRITE_NOT_LOGGED,
    GCT_FAULT_OVERWRITE_IGNORED,    /* the store */
    GCT_FAULT_WEAK_READ_UNMARKED,   /* a walk that reached the value only weakly */
    GCT_FAULT_HOLDER_NOT_RESCANNED, /* its last scan; a minor collection can have this fault too */
    GCT_FAULT_BORN_UNMARKED,        /* the birth of the value */
    GCT_FAULT_PROMOTED_UNMARKED,    /* the promotion of the value */

    /* The value is freed without having been found dead. */
    GCT_FAULT_SWEPT_ALIVE, /* its mark or arrival */
    GCT_FAULT_FREED_BY_COUNT,
    GCT_FAULT_FREED_TWICE,

    /* The value is rightly lost, and its old address is used all the same. */
    GCT_FAULT_REALLOCATED,
    GCT_FAULT_FREED_BEFORE_REFERRER, /* its free, and a walk that did not reach it or 0 */

    /* The value was in no slot or root when it was lost, and the program used it afterwards. */
    GCT_FAULT_UNROOTED,           /* a walk that did not reach it */
    GCT_FAULT_NOT_REVIVED,        /* a use after its death */
    GCT_FAULT_PROBABLY_UNROOTED,  /* no scan found it, but a reference may have been missed */
    GCT_FAULT_UNROOTED_OR_MISSED, /* the trace does not show which references there were */

    /* The trace does not log enough to tell several faults apart. */
    GCT_FAULT_ROOT_MISSED,
    GCT_FAULT_ROOT_MISCOUNTED, /* or missed, if the collector traces from roots */
    GCT_FAULT_FIELD_MISSED,
    GCT_FAULT_OLD_SLOT_MISSED,
    GCT_FAULT_FIELD_MISSED_IN_MARKING,
    GCT_FAULT_HIDDEN_FROM_SNAPSHOT,
    GCT_FAULT_FIELD_OR_BARRIER, /* the scan of the holder */

    GCT_FAULT_NEVER_AN_OBJECT,
    GCT_FAULTS
};

struct gct_walked_reference {
    uint64_t entry; /* 0 if there is none */
    uint64_t holder;
    uint64_t slot;
};

struct gct_diagnosis {
    enum gct_fault fault;
    uint64_t first; /* these two are entries, or 0 */
    uint64_t second;

    uint64_t lost_at;
    bool has_moved;                      /* the value was lost by moving, and not by dying */
    struct gct_collection_id collection; /* that lost it; not known if the trace does not show it */
    /* The trace leaves open whether the reference existed then, or was stored afterwards. */
    bool may_be_stored_later;
    bool was_found_dead;       /* the value was dead for a time before it was freed */
    bool marks_beside_program; /* the program ran, or may have run, while that collection traced */
    bool may_be_cleared_later; /* the value awaits the sweep of a collector that works in steps */
    bool has_weak_slots;       /* the holder may be an ephemeron */
    bool is_newer_than_holder; /* only the holder is older than the collection before that one */

    struct gct_walked_reference earlier; /* how the last walk before the loss reached the value */

    bool has_reference; /* the finding names a root or a holder */
    bool is_root;
    char field_name[64]; /* empty if the trace gives none */
};

#endif
