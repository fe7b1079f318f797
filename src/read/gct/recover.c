/* Turns the undrained records in a trace's rings into blocks.
 *
 * The rings of a thousand threads can hold a gigabyte. So their undrained records are copied to a
 * temporary file, which is mapped, and whose pages are released as the merge proceeds. The trace
 * itself is not mapped, because a trace that shrank would then cause a SIGBUS. */
#include "read/gct/recover.h"

#include "container/file_io.h"
#include "read/scratch.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_RINGS_AREA_BYTES (64U << 20)
#define MAX_BYTES_IN_MEMORY (16U << 20) /* a copy up to this size needs no TMPDIR */
#define COPY_BYTES (64U << 10)
#define RINGS_BETWEEN_RELEASES 64U

struct ring {
    struct gct_ring_view view; /* describes the ring in the trace at first, and later its copy */
    int fd;
    uint64_t offset; /* of the ring's state in the file */
    uint64_t words_offset;
};

struct recovery {
    struct gct_header *header;
    GArray *rings; /* of struct ring; only the rings that hold records */
    uint64_t dropped;
    uint64_t dropped_by_family[GCT_COUNTED_FAMILIES];
    uint32_t announced_by_family[GCT_COUNTED_FAMILIES];
    uint64_t copy_bytes;
    uint8_t *copy;
};

static void note_bad_ring(const struct recovery *recovery, uint64_t offset)
{
    gct_damage_note(recovery->header->map.damage, (struct gct_error){GCT_ERR_RING, 0, offset});
}

/* Returns the checkpoint of the last commit, or NULL unless both checkpoints are as the drain could
 * have left them. Falling back on the older one when the newer is damaged would show events
 * twice. */
static const struct gct_checkpoint *checkpoint_in_force(const struct gct_ring_state *state,
                                                        uint64_t drains)
{
    const struct gct_checkpoint *best = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(state->checkpoints); i++) {
        const struct gct_checkpoint *checkpoint = &state->checkpoints[i];
        if (checkpoint->drains == GCT_CHECKPOINT_UNUSED)
            continue;
        if (checkpoint->checksum != gct_checkpoint_checksum(checkpoint) ||
            checkpoint->drains > drains + 1)
            return NULL;
        if (checkpoint->drains <= drains && (!best || checkpoint->drains > best->drains))
            best = checkpoint;
    }
    return best;
}

/* The copy omits the drained words. It keeps one spare word, since a full ring would otherwise look
 * empty. */
static size_t words_in_copy(const struct gct_ring_view *view)
{
    return 1 + (view->head + view->capacity - view->position) % view->capacity;
}

bool gct_view_ring_state(struct gct_ring_view *view, const struct gct_ring_state *state,
                         uint64_t drains)
{
    const struct gct_checkpoint *checkpoint = checkpoint_in_force(state, drains);
    view->capacity = (size_t)state->capacity;
    if (!checkpoint || checkpoint->position >= state->capacity ||
        !gct_ring_view_set_head(view, state->base, state->head.address))
        return false;
    view->position = (size_t)checkpoint->position;
    view->context = checkpoint->context;
    return true;
}

static bool find_records(struct recovery *recovery, struct ring ring,
                         const struct gct_ring_state *state)
{
    if (!gct_view_ring_state(&ring.view, state, recovery->header->preamble.drains))
        return false;
    if (ring.view.position != ring.view.head) {
        recovery->copy_bytes += words_in_copy(&ring.view) * sizeof(uint64_t);
        g_array_append_val(recovery->rings, ring);
    }
    return true;
}

static void add_drops(struct recovery *recovery, const struct gct_ring_state *state,
                      enum gct_ring_role role, bool is_first_chunk)
{
    recovery->dropped += state->dropped;
    size_t row = recovery->header->preamble.drains % 2;
    for (size_t i = 0; i < GCT_COUNTED_FAMILIES; i++) {
        if (role == GCT_RING_MAIN)
            recovery->dropped_by_family[i] += state->dropped_by_family[i];
        else if (is_first_chunk)
            recovery->announced_by_family[i] = state->announced_by_family[row][i];
    }
}

