/* The portable loops for calls. They run if the vector loops cannot. */
#include "read/mlpd/calls.h"

#include "read/mlpd/calls_avx2.h"

/* A call whose time has wrapped around is left to the general parser. */
static inline bool take_call(struct gct_mlpd_decoder *in, uint64_t before_time,
                             struct gct_mlpd_call *call)
{
    if (!gct_mlpd_peek_call(in, call) || call->time >= before_time || call->time < in->clock)
        return false;
    gct_mlpd_consume_call(in, call);
    return true;
}

size_t gct_mlpd_skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time)
{
    before_time = MIN(before_time, GCT_CALL_TIME_LIMIT);
    size_t count = gct_mlpd_skip_calls_avx2(in, before_time);
    if (count > 0)
        return count;
    /* A local copy of the decoder can stay in registers. */
    struct gct_mlpd_decoder at = *in;
    for (struct gct_mlpd_call call; take_call(&at, before_time, &call);)
        count++;
    *in = at;
    return count;
}

size_t gct_mlpd_take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                           const struct gct_mlpd_sink *sink)
{
    before_time = MIN(before_time, GCT_CALL_TIME_LIMIT);
    size_t count = gct_mlpd_take_calls_avx2(in, before_time, sink);
    if (count > 0)
        return count;
    struct gct_mlpd_decoder at = *in;
    const struct gct_mlpd_sink to = *sink;
    const uint64_t pointer_mask = at.layout->pointer_mask;
    for (struct gct_mlpd_call call; count < to.capacity && take_call(&at, before_time, &call);
         count++) {
        call.method &= pointer_mask;
        if (to.packed)
            to.packed[count] = (struct gct_packed_call){
                ((call.time - to.origin) << GCT_CALL_KIND_BITS) + call.kind - GCT_EV_method_enter,
                call.method};
        else
            gct_mlpd_put_call(&to, count, to.thread, &call);
    }
    *in = at;
    return count;
}
