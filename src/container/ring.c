/* Checks the invariants that ring.h lists. */
#include "container/ring.h"

#include <string.h>

static bool checkpoints_are_sound(const struct gct_ring_state *state, size_t capacity)
{
    bool any_used = false;
    for (size_t i = 0; i < sizeof state->checkpoints / sizeof *state->checkpoints; i++) {
        const struct gct_checkpoint *checkpoint = &state->checkpoints[i];
        if (checkpoint->drains == GCT_CHECKPOINT_UNUSED)
            continue;
        if (checkpoint->checksum != gct_checkpoint_checksum(checkpoint) ||
            checkpoint->position >= capacity)
            return false;
        any_used = true;
    }
    return any_used;
}

static bool is_record_header(uint64_t header)
{
    unsigned kind = gct_record_kind(header);
    size_t words = gct_record_words(header);
    if (kind == 0)
        return header == GCT_CONTEXT_RECORD_HEADER;
    return header == GCT_RECORD_HEADER(kind, words) && words > 0 && words <= GCT_MAX_RECORD_WORDS;
}

static enum gct_ring_fault check_records(const uint64_t *words, size_t capacity, size_t tail,
                                         size_t head)
{
    uint64_t sequence = 0;
    for (size_t position = tail; position != head;) {
        uint64_t header = words[position];
        bool wrap_is_ahead = head < position;
        if (wrap_is_ahead && header == GCT_WRAP_HEADER) {
            position = 0;
            continue;
        }
        /* Before the wrap, a record must leave one word for the wrap record. */
        size_t room = (wrap_is_ahead ? capacity - 1 : head) - position;
        if (!is_record_header(header) || gct_record_words(header) > room)
            return GCT_RING_BAD_RECORD;
        if (header == GCT_CONTEXT_RECORD_HEADER) {
            struct gct_context_record context;
            memcpy(&context, words + position, sizeof context);
            if (context.sequence < sequence)
                return GCT_RING_BAD_SEQUENCE;
            sequence = context.sequence;
        }
        position += gct_record_words(header);
    }
    return GCT_RING_SOUND;
}

enum gct_ring_fault gct_ring_check(const struct gct_ring_state *state, const uint64_t *words,
                                   size_t capacity, size_t tail)
{
    if (state->base != (uintptr_t)words || state->capacity != capacity)
        return GCT_RING_BAD_GEOMETRY;
    /* This acquire pairs with the release by which the owner commits a record, so that every record
     * before the head is seen whole. */
    const uint64_t *head = __atomic_load_n(&state->head.pointer, __ATOMIC_ACQUIRE);
    uintptr_t head_bytes = (uintptr_t)head - (uintptr_t)words;
    if (head_bytes % sizeof *words != 0 || head_bytes / sizeof *words >= capacity ||
        tail >= capacity)
        return GCT_RING_BAD_POSITION;
    if (!checkpoints_are_sound(state, capacity))
        return GCT_RING_BAD_CHECKPOINT;
    return check_records(words, capacity, tail, head_bytes / sizeof *words);
}
