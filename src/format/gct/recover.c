/* The rings of a thousand threads can hold a gigabyte. So their undrained records are copied to a
 * file, which is mapped and let go of as the merge passes. Mapping the trace itself would turn a
 * file that shrinks into a SIGBUS. */
#include "format/gct/recover.h"

#include "format/gct/file_io.h"
#include "format/gct/merge.h"
#include "format/scratch.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_RINGS_AREA_BYTES (64U << 20)
#define MAX_BYTES_IN_MEMORY (16U << 20) /* up to here no TMPDIR is needed */
#define COPY_BYTES (64U << 10)
#define RINGS_BETWEEN_RELEASES 64U

struct ring {
    struct gct_ring_view view; /* of the ring in the trace, and then of its copy */
    int fd;
    uint64_t offset; /* of its state */
    uint64_t words_offset;
};

struct recovery {
    struct gct_header *header;
    GArray *rings; /* of struct ring, for those that hold records */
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

/* NULL unless both cursors are as the drain can have left them. Using the older one because the
 * newer is damaged would show events twice. */
static const struct gct_cursor *cursor_in_force(const struct gct_ring_state *state, uint64_t drains)
{
    const struct gct_cursor *best = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(state->cursors); i++) {
        const struct gct_cursor *cursor = &state->cursors[i];
        if (cursor->drains == GCT_CURSOR_UNUSED)
            continue;
        if (cursor->checksum != gct_cursor_checksum(cursor) || cursor->drains > drains + 1)
            return NULL;
        if (cursor->drains <= drains && (!best || cursor->drains > best->drains))
            best = cursor;
    }
    return best;
}

/* The copy leaves out the drained words, but for the one that tells a full ring from an empty. */
static size_t words_in_copy(const struct gct_ring_view *view)
{
    return 1 + (view->head + view->capacity - view->position) % view->capacity;
}

static bool find_records(struct recovery *recovery, struct ring ring,
                         const struct gct_ring_state *state)
{
    const struct gct_cursor *cursor = cursor_in_force(state, recovery->header->preamble.drains);
    ring.view.capacity = (size_t)state->capacity;
    if (!cursor || cursor->position >= state->capacity ||
        !gct_ring_view_set_head(&ring.view, state->base, state->head.address))
        return false;
    ring.view.position = (size_t)cursor->position;
    ring.view.mark = cursor->mark;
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

static void survey_chunk(struct recovery *recovery, const struct gct_found_chunk *chunk,
                         bool is_first)
{
    struct gct_ring_state states[GCT_RINGS_PER_THREAD];
    uint64_t area = chunk->header.raw_length;
    uint64_t start = chunk->offset + sizeof chunk->header + chunk->header.length - area;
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

/* Like the functions after it, this returns 0 or an errno value. */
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

static int temporary_file(const struct recovery *recovery)
{
    return recovery->copy_bytes > MAX_BYTES_IN_MEMORY
               ? gct_scratch_file()
               : memfd_create("gctrail-recovered", MFD_CLOEXEC);
}

static int copy_rings(struct recovery *recovery)
{
    if (recovery->copy_bytes == 0)
        return 0;
    if (recovery->copy_bytes > SIZE_MAX / 2)
        return ENOMEM;
    int fd = temporary_file(recovery);
    if (fd < 0)
        return errno;
    void *copy = ftruncate(fd, (off_t)recovery->copy_bytes) == 0
                     ? mmap(NULL, (size_t)recovery->copy_bytes, PROT_READ, MAP_PRIVATE, fd, 0)
                     : MAP_FAILED;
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

static int write_rounds(const struct recovery *recovery, struct gct_merge *merge,
                        struct gct_stretch *stretch)
{
    int error = 0;
    for (bool more = true; more && !error;) {
        more = gct_merge_fill(merge);
        release_pages(recovery);
        struct gct_encoded blocks[GCT_STREAM_COUNT];
        gct_encoder_finish(merge->encoder, blocks);
        for (size_t i = 0; !error && i < GCT_STREAM_COUNT; i++) {
            error = gct_write_at(stretch->fd, blocks[i].chunk, blocks[i].size, stretch->end);
            stretch->readable_end = stretch->end += error ? 0 : blocks[i].size;
        }
    }
    return error;
}

static void announce(struct gct_preamble *preamble, struct gct_merge *merge, enum gct_family family,
                     uint64_t count)
{
    gct_merge_announce_loss(merge, family, count, UINT64_MAX);
    /* Earlier losses without a set of families must not come to look like those of this one. */
    if (preamble->lost > 0 && preamble->lost_families == 0)
        preamble->lost_families = GCT_FAMILY_BIT(UNKNOWN);
    preamble->lost += count;
    preamble->lost_families |= 1U << family;
}

/* Announces the drops that came after the last commit. The counts by family are used only if they
 * agree with the preamble, which they do not if a ring is damaged or the recorder kept none. */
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

static int merge_rings(struct recovery *recovery, struct gct_stretch *stretch)
{
    struct gct_preamble *preamble = &recovery->header->preamble;
    gct_encoder *encoder = gct_encoder_new(&recovery->header->wire);
    if (!encoder)
        return errno;
    g_autofree struct gct_ring_view **heap = g_new(struct gct_ring_view *, recovery->rings->len);
    struct gct_merge merge = {
        .encoder = encoder,
        .highest_key = preamble->highest_key,
        .latest_ns = preamble->time_ns,
        .last_key = UINT64_MAX,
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
    int error = write_rounds(recovery, &merge, stretch);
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
        survey_chunk(&recovery, &g_array_index(chunks, struct gct_found_chunk, i), i == 0);

    struct gct_stretch stretch = {.fd = temporary_file(&recovery)};
    int error = stretch.fd < 0 ? errno : copy_rings(&recovery);
    if (!error)
        error = merge_rings(&recovery, &stretch);
    if (recovery.copy)
        munmap(recovery.copy, (size_t)recovery.copy_bytes);
    if (error)
        gct_damage_note(header->map.damage,
                        (struct gct_error){GCT_ERR_SPOOL, error, header->preamble.length});
    header->map.stretches[header->map.count++] = stretch;
    return stretch.fd;
}
