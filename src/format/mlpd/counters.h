/* Integer counters are logged as changes, so a pass that wants any value adds up all before it. */
#ifndef GCT_FORMAT_MLPD_COUNTERS_H
#define GCT_FORMAT_MLPD_COUNTERS_H

#include "format/mlpd/capture.h"

typedef GHashTable gct_mlpd_counters;

/* All at 0. Free it with g_hash_table_unref. */
gct_mlpd_counters *gct_mlpd_counters_new(const struct gct_mlpd_capture *capture);

/* Turns the change in a counter_int or counter_uint into the counter's value. */
void gct_mlpd_add_up_counter(gct_mlpd_counters *counters, const struct gct_mlpd_layout *layout,
                             struct gct_event *event);

#endif
