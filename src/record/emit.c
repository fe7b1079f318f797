/* Every event that the inline path does not take: it finds room in the thread's ring, writes a mark
 * that gives the event its place, and opens the lane for the events that follow. */
#include "record/emit.h"

#include "record/drain.h"
#include "record/fork.h"
#include "record/tick.h"

#include <string.h>

/* Phase events and names may use this last part of a ring, so that they rarely wait. They are never
 * dropped from it, because without them other events would be misread. */
#define RESERVED_WORDS 8192U

/* A size limit never removes names, so under one only this many threads get a name that stays. */
#define LASTING_THREAD_NAMES 256U

#define MARKED_FIXED_WORDS (GCT_MARK_WORDS + GCT_MAX_FIXED_WORDS)

/* An event that has been checked and measured. */
struct event {
    unsigned kind;
    const struct gct_schema *schema;
    const gct_value *values;
    size_t words;
    size_t lengths[GCT_MAX_FIELDS]; /* of the texts and lists, after cutting */
};

static size_t text_length(const char *text, size_t room)
{
    size_t length = text ? strnlen(text, room) : 0;
    /* Not in the middle of a UTF-8 character, which has at most three bytes after its first. */
    for (int steps = 0; steps < 3 && length > 0 && (text[length] & 0xc0) == 0x80; steps++)
        length--;
    return length;
}

static void measure(struct event *event)
{
    const struct gct_event_type *type = &event->schema->type;
    size_t room = GCT_MAX_EVENT_DATA;
    event->words = 1 + type->field_count;
    for (unsigned i = 0; event->schema->has_data && i < type->field_count; i++) {
        size_t bytes = 0;
        if (type->fields[i].type == GCT_FIELD_TEXT) {
            bytes = event->lengths[i] = text_length(event->values[i].text, room);
        } else if (type->fields[i].type == GCT_FIELD_LIST) {
            size_t items = event->values[i].list ? event->values[i].list->count : 0;
            event->lengths[i] = items < room / 8 ? items : room / 8;
            bytes = event->lengths[i] * 8;
        }
        room -= bytes;
        event->words += (bytes + 7) / 8;
    }
}

/* Returns the end of the record. */
static uint64_t *write_record(uint64_t *record, const struct event *event)
{
    const struct gct_event_type *type = &event->schema->type;
    record[0] = GCT_RECORD_HEADER(event->kind, event->words);
    size_t count = type->field_count;
    uint64_t *data = record + 1 + count;
    for (size_t i = 0; i < count; i++)
        record[1 + i] = event->values[i].u;
    for (unsigned i = 0; event->schema->has_data && i < type->field_count; i++) {
        if (!gct_field_is_variable(type->fields[i].type))
            continue;
        size_t length = event->lengths[i];
        record[1 + i] = length;
        if (length > 0 && type->fields[i].type == GCT_FIELD_TEXT) {
            memcpy(data, event->values[i].text, length);
            data += (length + 7) / 8;
        } else if (length > 0) {
            memcpy(data, event->values[i].list->items, length * 8);
            data += length;
        }
    }
    return data;
}

static void commit(struct gct_ring *ring, uint64_t *end)
{
    /* Release, matched by the drain's acquire: whoever sees the head sees the records before it. */
    __atomic_store_n(&ring->state->head.pointer, end, __ATOMIC_RELEASE);
}

/* How many words can be written at the head, wrapping it first if that gives `wanted` of them. At
 * half full it calls the drain; until then it gives no more than reaches that point. */
