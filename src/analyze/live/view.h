/* What is known about a running program at one moment: the result of analyze/live.
 *
 * A view has a bounded size, and owns everything that it points to, so it stays valid while the
 * trace is read further. Its texts come from the trace, and must be escaped before they are shown.
 * Times are on the trace's clock. */
#ifndef GCT_ANALYZE_LIVE_VIEW_H
#define GCT_ANALYZE_LIVE_VIEW_H

#include "analyze/pauses/pause.h"
#include "analyze/profile/attribution.h"

/* Stands for a figure that the trace cannot show. It must never be shown as 0. */
#define GCT_LIVE_UNKNOWN UINT64_MAX

#define GCT_LIVE_MAX_POINTS 512U
#define GCT_LIVE_MAX_PAUSES 64U
#define GCT_LIVE_MAX_STACKS 5U

enum gct_live_state {
    GCT_LIVE_RECORDING,
    GCT_LIVE_ENDED,  /* the trace was closed */
    GCT_LIVE_KILLED, /* the process has gone without closing the trace */
    GCT_LIVE_FAILED, /* the recording has stopped or is unreadable, and the program may still run */
    GCT_LIVE_COPIED  /* the file is a copy, made while the program was running */
};

enum gct_live_order {
    GCT_LIVE_BY_GROWTH, /* then by the bytes held, and then by the bytes allocated */
    GCT_LIVE_BY_HELD,
    GCT_LIVE_BY_ALLOCATED,
    GCT_LIVE_BY_RATE,
    GCT_LIVE_ORDERS
};

/* One of the stacks behind a row. */
struct gct_live_stack {
    /* Of struct gct_location, innermost first and without wrappers. A frame without a name is NULL.
     */
    GPtrArray *frames;
    uint64_t allocated_bytes; /* this and the next may be GCT_LIVE_UNKNOWN */
    uint64_t held_bytes;
};

/* Each figure may be GCT_LIVE_UNKNOWN. */
struct gct_live_row {
    uint64_t key;                    /* the same in every view that has this row */
    const char *type;                /* in a row of several types, the one with the most bytes */
    const struct gct_location *site; /* NULL if it is unknown, or the rows are types */
    unsigned other_lines;            /* as in struct gct_allocation_group */
    /* Some languages give an object its type only after its allocation. This is then the type with
     * the most bytes when the row last held any, and otherwise NULL. */
    const char *held_type;

    uint64_t allocated_bytes;
    uint64_t allocated_count;
    uint64_t bytes_per_second; /* of allocation, over the last few seconds */
    /* Held bytes have outlasted a collection, and have not been found dead. The live ones among
     * them were kept by the last full collection. The others are unproven, and may be garbage. */
    uint64_t held_bytes;
    uint64_t live_bytes;
    /* How much the held bytes have risen in the last `growth_ns`. It is 0 unless the rise exceeds
     * the sampling error and is still going on, so any other value marks lasting growth. */
    uint64_t growth_bytes;
    uint64_t growth_ns;
    bool is_growth_proven; /* by full collections; otherwise it may be promoted garbage */

    unsigned stack_count; /* those that hold most, and then those that have allocated most */
    struct gct_live_stack stacks[GCT_LIVE_MAX_STACKS];
};

/* One stretch of the run. The sizes are the highest in it. Each may be GCT_LIVE_UNKNOWN. */
struct gct_live_point {
    uint64_t heap_bytes;
    uint64_t used_bytes; /* by objects, after a collection */
    uint64_t resident_bytes;
    uint64_t bytes_per_second;
    uint64_t max_pause_ns; /* 0 if no pause began in it */
};

/* What the figures of a view leave out, or rest on. */
struct gct_live_coverage {
    bool lacks_start;       /* a size limit had removed the start before it could be read */
    uint64_t missed_events; /* it has removed so many later ones before they could be read */
    bool misses_gc_level;   /* the level has been `gc` at some time, which has no allocations */
    bool is_at_gc_level;
    bool may_hide_pauses;  /* the trace is damaged or cut */
    bool has_checks;       /* followed samples have been checked after a collection */
    bool awaits_samples;   /* after a gap, they are unknown until the recorder repeats them */
    bool has_lost_samples; /* events are missing, so the samples from before them are dropped */
    /* These are as in struct gct_allocations. */
    bool has_batches;
    bool lacks_lines;
    bool lacks_stacks;
    bool sites_come_from_calls;
};

typedef struct gct_live_view {
    enum gct_live_state state;
    bool is_catching_up; /* the trace already has later events than these figures */
    uint64_t pid;        /* 0 if it is unknown */
    const char *command; /* or NULL */
    enum gct_allocs_by by;
    struct gct_live_coverage coverage;

    /* The figures cover this time. Both are GCT_LIVE_UNKNOWN if the trace has no clock. */
    uint64_t first_ns;
    uint64_t now_ns;

    /* Each of these may be GCT_LIVE_UNKNOWN. The sizes are the latest ones. */
    uint64_t heap_bytes;
    uint64_t used_bytes;
    uint64_t resident_bytes;
    uint64_t peak_resident_bytes;
    uint64_t allocated_bytes;
    uint64_t allocated_count;
    uint64_t bytes_per_second;
    uint64_t held_bytes;
    uint64_t live_bytes;
    uint64_t live_at_ns; /* the time of the last full collection */
    uint64_t collections;
    uint64_t pause_count;
    uint64_t pause_total_ns;
    uint64_t pause_max_ns;
    bool is_estimated; /* the allocated bytes come from samples, as the held bytes always do */

    /* Point i begins at `first_ns + i * point_ns`, and the last one includes `now_ns`. The points
     * get longer as the run does. */
    uint64_t point_ns;
    unsigned point_count;
    struct gct_live_point points[GCT_LIVE_MAX_POINTS];

    unsigned recent_pause_count;
    struct gct_pause recent_pauses[GCT_LIVE_MAX_PAUSES]; /* newest first, and without details */

    GArray *rows;        /* of struct gct_live_row: the first ones of every order */
    size_t omitted_rows; /* how many others there are */

    GStringChunk *texts;   /* private */
    GHashTable *locations; /* private */
} gct_live_view;

/* Returns a view without rows, points or pauses. The caller sets its figures. */
gct_live_view *gct_live_view_new(void);
void gct_live_view_free(gct_live_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_live_view, gct_live_view_free)

/* These return copies that the view owns, or NULL for NULL. Equal texts are the same pointer. */
const char *gct_live_view_text(gct_live_view *view, const char *text);
const struct gct_location *gct_live_view_location(gct_live_view *view,
                                                  const struct gct_location *location);

/* Is negative if `a` comes first. An unknown figure counts as 0. */
int gct_compare_live_rows(const struct gct_live_row *a, const struct gct_live_row *b,
                          enum gct_live_order order);
void gct_live_view_sort(gct_live_view *view, enum gct_live_order order);

static inline const struct gct_live_row *gct_live_row_at(const gct_live_view *view, size_t index)
{
    return &g_array_index(view->rows, struct gct_live_row, index);
}

#endif
