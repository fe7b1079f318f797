/* Sums the allocations of a growing trace, and groups them into the rows that `allocs` would have.
 *
 * A later name can change the site or the type of an earlier allocation. So the sums are kept by
 * origin, which is a combination of the ids in the events, and can be grouped again at any time.
 * The origins of one type and one line form a part, and parts form rows, as in `allocs`. */
#ifndef GCT_ANALYZE_LIVE_ROWS_H
#define GCT_ANALYZE_LIVE_ROWS_H

#include "analyze/live/growth.h"
#include "analyze/live/sums.h"
#include "analyze/live/view.h"
#include "analyze/survivors/from_samples.h"

/* The two histories of a row: of its live bytes at full checks, and of its held bytes at any. */
enum gct_history { GCT_LIVE_HISTORY, GCT_HELD_HISTORY, GCT_HISTORIES };

/* The types of a row's held samples are told apart up to this number. */
#define GCT_MAX_HELD_TYPES 8U

struct gct_row {
    uint64_t key;
    GPtrArray *parts; /* private */
    /* These are private too, and stay as they are while the row holds nothing. */
    struct gct_held_type {
        uint64_t vtable; /* 0 for the samples that have kept the type of their allocation */
        double bytes;
    } held_types[GCT_MAX_HELD_TYPES];
    uint64_t held_types_round;

    /* gct_rows_sum sets these. */
    uint64_t allocated_bytes;
    uint64_t allocated_count;
    uint64_t recent_bytes; /* in the steps of the rate */
    uint64_t last_allocation_ns;

    /* These belong to holdings.c. The rows only keep them through a regrouping. */
    struct gct_holding {
        struct gct_amount amount;
        double new_variance;
    } holdings[GCT_HISTORIES];
    struct gct_readings *readings[GCT_HISTORIES]; /* NULL until the row holds something */
    double bytes_at_risk;  /* what it held before the full check that is in progress */
    double unproven_bytes; /* the part of those that no full check had proven */
    double least_held_bytes;
    double most_held_bytes;
    bool promotes_garbage;
};

typedef struct gct_rows gct_rows;

gct_rows *gct_rows_new(const struct gct_context *context, enum gct_allocs_by by);
void gct_rows_free(gct_rows *rows);

/* Call this after each update of the names. */
void gct_rows_note_names(gct_rows *rows, enum gct_names_change change);

/* Whether the totals come from alloc events where the trace has them, as they would in `allocs`. */
bool gct_rows_use_alloc_events(const gct_rows *rows);

/* Takes an alloc event or a sample, and returns the bytes that it adds to the totals. `site` is
 * NULL unless the sites come from calls. A sample `is_repeated` at the level `objects`. */
uint64_t gct_rows_add(gct_rows *rows, const struct gct_event *event, const char *site,
                      bool is_repeated);

/* Returns all rows, as struct gct_row, after grouping them again if the names require it. */
const GPtrArray *gct_rows_list(gct_rows *rows);

/* Call the first before going through the held samples, and the second for each of them. It returns
 * the sample's row, which may be a new one. */
void gct_rows_forget_held(gct_rows *rows);
struct gct_row *gct_rows_add_held(gct_rows *rows, const struct gct_held_sample *sample);

struct gct_row_totals {
    uint64_t samples; /* how many went into the totals */
    bool has_batches; /* see struct gct_type_site */
    bool has_lines;
};

/* Brings the sums of all rows up to date. The steps of the rate end with the one at `now_ns`. */
struct gct_row_totals gct_rows_sum(gct_rows *rows, uint64_t now_ns);

/* Sets the types, the site and the stacks of a view's row, whose figures are set already. */
void gct_rows_describe(gct_rows *rows, const struct gct_row *row, gct_live_view *view,
                       struct gct_live_row *shown);

#endif
