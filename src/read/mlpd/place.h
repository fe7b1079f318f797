/* A place is the position of an event in the order of a capture. Places are ordered by time, and
 * then by offset in the file. */
#ifndef GCT_READ_MLPD_PLACE_H
#define GCT_READ_MLPD_PLACE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gct_mlpd_place {
    uint64_t time; /* on Mono's clock */
    uint64_t offset;
};

/* A place that comes after every event. */
#define GCT_MLPD_NEVER ((struct gct_mlpd_place){UINT64_MAX, UINT64_MAX})

static inline bool gct_mlpd_precedes(struct gct_mlpd_place a, struct gct_mlpd_place b)
{
    return a.time < b.time || (a.time == b.time && a.offset < b.offset);
}

static inline struct gct_mlpd_place gct_mlpd_earlier(struct gct_mlpd_place a,
                                                     struct gct_mlpd_place b)
{
    return gct_mlpd_precedes(b, a) ? b : a;
}

/* These two are for arrays of structs that begin with a place. The sort is stable. */
void gct_mlpd_sort_by_place(GArray *array);
/* Returns how many items of a sorted array are at or before `place`. */
guint gct_mlpd_count_up_to(GArray *sorted, struct gct_mlpd_place place);

#endif
