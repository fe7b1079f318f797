/* The loops of calls.h with AVX2 and BMI2, for a `before_time` of at most GCT_CALL_TIME_LIMIT. They
 * do nothing on a processor that lacks those instructions. */
#ifndef GCT_READ_MLPD_CALLS_AVX2_H
#define GCT_READ_MLPD_CALLS_AVX2_H

#include "read/mlpd/decoder.h"
#include "read/mlpd/sink.h"

size_t gct_mlpd_skip_calls_avx2(struct gct_mlpd_decoder *in, uint64_t before_time);

size_t gct_mlpd_take_calls_avx2(struct gct_mlpd_decoder *in, uint64_t before_time,
                                const struct gct_mlpd_sink *sink);

#endif