static void index_rings(struct recovery *recovery, const struct gct_found_chunk *chunk,
                        bool is_first)
{
    struct gct_ring_state states[GCT_RINGS_PER_THREAD];
    uint64_t area = chunk->header.raw_length;
    uint64_t start = gct_ring_states_offset(chunk);
    if (area > chunk->header.length || area > MAX_RINGS_AREA_BYTES ||
        gct_read_at(chunk->fd, states, sizeof states, start) != 0 || states[0].capacity > area ||
        states[1].capacity > area ||
        sizeof states + (states[0].capacity + states[1].capacity) * sizeof(uint64_t) != area) {
        note_bad_ring(recovery, chunk->offset);
        return;
    }
    uint64_t words_offset = start + sizeof states;
    for (enum gct_ring_role role = 0; role < GCT_RINGS_PER_THREAD; role++) {
        struct ring ring = {
            .fd = chunk->fd, .offset = start + role * sizeof *states, .words_offset = words_offset};
        if (find_records(recovery, ring, &states[role]))
            add_drops(recovery, &states[role], role, is_first);
        else
            note_bad_ring(recovery, ring.offset);
        words_offset += states[role].capacity * sizeof(uint64_t);
    }
}

/* This function and those below return 0 or an errno value. */
static int copy_words(struct ring *ring, size_t from, size_t to, int fd, uint64_t offset)
{
    uint8_t bytes[COPY_BYTES];
    uint64_t start = ring->words_offset + from * sizeof(uint64_t);
    size_t total = (to - from) * sizeof(uint64_t);
    int error = 0;
    for (size_t done = 0; !error && !ring->view.damaged && done < total; done += sizeof bytes) {
        size_t length = MIN(sizeof bytes, total - done);
        ring->view.damaged = gct_read_at(ring->fd, bytes, length, start + done) != 0;
        if (!ring->view.damaged)
            error = gct_write_sparse(fd, bytes, length, offset + done, &(uint64_t){0});
    }
    return error;
}

static int copy_ring(struct ring *ring, int fd, uint64_t offset)
{
    struct gct_ring_view *view = &ring->view;
    bool wraps = view->head < view->position;
    size_t capacity = words_in_copy(view);
    size_t position = wraps ? view->head + 1 : 0;
    int error = copy_words(ring, view->position, wraps ? view->capacity : view->head, fd,
                           offset + position * sizeof(uint64_t));
    if (!error && wraps)
        error = copy_words(ring, 0, view->head, fd, offset);
    view->capacity = capacity;
    view->head = wraps ? view->head : capacity - 1;
    view->position = view->damaged ? view->head : position;
    return error;
}

static int temporary_file(const struct recovery *recovery, uint64_t length)
{
    return gct_sparse_file(length, recovery->copy_bytes <= MAX_BYTES_IN_MEMORY);
}