static size_t find_room(struct gct_session *session, struct gct_ring *ring, size_t wanted,
                        size_t keep_free)
{
    size_t head = (size_t)(ring->state->head.pointer - ring->words);
    /* Acquire, matched by the drain's release: it has read all that lies before the tail. */
    size_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    if (head >= ring->capacity)
        return 0;
    if (tail <= head && ring->capacity - head <= wanted && tail > wanted) {
        ring->words[head] = GCT_WRAP_HEADER;
        commit(ring, ring->words);
        head = 0;
    }
    size_t used = tail <= head ? head - tail : ring->capacity - tail + head;
    size_t room = (tail <= head ? ring->capacity : tail) - head - 1;
    size_t allowed = used + keep_free < ring->capacity ? ring->capacity - used - keep_free : 0;
    if (used < ring->capacity / 2)
        allowed = ring->capacity / 2 - used + wanted;
    else
        gct_ask_drain(session, &session->pass_wanted);
    return room < allowed ? room : allowed;
}

static bool has_own_key(const struct gct_schema *schema)
{
    return schema->timing == GCT_TIMING_PHASE || schema->timing == GCT_TIMING_NAME;
}

/* Makes room for the event and a mark in the thread's main ring, and shuts the lane. Adds any
 * time waited to *waited_ns. */
static bool make_room(struct gct_recorder *recorder, struct gct_ring *ring,
                      const struct event *event, uint64_t *waited_ns)
{
    struct gct_session *session = &recorder->session;
    bool essential = has_own_key(event->schema);
    size_t wanted = event->words + MARKED_FIXED_WORDS;
    uint64_t began = 0;
    size_t room = 0;
    for (;;) {
        uint32_t seen = atomic_load(&session->progress);
        room = find_room(session, ring, wanted, essential ? 0 : RESERVED_WORDS);
        if (room >= wanted || !gct_is_recording(recorder) ||
            (!essential && recorder->settings.on_full == GCT_ON_FULL_DROP))
            break;
        began = began ? began : gct_now_ns(recorder);
        gct_press_drain(session, &session->pass_wanted);
        gct_await_progress(session, seen);
    }
    if (began)
        *waited_ns += gct_now_ns(recorder) - began;
    bool lane_may_follow = room >= wanted && !essential;
    gct_shut_lane();
    gct_self.head = &ring->state->head.pointer;
    gct_self.limit = lane_may_follow ? *gct_self.head + room - MARKED_FIXED_WORDS : NULL;
    return room >= wanted;
}

static uint64_t take_key(struct gct_recorder *recorder, const struct gct_schema *schema)
{
    if (recorder->settings.order == GCT_ORDER_EXACT)
        return atomic_fetch_add(&recorder->session.next_exact_key, 1);
    return has_own_key(schema) ? gct_advance_epoch() : gct_load_gate() >> GCT_EPOCH_SHIFT;
}

/* Lets plain events follow the mark just written, until `gate` changes. */
static void open_lane(struct gct_recorder *recorder, uint64_t gate, uint32_t signal_events)
{
    gct_lane.head = gct_self.head;
    if (recorder->settings.order == GCT_ORDER_EXACT)
        atomic_store(&gct_self.exact_gate, gate);
    else
        __atomic_store_n(&gct_lane.bound, (uintptr_t)gct_self.limit + gate, __ATOMIC_SEQ_CST);
    /* Meanwhile a handler may have emitted, which later events must not get ahead of, or the gate
     * may have become another recording's. */
    if (atomic_load(&gct_self.signal_events) != signal_events ||
        atomic_load(&gct_current_recorder) != recorder)
        gct_shut_lane();
    gct_tick_request(&recorder->session);
}

/* The clock is read before the key is taken, which the drain's cut relies on. */
static void write_marked(struct gct_recorder *recorder, struct gct_ring *ring,
                         const struct event *event)
{
    uint32_t signal_events = atomic_load(&gct_self.signal_events);
    uint64_t time_ns = gct_now_ns(recorder);
    uint64_t gate = gct_load_gate();
    uint64_t key = take_key(recorder, event->schema);
    commit(ring, write_record(gct_write_mark(ring->state->head.pointer, key, time_ns), event));

    gct_self.exact_next_key = key + 1;
    gct_self.exact_time_ns = time_ns;
    if ((event->schema->timing == GCT_TIMING_PLAIN || gct_is_call(event->kind)) &&
        !gct_is_forking())
        open_lane(recorder, gate, signal_events);
}

