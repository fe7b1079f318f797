/* Nearly all of a capture with heap shots is their objects, and moves. So runs of those have loops
 * like those of calls.h, with the same rules. These count events, of which a record has several. */
#ifndef GCT_FORMAT_MLPD_OBJECTS_H
#define GCT_FORMAT_MLPD_OBJECTS_H

#include "format/mlpd/decoder.h"
#include "format/mlpd/sink.h"

static inline bool gct_mlpd_at_object(const struct gct_mlpd_decoder *in)
{
    return *in->next == 0x26;
}

static inline bool gct_mlpd_at_moves(const struct gct_mlpd_decoder *in)
{
    return *in->next == 0x31;
}

/* Like gct_mlpd_skip_numbers, for at least one. It does nothing, and returns false, where one is
 * unusual. */
bool gct_mlpd_skip_many_numbers(struct gct_mlpd_decoder *in, uint64_t count);

size_t gct_mlpd_skip_objects(struct gct_mlpd_decoder *in, uint64_t before_time);

/* These stop at a record whose events the sink has no room for. */
size_t gct_mlpd_take_objects(struct gct_mlpd_decoder *in, uint64_t before_time,
                             const struct gct_mlpd_sink *sink);
size_t gct_mlpd_take_copies(struct gct_mlpd_decoder *in, uint64_t before_time,
                            const struct gct_mlpd_sink *sink);

#endif
