/* Adds up allocations by type, by the code that made them, or by thread.
 *
 * A trace can record an allocation in two ways. At the level `objects`, every allocation has an
 * alloc event: `alloc`, `alloc_pinned` or `alloc_degraded`, which all have the same fields. At the
 * levels `sampled` and `objects`, some allocations have an `alloc_sample`, which has a stack and
 * stands for a number of bytes. The level can change during a recording. Totals are counted from
 * alloc events where there are any, and estimated from the samples elsewhere. */
#ifndef GCT_ANALYZE_PROFILE_ALLOCATIONS_H
#define GCT_ANALYZE_PROFILE_ALLOCATIONS_H

#include "analyze/profile/attribution.h"
#include "base/numbering.h"
#include "trace/context.h"

/* The allocations of one type: all of them, or those of one site or thread. A group by line
 * or by stack has all types, and names the one with the most bytes. */
struct gct_allocation_group {
    const char *type; /* the vtable in hex, if the trace gives no name */
    const char *site; /* NULL if it is unknown, or groups are not split by code */
    /* In a group by site, this is the line that allocated most, and `other_lines` counts the rest.
     */
    struct gct_attribution code;
    unsigned other_lines;
    uint64_t thread;         /* 0 if it is unknown, or groups are not split by thread */
    const char *thread_name; /* or NULL */
    uint64_t count;
    uint64_t bytes;
    /* Only in a part: its number, and a number that it shares with the other parts of its group. */
    uint32_t part_number;
    uint32_t group_number;
};

/* A sample may stand for a fraction of an object, which is counted in these units. Sums of such
 * fractions are exact, so they do not depend on the order of adding. */
#define GCT_OBJECT_FRACTIONS 65536U

/* What one event added to one part. */
struct gct_added_allocation {
    uint32_t part_number; /* GCT_NONE if the event does not count */
    bool is_sample;
    uint64_t bytes;
    uint64_t objects;
    uint64_t object_fractions;
};

/* Returns what a sample adds, without the number of a part. */
struct gct_added_allocation gct_sampled_allocation(const struct gct_alloc_sample_fields *sample);

/* Returns the count of a part that has these sums. */
static inline uint64_t gct_rounded_objects(uint64_t objects, uint64_t fractions)
{
    return MIN(objects, UINT64_C(1) << 63) +
           (fractions + GCT_OBJECT_FRACTIONS / 2) / GCT_OBJECT_FRACTIONS;
}

struct gct_allocations {
    enum gct_allocs_by by;
    const gct_names *names;
    GArray *groups; /* of struct gct_allocation_group, with the most bytes first */
    GArray *parts;  /* the same, but each has only one type and one line */
    uint64_t count;
    uint64_t bytes;
    uint64_t batched_bytes; /* of the types that are batched; see struct gct_type_site */
    uint64_t samples;       /* how many samples went into the totals */
    bool is_known;          /* false if allocations were not being recorded in scope */
    bool is_estimated;
    bool counts_alloc_events;   /* false if the totals come from samples alone */
    bool sites_come_from_calls; /* no allocation has a stack, so the open calls give the sites */
    bool has_sites;             /* the trace has stacks or another source of sites */
    bool has_lines;
    bool misses_gc_level; /* part of the scope is at the level `gc`, which has no allocations */

    struct gct_allocation_sums *sums; /* private */
};

static inline const struct gct_allocation_group *
gct_allocation_group_at(const struct gct_allocations *allocations, size_t index)
{
    return &g_array_index(allocations->groups, struct gct_allocation_group, index);
}

/* Whether this grouping needs more than an allocation's type and thread. */
static inline bool gct_needs_stacks(const gct_names *names, enum gct_allocs_by by)
{
    return by == GCT_ALLOCS_BY_STACK || (gct_is_by_code(by) && !gct_types_have_sites(names));
}

/* Only samples have stacks, so totals by code come from the samples if there are any. */
static inline bool gct_counts_alloc_events(const struct gct_context *context, enum gct_allocs_by by)
{
    return gct_trace_has_alloc_events(context) &&
           !(gct_needs_stacks(context->names, by) && gct_trace_has(context, GCT_EV_alloc_sample));
}

/* Whether allocations that were grouped by site have any sites to show. */
static inline bool gct_has_allocation_sites(const struct gct_allocations *by_site)
{
    return by_site->has_sites && by_site->groups->len > 0;
}

/* gct_profile_collect uses the following functions to fill in a struct gct_allocations.
 * `level_changes` holds every `level_change` event of the trace, in or out of scope, and must last
 * until gct_allocations_finish. */
struct gct_allocations *gct_allocations_new(const struct gct_context *context,
                                            enum gct_allocs_by by, const GArray *level_changes,
                                            bool separates_generated_code);
void gct_allocations_add_kinds(const struct gct_allocations *allocations, gct_filter *filter);

/* Takes an alloc event or a sample in scope. `site` is NULL unless the sites come from calls. */
struct gct_added_allocation gct_allocations_add(struct gct_allocations *allocations,
                                                const struct gct_event *event, const char *site);
void gct_allocations_finish(struct gct_allocations *allocations);
void gct_allocations_free(struct gct_allocations *allocations);

#endif
