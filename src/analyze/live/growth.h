/* Judges whether the bytes that a row holds are growing now, from a bounded history of them.
 *
 * A mark is a moment at which the bytes of all rows were read. Recent marks lie close together and
 * older ones further apart, so the history shows both a leak that began a minute ago and one that
 * takes hours to exceed the sampling error. Each window from some mark to the last is tested in
 * turn, and the longest that passes gives the growth. In that window the bytes must
 *
 *   - rise by more than the sampling error,
 *   - go well beyond their earlier peaks, which a sawtooth does not, and
 *   - keep up their pace to the end, which a cache that is full does not. */
#ifndef GCT_ANALYZE_LIVE_GROWTH_H
#define GCT_ANALYZE_LIVE_GROWTH_H

#include "analyze/survivors/result.h"

#define GCT_MAX_MARKS 48U
#define GCT_MARK_SLOTS (GCT_MAX_MARKS + 1)

struct gct_mark {
    uint64_t time_ns;
    /* The time for which the program has been allocating. Windows are measured on this clock, so
     * that a leak does not seem to have stopped when the program is idle. */
    uint64_t busy_ns;
    unsigned slot; /* where each row keeps its reading */
};

/* All zeros is a history without marks. */
struct gct_marks {
    unsigned count;
    struct gct_mark list[GCT_MARK_SLOTS]; /* the oldest first */
    uint64_t used_slots;
};

/* The readings of one row. All zeros is a row that has held nothing at any mark. */
struct gct_readings {
    struct gct_reading {
        double bytes;
        double peak; /* since the previous mark, as far as marks that are now removed have seen */
        float variance;
        float dead_variance; /* of the samples that have died since the previous mark */
    } slots[GCT_MARK_SLOTS];
};

/* What a new mark means for the readings. Each member is a slot, or GCT_MARK_SLOTS for none. */
struct gct_mark_change {
    unsigned added;
    unsigned previous;
    unsigned removed;
    unsigned after_removed;
};

/* Whether enough time has passed for another mark to be worth its cost. */
bool gct_is_mark_due(const struct gct_marks *marks, uint64_t time_ns);

/* Adds a mark. The caller must then add a reading to every row that has any. */
struct gct_mark_change gct_marks_add(struct gct_marks *marks, uint64_t time_ns, uint64_t busy_ns);

/* `new_variance` is the part of the amount's variance that is due to samples which the previous
 * mark did not count. */
void gct_readings_add(struct gct_readings *readings, struct gct_mark_change change,
                      struct gct_amount amount, double new_variance);

struct gct_rise {
    double from_bytes;
    double bytes;       /* 0 if there is no lasting growth */
    double noise_bytes; /* a rise of up to this much would not have counted */
    uint64_t first_ns;
    uint64_t last_ns;
    bool is_in_steps; /* the bytes are those of large objects, such as a buffer that doubles */
};

struct gct_rise gct_lasting_rise(const struct gct_marks *marks,
                                 const struct gct_readings *readings);

#endif
