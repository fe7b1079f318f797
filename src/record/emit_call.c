/* Calls, which come faster than any other event that carries a time. A mark for each would cost the
 * drain several times what the call does. So a call that follows another's mark within a moment
 * shares it, and its time is early by less than that. What passes in a moment counts for whichever
 * method was running as it ended, so sums of times stay fair. */
#include "record/emit.h"

static void commit_call(uint64_t *record, unsigned kind, uint64_t method)
{
    record[0] = GCT_RECORD_HEADER(kind, 2);
    record[1] = method;
    /* Release, matched by the drain's acquire of the head, as on the inline path. */
    __atomic_store_n(gct_lane.head, record + 2, __ATOMIC_RELEASE);
}

/* An open lane has room for a mark too. */
static __attribute__((noinline)) void emit_marked(unsigned kind, uint64_t method, uint64_t ticks)
{
    gct_self.call_mark_ticks = ticks;
    /* The clock is read before the key, which the drain's cut relies on. */
    uint64_t time_ns = gct_now_ns(atomic_load(&gct_current_recorder));
    uint64_t gate = gct_load_gate();
    uint64_t *record = *gct_lane.head;
    if ((gate & GCT_LEVEL_BITS) && gct_lane_takes(record, gate))
        commit_call(gct_write_mark(record, gate >> GCT_EPOCH_SHIFT, time_ns), kind, method);
    else
        gct_emit(kind, (const gct_value[]){gct_u64(method)}, 1);
}

void gct_emit_call(unsigned kind, uint64_t method)
{
    uint64_t ticks = gct_quick_ticks();
    /* Relaxed, for the reason given on the inline path. */
    uint64_t gate = __atomic_load_n(&gct_gate.word, __ATOMIC_RELAXED);
    uint64_t *record = *gct_lane.head;
    if (ticks - gct_self.call_mark_ticks < GCT_MOMENT_TICKS && (gate & GCT_LEVEL_BITS) &&
        gct_lane_takes(record, gate))
        commit_call(record, kind, method);
    else
        emit_marked(kind, method, ticks);
}
