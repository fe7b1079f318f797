/* Fast loops for sequences of heap objects, which make up nearly all of a capture with snapshots.
 * They make `heap` on such a capture nearly twice as fast. They follow the same rules as the loops
 * of calls.h. Each returns a number of events, and one record usually has several. */
#ifndef GCT_READ_MLPD_OBJECTS_H
#define GCT_READ_MLPD_OBJECTS_H

#include "read/mlpd/decoder.h"
#include "read/mlpd/sink.h"

static inline bool gct_mlpd_at_object(const struct gct_mlpd_decoder *in)
{
    return *in->next == 0x26;
}

/* A faster gct_mlpd_skip_numbers, for a `count` of at least 1. If it meets anything unusual, it
 * skips nothing and returns false. It saves up to a tenth of the time of `mprof-report --traces`
 * on a capture with snapshots and moves. */
bool gct_mlpd_skip_many_numbers(struct gct_mlpd_decoder *in, uint64_t count);

size_t gct_mlpd_skip_objects(struct gct_mlpd_decoder *in, uint64_t before_time);

/* Stops before a record whose events do not all fit in the sink. */
size_t gct_mlpd_take_objects(struct gct_mlpd_decoder *in, uint64_t before_time,
                             const struct gct_mlpd_sink *sink);

#endif
