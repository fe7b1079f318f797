/* Copies an event's texts and lists into its batch. They must last as long as the batch, and the
 * buffer that they come from may be freed sooner. */
#ifndef GCT_READ_MLPD_EVENT_DATA_H
#define GCT_READ_MLPD_EVENT_DATA_H

#include "read/batch.h"
#include "read/mlpd/record.h"

/* The event's lists are taken in order from the array `list`. Texts are cut to the length that a
 * .gct file can hold. */
void gct_mlpd_keep_data(const struct gct_event_type *type, const struct gct_mlpd_list *list,
                        struct gct_event *event, struct gct_batch *batch);

#endif
