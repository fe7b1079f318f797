/* Works out the values of integer counters. Mono logs only their changes, so a pass that wants any
 * value must add up all the changes before it. */
#ifndef GCT_READ_MLPD_COUNTERS_H
#define GCT_READ_MLPD_COUNTERS_H

#include "read/mlpd/capture.h"

typedef GHashTable gct_mlpd_counters;

/* Returns a set of counters that are all 0. Free it with g_hash_table_unref. */
gct_mlpd_counters *gct_mlpd_counters_new(const struct gct_mlpd_capture *capture);

/* Turns the change in a counter_int or counter_uint into the counter's value. */
void gct_mlpd_add_up_counter(gct_mlpd_counters *counters, const struct gct_mlpd_layout *layout,
                             struct gct_event *event);

#endif
