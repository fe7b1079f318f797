/* A profile is what a trace says about the program, as opposed to its collector: allocations,
 * calls, CPU samples, runtime events, loaded code, counters and coverage. The commands `allocs`,
 * `calls`, `cpu`, `export`, `report` and `mprof-report` each ask for the parts that they need.
 *
 * All parts are collected in one pass, because allocations and runtime events that have no stack of
 * their own take their site from the open calls. If the trace has CPU samples or changes of level,
 * a short earlier pass reads the names of code and those changes.
 *
 * A call is counted if it begins in scope, and is timed for as long as it is in scope. The scope
 * does not apply to coverage, to heap activity, or to the inventory except for compiled code.
 * Counters belong to the whole process, so the scope's choice of threads does not apply to them. */
#ifndef GCT_ANALYZE_PROFILE_PROFILE_H
#define GCT_ANALYZE_PROFILE_PROFILE_H

#include "analyze/profile/allocations.h"
#include "analyze/profile/call_tracker.h"
#include "analyze/profile/coverage.h"
#include "analyze/profile/cpu_samples.h"
#include "analyze/profile/inventory.h"
#include "analyze/profile/runtime_counters.h"
#include "analyze/profile/runtime_events.h"
#include "analyze/profile/unsampled.h"
#include "trace/completeness.h"

/* What a profile records in its `stacks`. It has one such tree, so only one choice applies. */
enum gct_profile_stacks {
    GCT_NO_STACKS,
    /* The innermost `max_frames` frames of every call, allocation and runtime event. */
    GCT_STACKS_OF_EVENTS,
    /* Each pair of a caller and its callee; see GCT_CALLS_TIMED_BY_CALLER. */
    GCT_STACKS_OF_CALLERS,
    /* Whole stacks, weighted by calls and self time; see GCT_CALLS_WEIGHTED. */
    GCT_STACKS_BY_CALL_TIME,
    /* Whole stacks, weighted by objects and bytes; see type_split.h. This needs the allocations by
     * type. */
    GCT_STACKS_BY_ALLOCATION
};

/* Is told what each event in scope adds to the profile, and when. Set all its functions, or none.
 */
struct gct_profile_observer {
    void (*allocation)(void *state, uint64_t time_ns, enum gct_allocs_by by,
                       const struct gct_added_allocation *added);
    /* With GCT_STACKS_BY_ALLOCATION; see gct_type_split_add_sample. */
    void (*allocation_stack)(void *state, uint64_t time_ns, const struct gct_stack *stack,
                             uint64_t size, uint64_t bytes);
    void (*cpu_sample)(void *state, uint64_t time_ns, const struct gct_count *tally);
    void *state;
};

struct gct_profile_options {
    bool allocations[GCT_ALLOCS_GROUPINGS];
    bool calls;
    bool cpu;
    bool runtime;          /* runtime events, inventory, heap activity, counters and coverage */
    bool runtime_sites;    /* also find the sites and types of the runtime events */
    bool counter_readings; /* keep every reading of a counter, and not only the last */
    bool raw_cpu_stacks;   /* see gct_sample_resolver_new */
    bool keeps_ids_apart;  /* see gct_methods_new */
    bool separates_generated_code; /* see gct_attributions_separate_generated_code */
    enum gct_profile_stacks stacks;
    size_t max_frames;                 /* for GCT_STACKS_OF_EVENTS; at least 1 */
    struct gct_call_observer observer; /* optional; it needs `calls` */
    struct gct_profile_observer additions;
    /* Optional; it needs `calls`. This stands for gct_pause_triggers_collect, and saves following
     * the calls twice. */
    struct gct_pauses *triggered;
};

struct gct_call_totals {
    bool is_known; /* false if calls were not being recorded */
    uint64_t count;
    uint64_t methods;    /* how many different methods were called */
    uint64_t time_ns;    /* inside any call, summed over the threads */
    uint64_t unmatched;  /* see struct gct_call_tracker */
    uint64_t unfinished; /* see struct gct_call_tracker */
};

struct gct_heap_activity {
    uint64_t moves;     /* of objects */
    uint64_t resizes;   /* of the heap */
    uint64_t max_bytes; /* the largest size of the heap */
};

/* A part that was not asked for is empty, or NULL where a comment says so. */
typedef struct gct_profile {
    struct gct_methods *methods; /* with the calls and times of each */
    gct_stack_tree *stacks;
    struct gct_allocations *allocations[GCT_ALLOCS_GROUPINGS]; /* NULL unless asked for */
    /* With GCT_STACKS_OF_EVENTS, this counts allocated bytes. In its keys, `what` is the name of
     * the type and `where` is the stack. */
    struct gct_counts bytes_by_stack;
    /* These two are set only with GCT_STACKS_BY_ALLOCATION. */
    bool allocation_stacks_are_estimated;
    bool allocation_stacks_come_from_calls;

    struct gct_call_totals calls;
    struct gct_cpu_samples cpu;
    gct_unsampled *unsampled; /* NULL unless `cpu` was asked for */
    struct gct_runtime_events events;
    struct gct_inventory inventory;
    struct gct_heap_activity heap;
    struct gct_runtime_counters counters;
    struct gct_coverage coverage;
    struct gct_completeness completeness;

    void *collector; /* private */
} gct_profile;

/* The profile is filled in when the driver has run, and must not be read before. If it is freed
 * before, the driver must not be run. */
gct_profile *gct_profile_collect(gct_driver *driver, const struct gct_profile_options *options);
void gct_profile_free(gct_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_profile, gct_profile_free)

#endif
