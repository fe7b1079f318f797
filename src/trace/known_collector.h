/* What is known about a collector whose traces do not describe it.
 *
 * A collector that calls the recorder declares its spaces and its promises in the trace. For one
 * that cannot, src/runtime supplies this description through `traits.collector`. The replay of the
 * heap learns nothing else about any particular collector.
 *
 * Such a collector is taken to have two generations: a nursery, and all other addresses. */
#ifndef GCT_TRACE_KNOWN_COLLECTOR_H
#define GCT_TRACE_KNOWN_COLLECTOR_H

#include "trace/driver.h"

/* The ways in which a collector's events deviate from their definitions in the event table. A
 * member that is zero means that there is no such deviation. */
struct gct_deviations {
    /* Objects above this size never move and lie in no block, and their allocation is logged
     * twice. */
    uint64_t large_bytes;
    uint64_t pinned_size_slack;    /* `alloc_pinned` may overstate a size by this many bytes */
    uint64_t store_slot_slack;     /* `wbarrier` may give an address this far above the true slot */
    uint64_t nursery_growth;       /* the nursery may grow to this many times its first size */
    bool has_unlogged_allocations; /* some old objects in blocks have no allocation event */
    bool has_unlogged_scans;       /* objects of some types are scanned without any event */
};

/* What a trace would declare if it could, as inferred from its events. */
struct gct_inferred_declarations {
    bool promised[GCT_FIRST_FOREIGN_KIND]; /* every event of this kind is logged */
    uint64_t nursery_start;
    uint64_t nursery_size; /* 0 if the nursery was not found */
    bool logs_pauses;
    bool logs_end_of_tracing;
    bool shows_start_of_run;  /* the first event in scope is the first that the process logged */
    bool may_be_reordered;    /* threads may be out of order, whatever the trace says */
    bool is_untested_release; /* the events may come from another release than `tested_release` */
};

typedef void gct_inference_callback(void *state, const struct gct_inferred_declarations *inferred);

struct gct_known_collector {
    const char *name;
    const char *tested_release; /* the release on which this knowledge was observed */
    struct gct_deviations deviations;
    bool allocates_white; /* an object that arrives during a collection dies unless it is marked */
    bool may_declare;     /* the trace may have declarations too, so it is worth searching */
    /* Adds one consumer to the driver, which calls `done` when it finishes. */
    void (*infer)(gct_driver *driver, gct_inference_callback *done, void *state);
};

#endif