static void emit_wait(struct gct_recorder *recorder, struct gct_ring *ring, uint64_t waited_ns)
{
    gct_value duration = gct_u64(0);
    struct event event = {.kind = GCT_EV_recorder_wait, .values = &duration};
    event.schema = &recorder->table.kinds[event.kind].schema;
    measure(&event);
    if (!make_room(recorder, ring, &event, &waited_ns))
        return;
    duration.u = waited_ns;
    write_marked(recorder, ring, &event);
}

/* A variant that the program declared is of the family of its built-in event. */
static enum gct_family family_of(const struct gct_recorder *recorder, unsigned kind)
{
    return kind < GCT_WIRE_KINDS && recorder->table.kinds[kind].family != GCT_FAMILY_UNKNOWN
               ? recorder->table.kinds[kind].family
               : GCT_FAMILY_CUSTOM;
}

/* A large snapshot waits thousands of times, and under a size limit that many events would push the
 * history out. So its waits are added up, and reported before the thread's next other event. */
static bool defers_waits(const struct gct_recorder *recorder, const struct event *event)
{
    return recorder->settings.limit > 0 && !has_own_key(event->schema) &&
           family_of(recorder, event->kind) == GCT_FAMILY_SNAPSHOT;
}

static void emit_slowly(struct gct_recorder *recorder, const struct event *event)
{
    uint64_t waited_ns = gct_self.unreported_wait_ns;
    gct_self.unreported_wait_ns = 0;
    struct gct_thread_rings *rings = gct_own_rings(recorder);
    if (!rings)
        rings = gct_attach(recorder, &waited_ns);
    struct gct_ring *ring = rings ? &rings->rings[GCT_RING_MAIN] : NULL;
    while (ring && make_room(recorder, ring, event, &waited_ns)) {
        if (waited_ns == 0 || defers_waits(recorder, event)) {
            gct_self.unreported_wait_ns = waited_ns;
            write_marked(recorder, ring, event);
            /* A forked child inherits the names that are in blocks, and this one must be there if
             * the child's copy of the program knows that it was emitted. */
            if (event->schema->timing == GCT_TIMING_NAME &&
                atomic_fetch_add(&recorder->session.forks_under_way, 0) > 0)
                gct_drain_flush(recorder);
            return;
        }
        emit_wait(recorder, ring, waited_ns);
        waited_ns = 0;
    }
    gct_count_drops(recorder, rings, family_of(recorder, event->kind), 1);
}

static bool suits_lane(const struct event *event)
{
    return event->schema->timing == GCT_TIMING_PLAIN && event->words <= GCT_MAX_FIXED_WORDS;
}

/* The inline path, for declared events. */
static bool emit_in_lane(uint64_t gate, const struct event *event)
{
    if (!suits_lane(event) || !gct_lane_takes(*gct_lane.head, gate))
        return false;
    /* Release, as in commit. */
    __atomic_store_n(gct_lane.head, write_record(*gct_lane.head, event), __ATOMIC_RELEASE);
    return true;
}

/* The counterpart of the inline path under order=exact. While no other thread takes a key between
 * two events of this one, they share a mark. */
static bool emit_in_exact_order(struct gct_recorder *recorder, uint64_t gate,
                                const struct event *event)
{
    if (gate != atomic_load_explicit(&gct_self.exact_gate, memory_order_relaxed) ||
        !suits_lane(event) || *gct_lane.head >= gct_self.limit)
        return false;
    uint64_t *record = *gct_lane.head;
    uint64_t key = atomic_fetch_add(&recorder->session.next_exact_key, 1);
    if (key != gct_self.exact_next_key)
        record = gct_write_mark(record, key, gct_self.exact_time_ns);
    gct_self.exact_next_key = key + 1;
    /* Release, as in commit. */
    __atomic_store_n(gct_lane.head, write_record(record, event), __ATOMIC_RELEASE);
    return true;
}

