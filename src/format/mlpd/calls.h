/* Enters and leaves are nearly all of the largest captures, so runs of them have loops of their
 * own, several times as fast as gct_mlpd_take_record. These stop at whatever is unusual, and the
 * caller goes on with the general way. */
#ifndef GCT_FORMAT_MLPD_CALLS_H
#define GCT_FORMAT_MLPD_CALLS_H

#include "format/mlpd/decoder.h"
#include "format/mlpd/record.h"
#include "format/mlpd/sink.h"

/* Whether it is worth calling them. */
static inline bool gct_mlpd_at_call(const struct gct_mlpd_decoder *in)
{
    return (*in->next & 0xcf) == 0x03;
}

struct gct_mlpd_call {
    uint16_t kind;
    uint64_t time;
    uint64_t method; /* as in the decoder */
    const uint8_t *end;
};

/* False if the next record is something else, or unusual. */
static inline bool gct_mlpd_peek_call(const struct gct_mlpd_decoder *in, struct gct_mlpd_call *call)
{
    static const uint16_t kinds[] = {GCT_EV_NONE, GCT_EV_method_leave, GCT_EV_method_enter,
                                     GCT_EV_method_unwind};
    if (in->next >= in->end || !gct_mlpd_at_call(in))
        return false;
    call->kind = kinds[*in->next >> 4];
    call->end = in->next + 1;
    uint64_t word = gct_mlpd_word_at(call->end);
    uint64_t ends = ~word & GCT_MLPD_TOP_BITS;
    if (call->kind == GCT_EV_NONE || ends == 0)
        return false;
    call->time = in->clock + gct_mlpd_number_in(word, ends, false, &call->end);
    /* Both numbers mostly end in one word, and then the next call need not wait for a second. */
    uint64_t later_ends = ends & (ends - 1);
    if (G_LIKELY(later_ends != 0)) {
        unsigned taken_bits = (unsigned)__builtin_ctzll(ends) + 1;
        call->method = in->method + gct_mlpd_number_in(word >> taken_bits, later_ends >> taken_bits,
                                                       true, &call->end);
        call->end = in->next + 2 + (unsigned)__builtin_ctzll(later_ends) / 8;
        return call->end <= in->end;
    }
    word = gct_mlpd_word_at(call->end);
    ends = ~word & GCT_MLPD_TOP_BITS;
    if (ends == 0)
        return false;
    call->method = in->method + gct_mlpd_number_in(word, ends, true, &call->end);
    return call->end <= in->end;
}

static inline void gct_mlpd_pass_call(struct gct_mlpd_decoder *in, const struct gct_mlpd_call *call)
{
    in->next = call->end;
    in->clock = call->time;
    in->method = call->method;
}

/* As the sink's event number `index`. The method must have been cut to the size of a pointer. */
static inline void gct_mlpd_put_call(const struct gct_mlpd_sink *sink, size_t index,
                                     uint64_t thread, const struct gct_mlpd_call *call)
{
    struct gct_event *event = &sink->events[index];
    event->entry = sink->entry + index;
    event->time_ns = call->time - sink->origin;
    event->thread = thread;
    event->kind = call->kind;
    event->worker = event->flags = 0;
    event->present = GCT_MLPD_FIELD(method_enter, method);
    event->as.method_enter.method = call->method;
}

/* Both take only records that are earlier than `before_time`, and return how many. Times never go
 * back among those. */
size_t gct_mlpd_skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time);

size_t gct_mlpd_take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                           const struct gct_mlpd_sink *sink);

#endif
