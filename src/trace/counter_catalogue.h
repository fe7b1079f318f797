/* What the numbers in a `counter_name` event mean. The event gives a counter's section, unit and
 * kind of value as its runtime numbers them, and the runtime's catalogue translates those. */
#ifndef GCT_TRACE_COUNTER_CATALOGUE_H
#define GCT_TRACE_COUNTER_CATALOGUE_H

#include <gctrail/read.h>

enum gct_counter_unit {
    GCT_UNIT_RAW,
    GCT_UNIT_BYTES,
    GCT_UNIT_TIME,
    GCT_UNIT_COUNT,
    GCT_UNIT_FRACTION,
    GCT_UNIT_UNKNOWN
};

struct gct_counter_meaning {
    const char *section; /* the name of the counter's group, unless the event names it itself */
    enum gct_counter_unit unit;
    uint64_t ns_per_tick; /* the time that a value of 1 stands for; 0 if values are not times */
    bool is_notable;      /* the counter is one of the few that reports show first */
};

struct gct_counter_catalogue {
    struct gct_counter_meaning (*explain)(const struct gct_counter_name_fields *definition);
};

#endif
