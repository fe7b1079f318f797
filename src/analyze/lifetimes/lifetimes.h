/* Reads what a trace says about its followed samples: when each was born, and when it died. This is
 * the main header of analyze/lifetimes.
 *
 * Ages are measured on the allocation clock, which counts the bytes allocated so far, so that idle
 * time and extra collections change nothing. A check is the recorder's look at the samples after
 * one collection. Only a full check proves that a sample is alive, since a partial one does not see
 * the deaths in the older generations. The files of this folder build on each other in this order:
 *
 *     trend.h       tests for lasting growth
 *     work_clock.h  a correction of the clock for ever larger copies
 *     lifetimes.h   the samples and the checks
 *     survival.h    whether the survivors among some samples pile up
 *     parts.h       the samples, grouped by type and site and judged in that way
 *     timeouts.h    the parts that a timeout of the library will free
 *     kinship.h     whether one part is likely to hold another
 *     forest.h      the parts that belong to the same leak
 *     clusters.h    the judgement on each such set of parts
 *     sampled_growth.h  the entry point to all of that */
#ifndef GCT_ANALYZE_LIFETIMES_LIFETIMES_H
#define GCT_ANALYZE_LIFETIMES_LIFETIMES_H

#include "analyze/lifetimes/work_clock.h"
#include "base/numbering.h"
#include "trace/driver.h"

struct gct_sample_check {
    uint64_t clock;
    uint64_t index;
    uint64_t entry;
    uint64_t clock_ns; /* when the clock reached its value */
    uint64_t proven;   /* the survivors that were born before this were alive then; 0 if partial */
    uint64_t time_ns;
    /* The weight of the samples that were not yet found dead. It is unknown for a check that a
     * `sample_table` has restated, whose entry is 0. */
    uint64_t followed_bytes;
};

struct gct_followed_sample {
    uint64_t number;
    uint64_t born;
    uint64_t died; /* the index of the check that found it dead, or UINT64_MAX */
    uint64_t size;
    uint64_t weight; /* the bytes that it stands for */
    uint32_t origin;
};

/* An estimate of a number of objects and their bytes. */
struct gct_estimate {
    double count;
    double bytes;
    double variance; /* of `bytes` */
};

struct gct_birth {
    uint64_t born;
    uint64_t bytes;
};

/* All the samples that have one type and one stack. */
struct gct_sample_origin {
    uint64_t vtable;
    const char *type;
    uint64_t stack;
    struct gct_estimate allocated;
    double dead_bytes;     /* the weight of all that have died, whether they are kept or not */
    uint32_t first_sample; /* its kept samples are consecutive, in order of birth */
    uint32_t sample_count;
    /* Each of these holds struct gct_birth, or is NULL. Close births are merged. */
    GArray *large_births;     /* the sizes of objects that are so large that they are all sampled */
    GArray *unchecked_births; /* the weights of the samples that came after the last check */
};

/* Where a sample is in a snapshot. */
struct gct_sample_place {
    uint64_t address;
    uint64_t number;
};

/* The places of the samples in one snapshot. */
struct gct_snapshot_samples {
    uint64_t first_entry; /* of its first `snapshot_sample` */
    GArray *places;
};

/* The types that were seen to refer to one type. */
struct gct_referrers {
    unsigned count;
    uint64_t last; /* a vtable */
};

/* Why the samples cannot be followed to the end of the scope. */
enum gct_lifetimes_gap {
    GCT_NO_GAP,
    GCT_GAP_LOST_EVENTS, /* the result ends at the last check before the loss */
    GCT_GAP_NO_START     /* the start of the trace is gone, and no `sample_table` makes up for it */
};

typedef struct gct_lifetimes {
    const struct gct_context *context;
    uint64_t start; /* the clock at the start of the scope */
    uint64_t start_ns;
    uint64_t end; /* the clock at the teardown, or at the end of the scope */
    enum gct_lifetimes_gap gap;
    gct_work_clock *work_clock;

    /* These hold struct gct_sample_check, for the checks in scope. The reviewed checks are a few
     * dozen full ones from before the teardown, spread over the clock and ending with the last. */
    GArray *checks;
    GArray *reviewed;
    struct gct_sample_check last_at_work;   /* of any kind; its index is 0 if there is none */
    struct gct_sample_check after_teardown; /* the first full one; likewise */

    /* To bound the memory, a dead sample is kept only if it was alive at one of those checks. */
    GArray *samples; /* of struct gct_followed_sample, by origin */
    GArray *origins; /* of struct gct_sample_origin */

    struct gct_numbering sample_indexes;  /* maps a sample's number to its index in `samples` */
    struct gct_numbering type_references; /* see gct_type_refers_to */
    gct_keyed_array referrers;            /* of struct gct_referrers, by vtable */
    struct gct_numbering vtables;         /* numbers the vtables for the keys of other tables */
    GQueue snapshots;                     /* of struct gct_snapshot_samples, the last few */
    GStringChunk *texts;
} gct_lifetimes;

