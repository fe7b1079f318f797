#include "record/pass.h"

#include "record/tick.h"

static struct gct_ring *ring_at(const struct gct_session *session, size_t index)
{
    return &session->pool->threads[index / GCT_RINGS_PER_THREAD]
                .rings[index % GCT_RINGS_PER_THREAD];
}

/* The heads cannot be read all at one instant. So the pass takes only what was begun before now:
 * then an event that it takes never happened after one that it misses. The key is read first,
 * since threads read the clock first. */
static void set_cut(const struct gct_recorder *recorder, struct gct_merge *merge, bool last)
{
    merge->last_key = merge->last_ns = UINT64_MAX;
    if (last)
        return;
    merge->last_key = recorder->settings.order == GCT_ORDER_EXACT
                          ? atomic_load(&recorder->session.next_exact_key) - 1
                          : gct_load_gate() >> GCT_EPOCH_SHIFT;
    merge->last_ns = gct_now_ns(recorder);
}

static bool read_head(struct gct_ring *ring)
{
    /* Acquire, matched by the release that commits a record. */
    uint64_t *head = __atomic_load_n(&ring->state->head.pointer, __ATOMIC_ACQUIRE);
    return gct_ring_view_set_head(&ring->view, (uintptr_t)ring->words, (uintptr_t)head);
}

static bool has_moved(const struct gct_ring *ring)
{
    return ring->view.position != atomic_load_explicit(&ring->tail, memory_order_relaxed);
}

static void free_drained_words(struct gct_session *session, size_t ring_count)
{
    for (size_t index = 0; index < ring_count; index++) {
        struct gct_ring *ring = ring_at(session, index);
        if (has_moved(ring)) {
            ring->held_back = false;
            /* Release, matched by the owner's acquire: it overwrites only what has been read. */
            atomic_store_explicit(&ring->tail, ring->view.position, memory_order_release);
        }
    }
    gct_announce_progress(session);
}

/* Puts the totals of the `lost` events so far where the next commit brings them into force. */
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

/* Blocks, then cursors, then the commit that puts both in force, and only then is ring space given
 * back. Wherever a kill lands, each event is either in a committed block or after its cursor. */
static int commit_round(struct gct_recorder *recorder, const struct gct_merge *merge,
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
    int error = gct_segments_add_round(&session->segments, &session->file, merge->encoder);
    if (error)
        return error;

    draft->drains++;
    draft->entries = gct_encoder_next_entry(merge->encoder);
    note_announced_drops(session, merge);
    draft->highest_key = merge->highest_key;
    draft->time_ns = gct_now_ns(recorder);
    for (size_t index = 0; index < ring_count; index++)
        if (has_moved(ring_at(session, index)))
            gct_ring_set_cursor(ring_at(session, index), draft->drains);
    error = gct_file_commit(&session->file);
    if (!error)
        free_drained_words(session, ring_count);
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

/* Adds a `lost` event for each family that has had drops since the last pass. Returns whether any
 * has. */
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

/* What one pass holds back, the next must take. If not, a mark is corrupt, and its thread would
 * wait for room for ever. */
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

int gct_drain_pass(struct gct_recorder *recorder, struct gct_merge *merge, bool last)
{
    struct gct_session *session = &recorder->session;
    set_cut(recorder, merge, last);
    size_t ring_count = atomic_load(&session->pool->count) * GCT_RINGS_PER_THREAD;
    bool any_records = false;
    for (size_t index = 0; index < ring_count; index++) {
        struct gct_ring *ring = ring_at(session, index);
        if (!read_head(ring))
            return GCT_RINGS_OVERWRITTEN;
        any_records |= ring->view.position != ring->view.head;
        if (recorder->settings.discard)
            ring->view.position = ring->view.head;
    }
    if (recorder->settings.discard) {
        free_drained_words(session, ring_count);
        return 0;
    }

    /* Read after the heads, so that the notice comes before any event that followed a drop. */
    if (!announce_drops(recorder, merge, ring_count) && !any_records && !last)
        return 0;

    for (size_t index = 0; index < ring_count; index++)
        gct_merge_add(merge, &ring_at(session, index)->view);
    int error = 0;
    for (bool more = true; more && !error;) {
        more = gct_merge_fill(merge);
        error = commit_round(recorder, merge, ring_count);
        /* With many threads a pass outlasts many ticks. */
        gct_tick(session, gct_now_ns(recorder));
    }
    return error ? error : check_held_back(session, ring_count);
}
