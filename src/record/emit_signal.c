/* Writes events to a signal ring, each after a context record of its own. */
#include "record/emit_signal.h"

#include "record/event_writer.h"
#include "record/fork.h"

static bool emit_in_handler(struct gct_recorder *recorder, struct gct_thread_rings *rings,
                            const struct gct_pending_event *event)
{
    if (atomic_exchange(&gct_self.in_signal, true))
        return false;
    struct gct_ring *ring = &rings->rings[GCT_RING_SIGNAL];
    size_t wanted = GCT_CONTEXT_RECORD_WORDS + event->words;
    bool fits = gct_find_room(&recorder->session, ring, wanted, 0) >= wanted;
    if (fits) {
        uint64_t time_ns = gct_now_ns(recorder);
        uint64_t sequence = gct_take_sequence(recorder, event->schema);
        gct_commit_records(ring, gct_write_event(gct_write_context_record(ring->state->head.pointer,
                                                                          sequence, time_ns),
                                                 event));
        /* The thread's next event must sort after this one. */
        atomic_fetch_add(&gct_self.signal_events, 1);
        gct_close_write_cursor();
        gct_rouse_drain(&recorder->session);
    }
    atomic_store(&gct_self.in_signal, false);
    return fits;
}

static bool signal_emit(unsigned kind, const gct_value *values, size_t count, bool counts_drop)
{
    uint64_t gate = gct_load_gate();
    if (!(gate & GCT_LEVEL_BITS))
        return false;
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    struct gct_pending_event event = {.kind = kind, .values = values};
    enum gct_event_status status = gct_check_event(recorder, gate, &event, count);
    if (status == GCT_EVENT_UNWANTED)
        return false;
    struct gct_thread_rings *rings = gct_rings_of_this_thread(recorder);
    if (!rings)
        rings = gct_try_attach(recorder);
    bool written = status == GCT_EVENT_WANTED && rings && emit_in_handler(recorder, rings, &event);
    if (!written && counts_drop)
        gct_count_drops(recorder, rings, gct_recorded_family(recorder, kind), 1);
    return written;
}

bool gct_try_signal_emit(unsigned kind, const gct_value *values, size_t count)
{
    return signal_emit(kind, values, count, false);
}

bool gct_signal_emit(unsigned kind, const gct_value *values, size_t count)
{
    return signal_emit(kind, values, count, true);
}

void gct_emit_from_drain(struct gct_recorder *recorder, uint32_t thread, enum gct_kind kind,
                         const gct_value *values)
{
    struct gct_thread_rings *rings = gct_rings_of_this_thread(recorder);
    struct gct_pending_event event = {.kind = kind, .values = values};
    event.schema = &recorder->table.kinds[kind].schema;
    gct_measure_event(&event);
    uint32_t own_id = atomic_exchange(&gct_self.id, thread);
    if (!emit_in_handler(recorder, rings, &event))
        gct_count_drops(recorder, rings, gct_recorded_family(recorder, kind), 1);
    atomic_store(&gct_self.id, own_id);
}