/* The result is filled in when the driver has made one pass. */
gct_lifetimes *gct_lifetimes_collect(gct_driver *driver);
void gct_lifetimes_free(gct_lifetimes *lifetimes);

static inline const struct gct_followed_sample *gct_sample_at(const gct_lifetimes *lifetimes,
                                                              uint32_t index)
{
    return &g_array_index(lifetimes->samples, struct gct_followed_sample, index);
}

static inline const struct gct_sample_origin *gct_origin_at(const gct_lifetimes *lifetimes,
                                                            uint32_t index)
{
    return &g_array_index(lifetimes->origins, struct gct_sample_origin, index);
}

static inline const struct gct_sample_check *gct_check_at(const GArray *checks, guint index)
{
    return &g_array_index(checks, struct gct_sample_check, index);
}

/* A partial check is taken at its word here, although some of its survivors may be garbage. */
static inline uint64_t gct_horizon_of(const struct gct_sample_check *check)
{
    return check->proven ? check->proven : check->clock;
}

static inline bool gct_is_alive_at(const struct gct_followed_sample *sample,
                                   const struct gct_sample_check *check)
{
    return sample->born < gct_horizon_of(check) && sample->died > check->index;
}

static inline double gct_objects_of(const struct gct_followed_sample *sample)
{
    return sample->size > 0 ? (double)sample->weight / (double)sample->size : 1;
}

/* Returns what a sample adds to the variance of an estimate of bytes (Horvitz and Thompson). */
static inline double gct_variance_of(const struct gct_followed_sample *sample)
{
    return (double)sample->weight * (double)(sample->weight - MIN(sample->size, sample->weight));
}

static inline void gct_estimate_add(struct gct_estimate *estimate,
                                    const struct gct_followed_sample *sample)
{
    estimate->count += gct_objects_of(sample);
    estimate->bytes += (double)sample->weight;
    estimate->variance += gct_variance_of(sample);
}

/* Estimates the live bytes at a check whose samples are kept: a reviewed one, or one of the last.
 */
double gct_live_bytes_at(const gct_lifetimes *lifetimes, const struct gct_sample_check *check);

/* Returns the last reviewed check, or NULL if there was no full check before the teardown. */
const struct gct_sample_check *gct_last_full_check(const gct_lifetimes *lifetimes);

/* Returns the check that was made between these entries, or NULL if the samples that were alive at
 * it have not been kept. */
const struct gct_sample_check *gct_check_between(const gct_lifetimes *lifetimes,
                                                 uint64_t first_entry, uint64_t last_entry);

/* Returns how much of the work from the start of the scope to `end` was done by this value of the
 * clock. The result is below 0 or above 1 for a value outside that range. */
double gct_position_at_clock(const gct_lifetimes *lifetimes, uint64_t clock, uint64_t end);

/* The inverse of that. */
uint64_t gct_clock_at_position(const gct_lifetimes *lifetimes, double position, uint64_t end);

/* Estimates the time at which the allocation clock had this value. */
uint64_t gct_time_at_clock(const gct_lifetimes *lifetimes, uint64_t clock);

static inline bool gct_knows_type_references(const gct_lifetimes *lifetimes)
{
    return lifetimes->type_references.count > 0;
}

/* Whether a survivor of the one type was seen to refer to an object of the other. */
bool gct_type_refers_to(const gct_lifetimes *lifetimes, uint64_t vtable, uint64_t target);

/* The same, for a path through one other type. It takes time in proportion to the number of types.
 */
bool gct_type_leads_to(const gct_lifetimes *lifetimes, uint64_t vtable, uint64_t target);

static inline struct gct_referrers gct_referrers_of(const gct_lifetimes *lifetimes, uint64_t vtable)
{
    const struct gct_referrers *referrers = gct_keyed_find(&lifetimes->referrers, vtable);
    return referrers ? *referrers : (struct gct_referrers){0};
}

/* Returns an array of struct gct_sample_place for the snapshot between these entries. Returns NULL
 * if the trace does not say where the samples are, or if it is not among the last few snapshots. */
const GArray *gct_sample_places(const gct_lifetimes *lifetimes, uint64_t first_entry,
                                uint64_t last_entry);

#endif
