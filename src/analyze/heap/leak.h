/* One row of the `leaks` analysis: a set of objects that has grown. It is described by a cluster of
 * samples, by a suspect in the snapshots, or by both. */
#ifndef GCT_ANALYZE_HEAP_LEAK_H
#define GCT_ANALYZE_HEAP_LEAK_H

#include "analyze/heap/growth.h"
#include "analyze/heap/holders.h"
#include "analyze/heap/leak_curve.h"
#include "analyze/heap/leak_stacks.h"

#define GCT_AGE_PERIODS 10U

/* The objects of one type within a leak. */
struct gct_leak_part {
    int64_t growth; /* in bytes */
    const char *type;
    double count;                    /* at the end */
    double count_growth;             /* 0 if the count has fallen */
    const struct gct_location *site; /* NULL if it is unknown */
    struct gct_leak_stacks stacks;
};

struct gct_leak {
    int64_t growth; /* in bytes */
    enum gct_trend trend;
    bool is_unproven;     /* no full collection shows that the objects are more than garbage */
    bool awaits_timeouts; /* it is held by timeouts of the library, and so is freed in time */
    bool is_pile;      /* the samples show many objects from all over the run, and hardly a death */
    bool is_estimated; /* `growth` comes from samples */
    double bytes;      /* of its objects at the end */
    double bytes_per_second; /* 0 if it is unknown */
    const char *type;        /* that of the part after which it is named */
    gct_keyed_array parts;   /* of struct gct_leak_part; in the end, the largest growth is first */
    struct gct_leak_stacks stacks;
    /* Where the named type is allocated or, if that is unknown, where most of the bytes are. It is
     * NULL if that is unknown too. */
    const struct gct_location *site;
    struct gct_leak_curve curve;

    /* These members need followed samples. */
    bool has_ages;
    uint64_t ages[GCT_AGE_PERIODS]; /* the live bytes by the tenth of the run of their birth */
    uint64_t periods_ns[GCT_AGE_PERIODS + 1]; /* the times at which those tenths begin and end */
    uint64_t median_age_ns;

    /* These members need a snapshot. Without one, the route has no steps. */
    struct gct_route route;
    uint64_t retained;
    uint64_t ambiguous_bytes;        /* of the members that are held ambiguously */
    struct gct_size_history history; /* of the members' own sizes */
    gct_holders *holders;            /* NULL for all but the largest few leaks */
};

/* The weights in a damaged trace can add up to any number, so this has an upper bound. */
static inline int64_t gct_whole_bytes(double estimate)
{
    return (int64_t)CLAMP(estimate + 0.5, 0, 0x1p62);
}

/* Returns an empty array of struct gct_leak, which frees its items. */
GArray *gct_leak_list_new(void);

struct gct_leak gct_leak_new(enum gct_trend trend);
void gct_leak_clear(struct gct_leak *leak);

static inline struct gct_leak *gct_leak_at(const GArray *leaks, guint index)
{
    return &g_array_index(leaks, struct gct_leak, index);
}

static inline struct gct_leak_part *gct_leak_part_at(const struct gct_leak *leak, guint index)
{
    return &g_array_index(leak->parts.items, struct gct_leak_part, index);
}

static inline bool gct_has_route(const struct gct_leak *leak)
{
    return leak->route.steps != NULL;
}

static inline bool gct_is_mostly_ambiguous(const struct gct_leak *leak)
{
    return leak->ambiguous_bytes > leak->retained / 2;
}

/* Returns the part of this type, and adds it if it is new. Within one leak, equal names must be the
 * same pointer. */
struct gct_leak_part *gct_leak_part_of(struct gct_leak *leak, const char *type);

/* Counts a sampled allocation towards the stacks of the leak and of its part. */
void gct_leak_add_stack(struct gct_leak *leak, const char *type, uint64_t stack, uint64_t size,
                        uint64_t weight);

/* Sets the ages, and a curve from the births, from the indexes of the leak's live samples. `now` is
 * a value of the clock. */
void gct_leak_set_ages(struct gct_leak *leak, const gct_lifetimes *lifetimes, GArray *samples,
                       uint64_t now);

/* Sets the rate for a growth that was seen from one value of the clock to another. */
void gct_leak_set_rate(struct gct_leak *leak, const gct_lifetimes *lifetimes, uint64_t from,
                       uint64_t until);

/* Names the stacks and the sites, and sorts the parts. No part can be added afterwards. */
void gct_leak_finish(struct gct_leak *leak, const gct_names *names);

const struct gct_leak_part *gct_named_part(const struct gct_leak *leak);

/* Returns the stack that goes with the leak's site, or NULL if it is unknown. */
const struct gct_leak_stack *gct_stack_of_leak(const struct gct_leak *leak);

/* Describes a cluster by its samples alone. */
struct gct_leak gct_leak_of_cluster(const gct_sampled_growth *sampled, uint32_t cluster);

#endif