enum verdict { WANTED, UNWANTED, MALFORMED };

static enum verdict check_event(const struct gct_recorder *recorder, uint64_t gate,
                                struct event *event, size_t count)
{
    if (event->kind >= GCT_WIRE_KINDS)
        return MALFORMED;
    event->schema = &recorder->table.kinds[event->kind].schema;
    if (!gct_schema_exists(event->schema) || count != event->schema->type.field_count)
        return MALFORMED;
    if (!(gate & GCT_LEVEL_BIT(event->schema->level)))
        return UNWANTED;
    measure(event);
    return WANTED;
}

static unsigned kind_to_store(struct gct_recorder *recorder, unsigned kind)
{
    _Atomic uint32_t *named = &recorder->session.threads_named;
    if (kind != GCT_EV_thread_name || recorder->settings.limit == 0)
        return kind;
    if (atomic_load(named) >= LASTING_THREAD_NAMES)
        return GCT_WIRE_PASSING_THREAD_NAME;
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
    struct event event;
    event.kind = kind_to_store(recorder, kind);
    event.values = values;
    enum verdict verdict = check_event(recorder, gate, &event, count);
    if (verdict == WANTED && !emit_in_lane(gate, &event) &&
        !emit_in_exact_order(recorder, gate, &event))
        emit_slowly(recorder, &event);
    if (verdict == MALFORMED) {
        gct_count_drops(recorder, NULL, family_of(recorder, kind), 1);
        if (!atomic_exchange(&said_malformed, true))
            gct_say("dropping an event: no kind %u with %zu fields is declared", kind, count);
    }
}

static bool emit_in_handler(struct gct_recorder *recorder, struct gct_thread_rings *rings,
                            const struct event *event)
{
    if (atomic_exchange(&gct_self.in_signal, true))
        return false;
    struct gct_ring *ring = &rings->rings[GCT_RING_SIGNAL];
    size_t wanted = GCT_MARK_WORDS + event->words;
    bool fits = find_room(&recorder->session, ring, wanted, 0) >= wanted;
    if (fits) {
        uint64_t time_ns = gct_now_ns(recorder);
        uint64_t key = take_key(recorder, event->schema);
        commit(ring, write_record(gct_write_mark(ring->state->head.pointer, key, time_ns), event));
        /* The thread's next event must sort after this one. */
        atomic_fetch_add(&gct_self.signal_events, 1);
        gct_shut_lane();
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
    struct event event = {.kind = kind, .values = values};
    enum verdict verdict = check_event(recorder, gate, &event, count);
    if (verdict == UNWANTED)
        return false;
    struct gct_thread_rings *rings = gct_own_rings(recorder);
    if (!rings)
        rings = gct_try_attach(recorder);
    bool written = verdict == WANTED && rings && emit_in_handler(recorder, rings, &event);
    if (!written && counts_drop)
        gct_count_drops(recorder, rings, family_of(recorder, kind), 1);
    return written;
}

bool gct_try_signal_emit(unsigned kind, const gct_value *values, size_t count)
{
    return signal_emit(kind, values, count, false);
}

void gct_signal_emit(unsigned kind, const gct_value *values, size_t count)
{
    signal_emit(kind, values, count, true);
}

void gct_emit_from_drain(struct gct_recorder *recorder, uint32_t thread, enum gct_kind kind,
                         const gct_value *values)
{
    struct gct_thread_rings *rings = gct_own_rings(recorder);
    struct event event = {.kind = kind, .values = values};
    event.schema = &recorder->table.kinds[kind].schema;
    measure(&event);
    uint32_t own_id = atomic_exchange(&gct_self.id, thread);
    if (!emit_in_handler(recorder, rings, &event))
        gct_count_drops(recorder, rings, family_of(recorder, kind), 1);
    atomic_store(&gct_self.id, own_id);
}
