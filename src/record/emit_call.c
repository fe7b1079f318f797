/* Emits the events for method calls, which are more frequent than any other event that carries a
 * time. A context record for each would cost the drain several times as much as the call itself. So
 * calls within GCT_FAST_CLOCK_WINDOW of one that wrote a context record share that record, and
 * their times are early by less than a microsecond. The time within a window is charged to
 * whichever method is running when the window ends, so sums of times are not biased.
 *
 * Like gct_emit, this may run with the world stopped or after a fork, but not in a signal
 * handler. */
#include "record/event_writer.h"

static void commit_call(uint64_t *record, unsigned kind, uint64_t method)
{
    record[0] = GCT_RECORD_HEADER(kind, 2);
    record[1] = method;
    /* This release pairs with the drain's acquire in read_head, which then sees the whole
     * record. */
    __atomic_store_n(gct_lane.head, record + 2, __ATOMIC_RELEASE);
}

/* An open write cursor always has room for a context record as well as an event. */
static __attribute__((noinline)) void emit_with_context(unsigned kind, uint64_t method,
                                                        uint64_t fast_clock)
{
    gct_self.call_context_clock = fast_clock;
    /* The clock is read before the epoch, which the drain's cutoff relies on. */
    uint64_t time_ns = gct_now_ns(atomic_load(&gct_current_recorder));
    uint64_t gate = gct_load_gate();
    uint64_t *record = *gct_lane.head;
    if ((gate & GCT_LEVEL_BITS) && gct_lane_takes(record, gate))
        commit_call(gct_write_context_record(record, gate >> GCT_EPOCH_SHIFT, time_ns), kind,
                    method);
    else
        gct_emit(kind, (const gct_value[]){gct_u64(method)}, 1);
}

void gct_emit_call(unsigned kind, uint64_t method)
{
    uint64_t fast_clock = gct_read_fast_clock();
    /* A relaxed load is enough. Whatever orders this call after another thread's phase event also
     * makes the epoch of that event visible here. */
    uint64_t gate = __atomic_load_n(&gct_gate.word, __ATOMIC_RELAXED);
    uint64_t *record = *gct_lane.head;
    if (fast_clock - gct_self.call_context_clock < GCT_FAST_CLOCK_WINDOW &&
        (gate & GCT_LEVEL_BITS) && gct_lane_takes(record, gate))
        commit_call(record, kind, method);
    else
        emit_with_context(kind, method, fast_clock);
}
