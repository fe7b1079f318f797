/* The loops of calls.h with AVX2 and BMI2, for a `before_time` of at most GCT_CALL_TIME_LIMIT. They
 * do nothing on a processor that lacks those instructions. */
#ifndef GCT_FORMAT_MLPD_CALLS_WIDE_H
#define GCT_FORMAT_MLPD_CALLS_WIDE_H

#include "format/mlpd/decoder.h"
#include "format/mlpd/sink.h"

size_t gct_mlpd_skip_calls_wide(struct gct_mlpd_decoder *in, uint64_t before_time);

size_t gct_mlpd_take_calls_wide(struct gct_mlpd_decoder *in, uint64_t before_time,
                                const struct gct_mlpd_sink *sink);

#endif