static int copy_rings(struct recovery *recovery)
{
    if (recovery->copy_bytes == 0)
        return 0;
    if (recovery->copy_bytes > SIZE_MAX / 2)
        return ENOMEM;
    int fd = temporary_file(recovery, recovery->copy_bytes);
    if (fd < 0)
        return errno;
    void *copy = mmap(NULL, (size_t)recovery->copy_bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    int error = copy == MAP_FAILED ? errno : 0;
    recovery->copy = error ? NULL : copy;
    size_t offset = 0;
    for (guint i = 0; !error && i < recovery->rings->len; i++) {
        struct ring *ring = &g_array_index(recovery->rings, struct ring, i);
        ring->view.words = (const uint64_t *)copy + offset / sizeof(uint64_t);
        error = copy_ring(ring, fd, offset);
        offset += ring->view.capacity * sizeof(uint64_t);
    }
    close(fd);
    return error;
}

static void release_pages(const struct recovery *recovery)
{
    madvise(recovery->copy, (size_t)recovery->copy_bytes, MADV_DONTNEED);
}

static int write_block_sets(const struct recovery *recovery, struct gct_merge *merge,
                            struct gct_chunk_region *region)
{
    int error = 0;
    for (bool more = true; more && !error;) {
        more = gct_merge_fill(merge);
        release_pages(recovery);
        struct gct_encoded blocks[GCT_STREAM_COUNT];
        gct_encoder_finish(merge->encoder, blocks);
        for (size_t i = 0; !error && i < GCT_STREAM_COUNT; i++) {
            error = gct_write_at(region->fd, blocks[i].chunk, blocks[i].size, region->end);
            region->readable_end = region->end += error ? 0 : blocks[i].size;
        }
    }
    return error;
}

static void announce(struct gct_preamble *preamble, struct gct_merge *merge, enum gct_family family,
                     uint64_t count)
{
    gct_merge_announce_loss(merge, family, count, UINT64_MAX);
    /* If earlier losses have no recorded family, they must not appear to be of this family. */
    if (preamble->lost > 0 && preamble->lost_families == 0)
        preamble->lost_families = GCT_FAMILY_BIT(UNKNOWN);
    preamble->lost += count;
    preamble->lost_families |= 1U << family;
}

/* Adds `lost` events for the events that were dropped after the last commit. The counts by family
 * are used only if they agree with the preamble. They disagree if a ring is damaged, or if the
 * recorder did not count by family. */
static void announce_last_drops(const struct recovery *recovery, struct gct_merge *merge)
{
    struct gct_preamble *preamble = &recovery->header->preamble;
    uint32_t fresh[GCT_COUNTED_FAMILIES];
    uint64_t announced = 0;
    for (size_t i = 0; i < GCT_COUNTED_FAMILIES; i++) {
        fresh[i] = (uint32_t)recovery->dropped_by_family[i] - recovery->announced_by_family[i];
        announced += recovery->dropped_by_family[i] - fresh[i];
    }
    bool agree = announced == preamble->lost;
    for (unsigned i = 0; agree && i < GCT_COUNTED_FAMILIES; i++)
        if (fresh[i] > 0)
            announce(preamble, merge, i + 1, fresh[i]);
    if (recovery->dropped > preamble->lost)
        announce(preamble, merge, GCT_FAMILY_UNKNOWN, recovery->dropped - preamble->lost);
}

static int merge_rings(struct recovery *recovery, struct gct_chunk_region *region)
{
    struct gct_preamble *preamble = &recovery->header->preamble;
    gct_encoder *encoder = gct_encoder_new(&recovery->header->wire);
    if (!encoder)
        return errno;
    g_autofree struct gct_ring_view **heap = g_new(struct gct_ring_view *, recovery->rings->len);
    struct gct_merge merge = {
        .encoder = encoder,
        .highest_sequence = preamble->highest_sequence,
        .latest_ns = preamble->time_ns,
        .last_sequence = UINT64_MAX,
        .last_ns = UINT64_MAX,
        .heap = heap,
    };
    gct_encoder_set_next_entry(merge.encoder, preamble->entries);
    announce_last_drops(recovery, &merge);
    for (guint i = 0; i < recovery->rings->len; i++) {
        gct_merge_add(&merge, &g_array_index(recovery->rings, struct ring, i).view);
        if ((i + 1) % RINGS_BETWEEN_RELEASES == 0)
            release_pages(recovery);
    }
    int error = write_block_sets(recovery, &merge, region);
    preamble->entries = gct_encoder_next_entry(merge.encoder);
    gct_encoder_free(encoder);

    for (guint i = 0; i < recovery->rings->len; i++)
        if (g_array_index(recovery->rings, struct ring, i).view.damaged)
            note_bad_ring(recovery, g_array_index(recovery->rings, struct ring, i).offset);
    return error;
}

int gct_recover_rings(struct gct_header *header, const GArray *chunks)
{
    g_autoptr(GArray) rings = g_array_new(FALSE, FALSE, sizeof(struct ring));
    struct recovery recovery = {.header = header, .rings = rings};
    for (guint i = 0; i < chunks->len; i++)
        index_rings(&recovery, &g_array_index(chunks, struct gct_found_chunk, i), i == 0);

    struct gct_chunk_region region = {.fd = temporary_file(&recovery, 0)};
    int error = region.fd < 0 ? errno : copy_rings(&recovery);
    if (!error)
        error = merge_rings(&recovery, &region);
    if (recovery.copy)
        munmap(recovery.copy, (size_t)recovery.copy_bytes);
    if (error)
        gct_damage_note(header->map.damage,
                        (struct gct_error){GCT_ERR_SPOOL, error, header->preamble.length});
    header->map.regions[header->map.count++] = region;
    return region.fd;
}
