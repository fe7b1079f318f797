/* gct_emit, the slow path for every event that the inline code does not write. It finds room in the
 * thread's main ring, writes a context record and the event, and opens the write cursor for the
 * events that follow.
 *
 * It may wait for the drain, but never for a thread of the host, so it may run with the world
 * stopped. It may run after a fork, but not in a signal handler. */
#include "record/emit.h"

#include "record/attach.h"
#include "record/epoch_timer.h"
#include "record/event_writer.h"
#include "record/fork.h"

/* Only phase events and names may use the last words of a ring's free space, so that they rarely
 * have to wait. They wait even under on-full=drop, because other events would be misread without
 * them. */
#define RESERVED_WORDS 8192U

/* A size limit never removes names, so a program that keeps starting threads would outgrow it.
 * Under a limit, the names of threads after this many are stored as removable events. */
#define PERMANENT_THREAD_NAMES 256U

#define FIXED_WORDS_WITH_CONTEXT (GCT_CONTEXT_RECORD_WORDS + GCT_MAX_FIXED_WORDS)

/* Makes room for the event and a context record in the thread's main ring, and closes the write
 * cursor. Adds any time that it waited to *waited_ns. Returns false if the event must be
 * dropped. */
static bool make_room(struct gct_recorder *recorder, struct gct_ring *ring,
                      const struct gct_pending_event *event, uint64_t *waited_ns)
{
    struct gct_session *session = &recorder->session;
    bool essential = gct_is_ordered_exactly(event->schema);
    size_t wanted = event->words + FIXED_WORDS_WITH_CONTEXT;
    uint64_t began = 0;
    size_t room = 0;
    for (;;) {
        uint32_t seen = atomic_load(&session->progress);
        room = gct_find_room(session, ring, wanted, essential ? 0 : RESERVED_WORDS);
        if (room >= wanted || !gct_is_recording(recorder) ||
            (!essential && !event->must_wait && recorder->settings.on_full == GCT_ON_FULL_DROP))
            break;
        began = began ? began : gct_now_ns(recorder);
        gct_request_and_wake(session, &session->transfer_wanted);
        gct_await_progress(session, seen);
    }
    if (began)
        *waited_ns += gct_now_ns(recorder) - began;
    bool may_open_cursor = room >= wanted && !essential;
    gct_close_write_cursor();
    gct_self.head = &ring->state->head.pointer;
    gct_self.limit = may_open_cursor ? *gct_self.head + room - FIXED_WORDS_WITH_CONTEXT : NULL;
    return room >= wanted;
}

/* Lets plain events follow the context record that was just written, for as long as the gate has
 * the value `gate`. */
static void open_write_cursor(struct gct_recorder *recorder, uint64_t gate, uint32_t signal_events)
{
    gct_lane.head = gct_self.head;
    if (recorder->settings.order == GCT_ORDER_EXACT)
        atomic_store(&gct_self.exact_gate, gate);
    else
        __atomic_store_n(&gct_lane.bound, (uintptr_t)gct_self.limit + gate, __ATOMIC_SEQ_CST);
    /* A signal handler may have emitted an event meanwhile, and later events must not be ordered
     * before that one. Or a new recording may have started, to which the gate now belongs. The
     * store above is sequentially consistent so that these loads come after it. They pair with the
     * stores in emit_in_handler and in lifecycle.c. */
    if (atomic_load(&gct_self.signal_events) != signal_events ||
        atomic_load(&gct_current_recorder) != recorder)
        gct_close_write_cursor();
    gct_request_epoch_timer(&recorder->session);
}

/* The clock is read before the sequence number is taken, which the drain's cutoff relies on. */
static void write_with_context(struct gct_recorder *recorder, struct gct_ring *ring,
                               const struct gct_pending_event *event)
{
    uint32_t signal_events = atomic_load(&gct_self.signal_events);
    uint64_t time_ns = gct_now_ns(recorder);
    uint64_t gate = gct_load_gate();
    uint64_t sequence = gct_take_sequence(recorder, event->schema);
    gct_commit_records(
        ring, gct_write_event(
                  gct_write_context_record(ring->state->head.pointer, sequence, time_ns), event));
    gct_rouse_drain(&recorder->session);

    gct_self.exact_next_sequence = sequence + 1;
    gct_self.exact_time_ns = time_ns;
    if ((event->schema->timing == GCT_TIMING_PLAIN || gct_is_call(event->kind)) &&
        !gct_is_forking())
        open_write_cursor(recorder, gate, signal_events);
}

static void emit_wait(struct gct_recorder *recorder, struct gct_ring *ring, uint64_t waited_ns)
{
    gct_value duration = gct_u64(0);
    struct gct_pending_event event = {.kind = GCT_EV_recorder_wait, .values = &duration};
    event.schema = &recorder->table.kinds[event.kind].schema;
    gct_measure_event(&event);
    if (!make_room(recorder, ring, &event, &waited_ns))
        return;
    duration.u = waited_ns;
    write_with_context(recorder, ring, &event);
}

/* A large snapshot waits for room thousands of times. Under a size limit, that many recorder_wait
 * events would push the other events out of the trace. So the waits are added up, and reported
 * before the thread's next event that is not part of the snapshot's contents. */
static bool defers_waits(const struct gct_recorder *recorder, const struct gct_pending_event *event)
{
    return recorder->settings.limit > 0 && !gct_is_ordered_exactly(event->schema) &&
           gct_recorded_family(recorder, event->kind) == GCT_FAMILY_SNAPSHOT;
}

