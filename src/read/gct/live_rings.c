/* Watches the heads and the checkpoints of a running recording's rings. */
#include "read/gct/live_rings.h"

#include "container/file_io.h"
#include "container/merge.h"
#include "read/gct/recover.h"

#include <string.h>
#include <unistd.h>

#define FIRST_SLEEP_US 250
#define LONGEST_SLEEP_US 10000

/* A ring that had undrained records when the wait began. Positions count words. */
struct awaited_ring {
    uint64_t offset; /* of its state in the file */
    bool is_measured;
    size_t tail;
    size_t words_left;
};

/* Returns a struct gct_found_chunk for each chunk of rings. */
static GArray *find_ring_chunks(int fd, const struct gct_preamble *preamble)
{
    GArray *chunks = g_array_new(FALSE, FALSE, sizeof(struct gct_found_chunk));
    g_autoptr(gct_survey) survey = gct_survey_new(fd, GCT_FIRST_CHUNK_OFFSET, preamble->length);
    for (struct gct_found_chunk found;
         chunks->len < GCT_MAX_THREADS && gct_survey_next(survey, &found);)
        if (found.header.type == GCT_CHUNK_RINGS)
            g_array_append_val(chunks, found);
    return chunks;
}

static size_t words_between(const struct gct_ring_view *view, size_t from, size_t to)
{
    return (to + view->capacity - from) % view->capacity;
}

/* A state that is read while the drain writes it fails its checks, and is read again next time. */
static bool is_drained(struct awaited_ring *ring, int fd, uint64_t drains)
{
    struct gct_ring_state state;
    struct gct_ring_view view = {0};
    if (gct_read_at(fd, &state, sizeof state, ring->offset) != 0 ||
        !gct_view_ring_state(&view, &state, drains))
        return false;
    if (ring->is_measured)
        ring->words_left -= MIN(ring->words_left, words_between(&view, ring->tail, view.position));
    else
        ring->words_left = words_between(&view, view.position, view.head);
    ring->is_measured = true;
    ring->tail = view.position;
    /* The count misses any whole lap that the tail makes between two looks. */
    return ring->words_left == 0 || view.position == view.head;
}

static void forget_drained(GArray *rings, int fd)
{
    struct gct_preamble preamble;
    if (!gct_read_preamble(fd, &preamble))
        return;
    if (preamble.state != GCT_FILE_OPEN || !gct_is_being_recorded(fd))
        g_array_set_size(rings, 0);
    for (guint i = rings->len; i-- > 0;)
        if (is_drained(&g_array_index(rings, struct awaited_ring, i), fd, preamble.drains))
            g_array_remove_index_fast(rings, i);
}

bool gct_await_drain(int fd, gint64 timeout_us)
{
    struct gct_preamble preamble;
    if (!gct_is_being_recorded(fd))
        return true;
    if (!gct_read_preamble(fd, &preamble) || !gct_preamble_is_plausible(&preamble))
        return false;
    g_autoptr(GArray) chunks = find_ring_chunks(fd, &preamble);
    g_autoptr(GArray) rings = g_array_new(FALSE, FALSE, sizeof(struct awaited_ring));
    for (guint i = 0; i < chunks->len * GCT_RINGS_PER_THREAD; i++) {
        struct awaited_ring ring = {
            .offset = gct_ring_states_offset(&g_array_index(chunks, struct gct_found_chunk,
                                                            i / GCT_RINGS_PER_THREAD)) +
                      i % GCT_RINGS_PER_THREAD * sizeof(struct gct_ring_state)};
        g_array_append_val(rings, ring);
    }
    gint64 deadline_us = g_get_monotonic_time() + timeout_us;
    for (gulong sleep_us = FIRST_SLEEP_US;; sleep_us = MIN(2 * sleep_us, LONGEST_SLEEP_US)) {
        bool is_late = g_get_monotonic_time() >= deadline_us;
        forget_drained(rings, fd);
        if (rings->len == 0 || is_late)
            return rings->len == 0;
        g_usleep(sleep_us);
    }
}

/* Returns the states of all the rings, or NULL unless the commit is still that of `expected`. While
 * it is, the drain has freed no space, so no head can have come round to the same place. */
static GBytes *read_states(int fd, const GArray *chunks, const struct gct_preamble *expected)
{
    size_t each = GCT_RINGS_PER_THREAD * sizeof(struct gct_ring_state);
    g_autofree uint8_t *states = g_malloc(chunks->len * each);
    for (guint i = 0; i < chunks->len; i++)
        if (gct_read_at(fd, states + i * each, each,
                        gct_ring_states_offset(&g_array_index(chunks, struct gct_found_chunk, i))))
            return NULL;
    struct gct_preamble now;
    if (!gct_read_preamble(fd, &now) || memcmp(&now, expected, sizeof now) != 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&states), chunks->len * each);
}

int gct_recover_still_rings(struct gct_header *header, int fd)
{
    const struct gct_preamble committed = header->preamble;
    const struct gct_chunk_map map = header->map;
    g_autoptr(GArray) chunks = find_ring_chunks(fd, &committed);
    g_autoptr(GBytes) before = read_states(fd, chunks, &committed);
    if (!before)
        return -1;
    /* Faults in rings that turn out to have changed are not the trace's damage. */
    g_autofree struct gct_damage *faults = gct_damage_new();
    header->map.damage = faults;
    int recovered_fd = gct_recover_rings(header, chunks);
    header->map.damage = map.damage;
    g_autoptr(GBytes) after = read_states(fd, chunks, &committed);
    if (after && g_bytes_equal(before, after) && faults->count == 0)
        return recovered_fd;
    if (recovered_fd >= 0)
        close(recovered_fd);
    header->preamble = committed;
    header->map = map;
    return -1;
}
