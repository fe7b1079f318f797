/* The runtime's counters. Their sections, kinds, units and variances are numbered as Mono's are. */
#ifndef GCT_ANALYZE_PROFILE_COUNTERS_H
#define GCT_ANALYZE_PROFILE_COUNTERS_H

#include "analyze/table.h"

#include <gctrail/read.h>

enum gct_counter_unit {
    GCT_UNIT_RAW,
    GCT_UNIT_BYTES,
    GCT_UNIT_TIME,
    GCT_UNIT_COUNT,
    GCT_UNIT_FRACTION
};

/* The kinds of value that can be times. An interval is in microseconds, and the others in ticks. */
enum { GCT_COUNTER_LONG = 3, GCT_COUNTER_ULONG = 4, GCT_COUNTER_INTERVAL = 7 };
#define GCT_NS_PER_COUNTER_TICK 100

struct gct_counter {
    uint64_t id;
    const char *name;
    const char *section;
    uint64_t value_kind;
    uint64_t unit; /* enum gct_counter_unit, if it is known */
    uint64_t variance;
    bool has_value;
    struct gct_cell last; /* an INT, ID, FLOAT, DURATION or TEXT; NONE for a text that is not set */
};

struct gct_counter_reading {
    const struct gct_counter *counter;
    uint64_t time_ns;
    struct gct_cell value;
};

struct gct_counters {
    GPtrArray *all;   /* in the order of their definitions */
    GArray *readings; /* in time order; NULL unless they are kept */
    GHashTable *by_id;
    GStringChunk *texts;
};

void gct_counters_init(struct gct_counters *counters, bool keeps_readings);
void gct_counters_clear(struct gct_counters *counters);

/* One of the few that a report shows unasked. */
bool gct_is_notable_counter(const struct gct_counter *counter);

void gct_counters_define(struct gct_counters *counters, const struct gct_event *event);
void gct_counters_read(struct gct_counters *counters, const struct gct_event *event);

#endif