static void emit_slowly(struct gct_recorder *recorder, const struct gct_pending_event *event)
{
    uint64_t waited_ns = gct_self.unreported_wait_ns;
    gct_self.unreported_wait_ns = 0;
    struct gct_thread_rings *rings = gct_rings_of_this_thread(recorder);
    if (!rings)
        rings = gct_attach(recorder, &waited_ns);
    struct gct_ring *ring = rings ? &rings->rings[GCT_RING_MAIN] : NULL;
    while (ring && make_room(recorder, ring, event, &waited_ns)) {
        if (waited_ns == 0 || defers_waits(recorder, event)) {
            gct_self.unreported_wait_ns = waited_ns;
            write_with_context(recorder, ring, event);
            /* A forked child inherits only the names that are in blocks. If another thread is
             * forking, the child may get a copy of the program that believes this name to be
             * logged, so the name is flushed. Adding 0 is a full barrier that pairs with the
             * addition in before_fork: either this thread sees the fork, or the fork's own flush
             * sees the name. */
            if (event->schema->timing == GCT_TIMING_NAME &&
                atomic_fetch_add(&recorder->session.forks_under_way, 0) > 0)
                gct_drain_flush(recorder);
            return;
        }
        emit_wait(recorder, ring, waited_ns);
        waited_ns = 0;
    }
    gct_count_drops(recorder, rings, gct_recorded_family(recorder, event->kind), 1);
}

static bool suits_write_cursor(const struct gct_pending_event *event)
{
    return event->schema->timing == GCT_TIMING_PLAIN && event->words <= GCT_MAX_FIXED_WORDS;
}

/* Does what the inline code does, for callers that come through gct_emit, as those of declared
 * events do. */
static bool emit_at_write_cursor(uint64_t gate, const struct gct_pending_event *event)
{
    if (!suits_write_cursor(event) || !gct_lane_takes(*gct_lane.head, gate))
        return false;
    /* This release pairs with the drain's acquire in read_head, which then sees the whole
     * record. */
    __atomic_store_n(gct_lane.head, gct_write_event(*gct_lane.head, event), __ATOMIC_RELEASE);
    return true;
}

/* The fast path under order=exact. Two consecutive events of this thread share a context record if
 * no other thread took a sequence number between them. */
static bool emit_in_exact_order(struct gct_recorder *recorder, uint64_t gate,
                                const struct gct_pending_event *event)
{
    /* The load is relaxed because only this thread and its signal handlers store to
     * `exact_gate`. */
    if (gate != atomic_load_explicit(&gct_self.exact_gate, memory_order_relaxed) ||
        !suits_write_cursor(event) || *gct_lane.head >= gct_self.limit)
        return false;
    uint64_t *record = *gct_lane.head;
    uint64_t sequence = atomic_fetch_add(&recorder->session.next_exact_sequence, 1);
    if (sequence != gct_self.exact_next_sequence)
        record = gct_write_context_record(record, sequence, gct_self.exact_time_ns);
    gct_self.exact_next_sequence = sequence + 1;
    /* This release pairs with the drain's acquire in read_head, which then sees the whole
     * record. */
    __atomic_store_n(gct_lane.head, gct_write_event(record, event), __ATOMIC_RELEASE);
    return true;
}

static unsigned kind_to_store(struct gct_recorder *recorder, unsigned kind)
{
    _Atomic uint32_t *named = &recorder->session.threads_named;
    if (kind != GCT_EV_thread_name || recorder->settings.limit == 0)
        return kind;
    if (atomic_load(named) >= PERMANENT_THREAD_NAMES)
        return GCT_WIRE_REMOVABLE_THREAD_NAME;
    atomic_fetch_add(named, 1);
    return kind;
}

void gct_emit(unsigned kind, const gct_value *values, size_t count)
{
    static _Atomic bool said_malformed;
    uint64_t gate = gct_load_gate();
    if (!(gate & GCT_LEVEL_BITS))
        return;
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    struct gct_pending_event event;
    event.kind = kind_to_store(recorder, kind);
    event.values = values;
    event.must_wait = false;
    enum gct_event_status status = gct_check_event(recorder, gate, &event, count);
    if (status == GCT_EVENT_WANTED && !emit_at_write_cursor(gate, &event) &&
        !emit_in_exact_order(recorder, gate, &event))
        emit_slowly(recorder, &event);
    if (status == GCT_EVENT_MALFORMED) {
        gct_count_drops(recorder, NULL, gct_recorded_family(recorder, kind), 1);
        if (!atomic_exchange(&said_malformed, true))
            gct_say("dropping an event: no kind %u with %zu fields is declared", kind, count);
    }
}

void gct_emit_surely(struct gct_recorder *recorder, unsigned kind, const gct_value *values)
{
    uint64_t gate = gct_load_gate();
    if (!(gate & GCT_LEVEL_BITS) || atomic_load(&gct_current_recorder) != recorder)
        return;
    struct gct_pending_event event = {.kind = kind,
                                      .schema = &recorder->table.kinds[kind].schema,
                                      .values = values,
                                      .must_wait = true};
    gct_measure_event(&event);
    if (!emit_at_write_cursor(gate, &event) && !emit_in_exact_order(recorder, gate, &event))
        emit_slowly(recorder, &event);
}
