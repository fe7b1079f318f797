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

static int write_blocks(struct gct_trace_file *file, gct_encoder *encoder)
{
    struct gct_encoded blocks[GCT_STREAM_COUNT];
    gct_encoder_finish(encoder, blocks);
    int error = gct_file_check_descriptor(file);
    if (!error)
        error =
            gct_file_make_room(file, blocks[GCT_STREAM_PHASES].size + blocks[GCT_STREAM_BULK].size);
    for (size_t stream = 0; !error && stream < GCT_STREAM_COUNT; stream++)
        error = gct_file_add(file, blocks[stream]);
    return error;
}

/* Blocks, then cursors, then the commit that puts both in force, and only then is ring space given
 * back. Wherever a kill lands, each event is either in a committed block or after its cursor. */
static int commit_round(struct gct_recorder *recorder, const struct gct_merge *merge,
                        size_t ring_count, uint64_t lost)
{
    struct gct_session *session = &recorder->session;
    struct gct_preamble *draft = &session->file.draft;
    for (size_t index = 0; index < ring_count; index++)
        if (ring_at(session, index)->view.damaged)
            return GCT_RINGS_OVERWRITTEN;
    int error = write_blocks(&session->file, merge->encoder);
    if (error)
        return error;

    draft->drains++;
    draft->entries = gct_encoder_next_entry(merge->encoder);
    draft->lost = lost;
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
    uint64_t early = atomic_exchange(&session->early_drops, 0);
    if (early > 0)
        __atomic_fetch_add(&ring_at(session, 0)->state->dropped, early, __ATOMIC_SEQ_CST);
}

static uint64_t count_drops(struct gct_session *session, size_t ring_count)
{
    gct_store_early_drops(session);
    uint64_t dropped = 0;
    for (size_t index = 0; index < ring_count; index++)
        dropped += __atomic_load_n(&ring_at(session, index)->state->dropped, __ATOMIC_SEQ_CST);
    return dropped;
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
    uint64_t lost = count_drops(session, ring_count);
    if (lost > session->file.committed.lost)
        gct_merge_announce_loss(merge, lost - session->file.committed.lost, gct_now_ns(recorder));
    else if (!any_records && !last)
        return 0;

    for (size_t index = 0; index < ring_count; index++)
        gct_merge_add(merge, &ring_at(session, index)->view);
    int error = 0;
    for (bool more = true; more && !error;) {
        more = gct_merge_fill(merge);
        error = commit_round(recorder, merge, ring_count, lost);
        /* With many threads a pass outlasts many ticks. */
        gct_tick(session, gct_now_ns(recorder));
    }
    return error ? error : check_held_back(session, ring_count);
}
