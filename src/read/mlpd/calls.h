/* Fast loops for sequences of method calls, which make up nearly all of the largest captures. They
 * are several times as fast as gct_mlpd_take_record. They stop at anything unusual, and the caller
 * then continues with that general parser. */
#ifndef GCT_READ_MLPD_CALLS_H
#define GCT_READ_MLPD_CALLS_H

#include "read/mlpd/decoder.h"
#include "read/mlpd/record.h"
#include "read/mlpd/sink.h"

struct gct_mlpd_call {
    uint16_t kind;
    uint64_t time;
    uint64_t method; /* as in the decoder */
    const uint8_t *end;
};

/* Decodes the next record without consuming it. Returns false if it is not a call, or is
 * unusual. */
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
    /* Usually both numbers end within one word. The next call then need not wait for a second
     * load. */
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

static inline void gct_mlpd_consume_call(struct gct_mlpd_decoder *in,
                                         const struct gct_mlpd_call *call)
{
    in->next = call->end;
    in->clock = call->time;
    in->method = call->method;
}

/* Stores the call as the sink's event number `index`. Its method must already be cut to the size of
 * a pointer. */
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

/* These two consume only calls that are earlier than `before_time`, and return how many. The times
 * of those calls never go back. */
size_t gct_mlpd_skip_calls(struct gct_mlpd_decoder *in, uint64_t before_time);

size_t gct_mlpd_take_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                           const struct gct_mlpd_sink *sink);

#endif
