/* Merges the rings up to a cutoff, and commits the result one block set at a time. */
#include "record/transfer.h"

#include "record/epoch_timer.h"
#include "record/sample_history.h"

static struct gct_ring *ring_at(const struct gct_session *session, size_t index)
{
    return &session->pool->threads[index / GCT_RINGS_PER_THREAD]
                .rings[index % GCT_RINGS_PER_THREAD];
}

/* The drain cannot read the heads of all rings at one instant. It might miss an event in one ring,
 * and then find an event that the first one caused in another. So a transfer takes only the events
 * that were begun before a cutoff, which is set before any head is read. The sequence number is
 * read before the clock here, because threads read them in the opposite order. */
static void set_cutoff(const struct gct_recorder *recorder, struct gct_merge *merge, bool last)
{
    merge->last_sequence = merge->last_ns = UINT64_MAX;
    if (last)
        return;
    merge->last_sequence = recorder->settings.order == GCT_ORDER_EXACT
                               ? atomic_load(&recorder->session.next_exact_sequence) - 1
                               : gct_load_gate() >> GCT_EPOCH_SHIFT;
    merge->last_ns = gct_now_ns(recorder);
}

static bool read_head(struct gct_ring *ring)
{
    /* This acquire pairs with the release by which the owner commits a record, so that every record
     * before the head is seen whole. */
    uint64_t *head = __atomic_load_n(&ring->state->head.pointer, __ATOMIC_ACQUIRE);
    return gct_ring_view_set_head(&ring->view, (uintptr_t)ring->words, (uintptr_t)head);
}

/* Checks the ring's invariants, in a build that has assertions. It is no assertion itself, because
 * a wild store by the host may be to blame, and that must end only the recording. */
static bool passes_debug_check(const struct gct_ring *ring)
{
#ifdef NDEBUG
    (void)ring;
    return true;
#else
    return gct_ring_check(ring->state, ring->words, ring->capacity, atomic_load(&ring->tail)) ==
           GCT_RING_SOUND;
#endif
}

static bool has_moved(const struct gct_ring *ring)
{
    /* The load is relaxed because only the drain stores to the tail. */
    return ring->view.position != atomic_load_explicit(&ring->tail, memory_order_relaxed);
}

static void free_drained_words(struct gct_session *session, size_t ring_count)
{
    for (size_t index = 0; index < ring_count; index++) {
        struct gct_ring *ring = ring_at(session, index);
        if (has_moved(ring)) {
            ring->held_back = false;
            /* This release pairs with the owner's acquire in gct_find_room, so that the owner
             * overwrites only words that the drain has finished reading. */
            atomic_store_explicit(&ring->tail, ring->view.position, memory_order_release);
        }
    }
    gct_announce_progress(session);
}

/* Stores how many drops the `lost` events have reported so far, in the places that the next commit
 * puts in force. */
static void note_announced_drops(struct gct_session *session, const struct gct_merge *merge)
{
    struct gct_preamble *draft = &session->file.draft;
    uint32_t *row =
        ring_at(session, GCT_RING_SIGNAL)->state->announced_by_family[draft->drains % 2];
    draft->lost = 0;
    for (unsigned family = 1; family < GCT_FAMILY_LIMIT; family++) {
        row[family - 1] = (uint32_t)merge->announced[family];
        draft->lost += merge->announced[family];
        draft->lost_families |= merge->announced[family] > 0 ? 1U << family : 0;
    }
}

/* The drain writes the blocks, then the checkpoints, and then the commit that puts both in force.
 * Only after that does it free the space in the rings. So whenever the process is killed, each
 * event is either in a committed block or after the checkpoint of its ring, and never in both. */
static int commit_block_set(struct gct_recorder *recorder, const struct gct_merge *merge,
                            size_t ring_count)
{
    struct gct_session *session = &recorder->session;
    struct gct_preamble *draft = &session->file.draft;
    for (size_t index = 0; index < ring_count; index++)
        if (ring_at(session, index)->view.damaged)
            return GCT_RINGS_OVERWRITTEN;
    /* What the encoder has read since the rings were detached is not what the threads wrote. */
    if (atomic_load(&session->pool->detached))
        return GCT_RINGS_FAILED;
    int error = gct_segments_add_block_set(&session->segments, &session->file, merge->encoder);
    if (error)
        return error;

    draft->drains++;
    draft->entries = gct_encoder_next_entry(merge->encoder);
    note_announced_drops(session, merge);
    draft->highest_sequence = merge->highest_sequence;
    draft->time_ns = gct_now_ns(recorder);
    for (size_t index = 0; index < ring_count; index++)
        if (has_moved(ring_at(session, index)))
            gct_ring_set_checkpoint(ring_at(session, index), draft->drains);
    error = gct_file_commit(&session->file);
    if (!error)
        free_drained_words(session, ring_count);
    return error;
}

