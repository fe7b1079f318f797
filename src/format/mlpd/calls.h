/* Enters and leaves are nearly all of the largest captures, so runs of them have loops of their
 * own, about four times as fast as gct_mlpd_take_record. These stop at whatever is unusual, and do
 * nothing on a processor that lacks their instructions: the caller goes on with the general way. */
#ifndef GCT_FORMAT_MLPD_CALLS_H
#define GCT_FORMAT_MLPD_CALLS_H

#include "format/mlpd/decoder.h"

/* Whether it is worth calling them. */
static inline bool gct_mlpd_at_call(const struct gct_mlpd_decoder *in)
{
    return (*in->next & 0xcf) == 0x03;
}

/* Both take only records that are earlier than `before_time`, and return how many. Times never go
 * back among those. */
size_t gct_mlpd_skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time);

struct gct_mlpd_call_sink {
    struct gct_event *events;
    size_t room;
    uint64_t entry; /* of the first */
    uint64_t thread;
    uint64_t origin; /* the time that becomes 0 */
};

size_t gct_mlpd_take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                           const struct gct_mlpd_call_sink *sink);

#endif
