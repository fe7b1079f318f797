/* The steps of writing an event to a ring, which emit.c, emit_signal.c and emit_call.c share. They
 * are inline because they are on the hot path. None of them waits or takes a lock, so all may run
 * in a signal handler or with the world stopped.
 *
 * A writer must read the clock before it takes a sequence number. The drain's cutoff relies on that
 * order; see transfer.c. */
#ifndef GCT_RECORD_EVENT_WRITER_H
#define GCT_RECORD_EVENT_WRITER_H

#include "record/thread.h"

#include <string.h>

/* Writes a context record for the calling thread, and returns its end. The loads are relaxed
 * because only this thread stores to those variables. */
static inline uint64_t *gct_write_context_record(uint64_t *record, uint64_t sequence,
                                                 uint64_t time_ns)
{
    const struct gct_context_record context = {
        GCT_CONTEXT_RECORD_HEADER, sequence, time_ns,
        atomic_load_explicit(&gct_self.id, memory_order_relaxed),
        atomic_load_explicit(&gct_self.worker, memory_order_relaxed)};
    memcpy(record, &context, sizeof context);
    return record + GCT_CONTEXT_RECORD_WORDS;
}

/* An event that is about to be written. gct_check_event fills in `schema`, `words` and
 * `lengths`. */
struct gct_pending_event {
    unsigned kind;
    const struct gct_schema *schema;
    const gct_value *values;
    bool must_wait; /* for room in the main ring, even under on-full=drop */
    size_t words;
    size_t lengths[GCT_MAX_FIELDS]; /* of the texts and lists, after any truncation */
};

static inline size_t gct_text_length_within(const char *text, size_t room)
{
    size_t length = text ? strnlen(text, room) : 0;
    /* A text is not cut in the middle of a UTF-8 character, which has at most three bytes after its
     * first. */
    for (int steps = 0; steps < 3 && length > 0 && (text[length] & 0xc0) == 0x80; steps++)
        length--;
    return length;
}

static inline void gct_measure_event(struct gct_pending_event *event)
{
    const struct gct_event_type *type = &event->schema->type;
    size_t room = GCT_MAX_EVENT_DATA;
    event->words = 1 + type->field_count;
    for (unsigned i = 0; event->schema->has_data && i < type->field_count; i++) {
        size_t bytes = 0;
        if (type->fields[i].type == GCT_FIELD_TEXT) {
            bytes = event->lengths[i] = gct_text_length_within(event->values[i].text, room);
        } else if (type->fields[i].type == GCT_FIELD_LIST) {
            size_t items = event->values[i].list ? event->values[i].list->count : 0;
            event->lengths[i] = items < room / 8 ? items : room / 8;
            bytes = event->lengths[i] * 8;
        }
        room -= bytes;
        event->words += (bytes + 7) / 8;
    }
}

/* Writes the event's record, and returns its end. The caller commits it. */
static inline uint64_t *gct_write_event(uint64_t *record, const struct gct_pending_event *event)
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
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): gct_measure_event set it */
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

static inline void gct_commit_records(struct gct_ring *ring, uint64_t *end)
{
    /* This release pairs with the drain's acquire in read_head, so that the drain sees every record
     * before the head whole. */
    __atomic_store_n(&ring->state->head.pointer, end, __ATOMIC_RELEASE);
}

/* Returns how many words may be written at the head, leaving `keep_free` words of the ring unused.
 * If `wanted` words fit only at the start of the ring, it writes a wrap record first.
 *
 * Once the ring is half full, it asks the drain for a transfer. Until then it grants room only up
 * to about that point, so that the thread comes back here in time to ask. */
static inline size_t gct_find_room(struct gct_session *session, struct gct_ring *ring,
                                   size_t wanted, size_t keep_free)
{
    size_t head = (size_t)(ring->state->head.pointer - ring->words);
    /* This acquire pairs with the drain's release in free_drained_words, so that the drain has
     * finished reading whatever this thread now overwrites. */
    size_t tail = atomic_load_explicit(&ring->tail, memory_order_acquire);
    if (head >= ring->capacity)
        return 0;
    if (tail <= head && ring->capacity - head <= wanted && tail > wanted) {
        ring->words[head] = GCT_WRAP_HEADER;
        gct_commit_records(ring, ring->words);
        head = 0;
    }
    size_t used = tail <= head ? head - tail : ring->capacity - tail + head;
    size_t room = (tail <= head ? ring->capacity : tail) - head - 1;
    size_t allowed = used + keep_free < ring->capacity ? ring->capacity - used - keep_free : 0;
    if (used < ring->capacity / 2)
        allowed = ring->capacity / 2 - used + wanted;
    else
        gct_request_unless_pending(session, &session->transfer_wanted);
    return room < allowed ? room : allowed;
}

/* Returns whether events of this kind always get a sequence number that no other event has. */
static inline bool gct_is_ordered_exactly(const struct gct_schema *schema)
{
    return schema->timing == GCT_TIMING_PHASE || schema->timing == GCT_TIMING_NAME;
}

static inline uint64_t gct_take_sequence(struct gct_recorder *recorder,
                                         const struct gct_schema *schema)
{
    if (recorder->settings.order == GCT_ORDER_EXACT)
        return atomic_fetch_add(&recorder->session.next_exact_sequence, 1);
    return gct_is_ordered_exactly(schema) ? gct_advance_epoch()
                                          : gct_load_gate() >> GCT_EPOCH_SHIFT;
}

/* Returns the family under which drops of this kind are counted. A variant that the program
 * declared belongs to the family of its built-in event. */
static inline enum gct_family gct_recorded_family(const struct gct_recorder *recorder,
                                                  unsigned kind)
{
    return kind < GCT_WIRE_KINDS && recorder->table.kinds[kind].family != GCT_FAMILY_UNKNOWN
               ? recorder->table.kinds[kind].family
               : GCT_FAMILY_CUSTOM;
}

enum gct_event_status { GCT_EVENT_WANTED, GCT_EVENT_UNWANTED, GCT_EVENT_MALFORMED };

static inline enum gct_event_status gct_check_event(const struct gct_recorder *recorder,
                                                    uint64_t gate, struct gct_pending_event *event,
                                                    size_t count)
{
    if (event->kind >= GCT_WIRE_KINDS)
        return GCT_EVENT_MALFORMED;
    event->schema = &recorder->table.kinds[event->kind].schema;
    if (!gct_schema_exists(event->schema) || count != event->schema->type.field_count)
        return GCT_EVENT_MALFORMED;
    if (!(gate & GCT_LEVEL_BIT(event->schema->level)))
        return GCT_EVENT_UNWANTED;
    gct_measure_event(event);
    return GCT_EVENT_WANTED;
}

#endif