/* Call this between block sets. */
static int restate_samples_if_due(struct gct_recorder *recorder, const struct gct_merge *merge,
                                  size_t ring_count)
{
    struct gct_session *session = &recorder->session;
    if (!gct_segments_need_restatement(&session->segments) ||
        !gct_history_begin_restatement(session))
        return 0;
    gct_encoder_set_context(merge->encoder,
                            (struct gct_event_context){.time_ns = merge->latest_ns});
    bool more = gct_history_restate(session, merge->encoder);
    int error = commit_block_set(recorder, merge, ring_count);
    gct_segments_note_restatement(&session->segments);
    while (more && !error) {
        more = gct_history_restate(session, merge->encoder);
        error = commit_block_set(recorder, merge, ring_count);
    }
    return error;
}

void gct_store_early_drops(struct gct_session *session)
{
    for (unsigned family = 1; family < GCT_FAMILY_LIMIT; family++) {
        uint64_t early = atomic_exchange(&session->early_drops[family], 0);
        if (early > 0)
            gct_ring_count_drops(ring_at(session, GCT_RING_MAIN)->state, family, early);
    }
}

/* Adds a `lost` event for each family that has had drops since the last transfer. Returns whether
 * it added any. */
static bool announce_drops(struct gct_recorder *recorder, struct gct_merge *merge,
                           size_t ring_count)
{
    struct gct_session *session = &recorder->session;
    gct_store_early_drops(session);
    uint64_t dropped[GCT_FAMILY_LIMIT] = {0};
    for (size_t index = GCT_RING_MAIN; index < ring_count; index += GCT_RINGS_PER_THREAD) {
        const uint64_t *counts = ring_at(session, index)->state->dropped_by_family;
        for (unsigned family = 1; family < GCT_FAMILY_LIMIT; family++)
            dropped[family] += __atomic_load_n(&counts[family - 1], __ATOMIC_SEQ_CST);
    }
    bool any = false;
    for (unsigned family = 1; family < GCT_FAMILY_LIMIT; family++) {
        if (dropped[family] <= merge->announced[family])
            continue;
        gct_merge_announce_loss(merge, family, dropped[family] - merge->announced[family],
                                gct_now_ns(recorder));
        any = true;
    }
    return any;
}

/* A record that lay beyond the cutoff of one transfer must lie before the cutoff of the next. If
 * the ring still has not moved, a context record is corrupt, and its thread would wait for room for
 * ever. */
static int check_held_back(const struct gct_session *session, size_t ring_count)
{
    for (size_t index = 0; index < ring_count; index++) {
        struct gct_ring *ring = ring_at(session, index);
        if (ring->held_back)
            return GCT_RINGS_OVERWRITTEN;
        ring->held_back = ring->view.position != ring->view.head;
    }
    return 0;
}

int gct_transfer_events(struct gct_recorder *recorder, struct gct_merge *merge, bool last)
{
    struct gct_session *session = &recorder->session;
    gct_history_catch_up(session);
    set_cutoff(recorder, merge, last);
    size_t ring_count = atomic_load(&session->pool->count) * GCT_RINGS_PER_THREAD;
    bool any_records = false;
    for (size_t index = 0; index < ring_count; index++) {
        struct gct_ring *ring = ring_at(session, index);
        if (!passes_debug_check(ring) || !read_head(ring))
            return GCT_RINGS_OVERWRITTEN;
        any_records |= ring->view.position != ring->view.head;
        if (recorder->settings.discard)
            ring->view.position = ring->view.head;
    }
    if (recorder->settings.discard) {
        free_drained_words(session, ring_count);
        return 0;
    }

    /* The reading follows this transfer's events, so it gets the time of their cutoff. */
    any_records |=
        gct_resident_meter_read(&session->resident, last ? gct_now_ns(recorder) : merge->last_ns,
                                ring_count / GCT_RINGS_PER_THREAD * GCT_RINGS_BYTES, last);

    /* The drops are read after the heads, so that a `lost` event comes before any event that
     * followed the drop. */
    if (!announce_drops(recorder, merge, ring_count) && !any_records && !last)
        return 0;

    for (size_t index = 0; index < ring_count; index++)
        gct_merge_add(merge, &ring_at(session, index)->view);
    int error = 0;
    for (bool more = true; more && !error;) {
        more = gct_merge_fill(merge) || !gct_resident_meter_log(&session->resident, merge->encoder);
        error = commit_block_set(recorder, merge, ring_count);
        if (!error)
            error = restate_samples_if_due(recorder, merge, ring_count);
        /* With many threads, one transfer lasts for many epochs. */
        gct_run_epoch_timer(session, gct_now_ns(recorder));
    }
    return error ? error : check_held_back(session, ring_count);
}
