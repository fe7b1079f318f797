/* An event's texts and lists must last as long as its batch, which its buffer may not. */
#ifndef GCT_FORMAT_MLPD_EVENT_DATA_H
#define GCT_FORMAT_MLPD_EVENT_DATA_H

#include "format/mlpd/record.h"

/* Copies them into the batch, the lists from `list` on. Texts are cut to what a .gct file holds. */
void gct_mlpd_keep_data(const struct gct_event_type *type, const struct gct_mlpd_list *list,
                        struct gct_event *event, struct gct_batch *batch);

#endif
