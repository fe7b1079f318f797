#include "format/gct/recover.h"

#include "format/gct/file_io.h"
#include "format/gct/merge.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_RINGS_AREA_BYTES (64U << 20)

struct ring {
    struct gct_ring_view view;
    uint64_t *words;
    uint64_t offset; /* of its state */
};

struct recovery {
    struct gct_header *header;
    GArray *rings; /* of struct ring, for those that hold records */
    uint64_t dropped;
};

static void clear_ring(void *ring)
{
    g_free(((struct ring *)ring)->words);
}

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

static bool read_words(struct ring *ring, int fd, uint64_t offset, size_t from, size_t to)
{
    return gct_read_at(fd, ring->words + from, (to - from) * sizeof(uint64_t),
                       offset + from * sizeof(uint64_t)) == 0;
}

static bool load_ring(struct recovery *recovery, int fd, const struct gct_ring_state *state,
                      uint64_t state_offset, uint64_t words_offset)
{
    const struct gct_cursor *cursor = cursor_in_force(state, recovery->header->preamble.drains);
    struct ring ring = {.view.capacity = (size_t)state->capacity, .offset = state_offset};
    if (!cursor || cursor->position >= state->capacity ||
        !gct_ring_view_set_head(&ring.view, state->base, state->head.address))
        return false;
    recovery->dropped += state->dropped;
    size_t position = ring.view.position = (size_t)cursor->position;
    size_t head = ring.view.head;
    if (position == head)
        return true;

    /* Only the pages with records are touched, and take memory. */
    ring.view.words = ring.words = g_try_new0(uint64_t, ring.view.capacity);
    ring.view.mark = cursor->mark;
    bool loaded =
        ring.words &&
        (position < head ? read_words(&ring, fd, words_offset, position, head)
                         : read_words(&ring, fd, words_offset, position, ring.view.capacity) &&
                               read_words(&ring, fd, words_offset, 0, head));
    if (loaded)
        g_array_append_val(recovery->rings, ring);
    else
        clear_ring(&ring);
    return loaded;
}

static void load_chunk(struct recovery *recovery, const struct gct_found_chunk *chunk)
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
    for (size_t role = 0; role < GCT_RINGS_PER_THREAD; role++) {
        uint64_t state_offset = start + role * sizeof *states;
        if (!load_ring(recovery, chunk->fd, &states[role], state_offset, words_offset))
            note_bad_ring(recovery, state_offset);
        words_offset += states[role].capacity * sizeof(uint64_t);
    }
}

/* Returns 0 or an errno value. */
static int write_rounds(struct gct_merge *merge, struct gct_stretch *stretch)
{
    int error = 0;
    for (bool more = true; more && !error;) {
        more = gct_merge_fill(merge);
        struct gct_encoded blocks[GCT_STREAM_COUNT];
        gct_encoder_finish(merge->encoder, blocks);
        for (size_t i = 0; !error && i < GCT_STREAM_COUNT; i++) {
            error = gct_write_at(stretch->fd, blocks[i].chunk, blocks[i].size, stretch->end);
            stretch->readable_end = stretch->end += error ? 0 : blocks[i].size;
        }
    }
    return error;
}

static int merge_rings(struct recovery *recovery, struct gct_stretch *stretch)
{
    struct gct_preamble *preamble = &recovery->header->preamble;
    /* Mapped, since little of it is touched, and calloc may clear all of its many megabytes. */
    void *memory =
        mmap(NULL, gct_encoder_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return errno;
    g_autofree struct gct_ring_view **heap = g_new(struct gct_ring_view *, recovery->rings->len);
    struct gct_merge merge = {
        .encoder = gct_encoder_init(memory, &recovery->header->wire, UINT64_MAX),
        .highest_key = preamble->highest_key,
        .latest_ns = preamble->time_ns,
        .last_key = UINT64_MAX,
        .last_ns = UINT64_MAX,
        .heap = heap,
    };
    gct_encoder_set_next_entry(merge.encoder, preamble->entries);
    if (recovery->dropped > preamble->lost) {
        gct_merge_announce_loss(&merge, recovery->dropped - preamble->lost, UINT64_MAX);
        preamble->lost = recovery->dropped;
    }
    for (guint i = 0; i < recovery->rings->len; i++)
        gct_merge_add(&merge, &g_array_index(recovery->rings, struct ring, i).view);
    int error = write_rounds(&merge, stretch);
    preamble->entries = gct_encoder_next_entry(merge.encoder);
    munmap(memory, gct_encoder_size());

    for (guint i = 0; i < recovery->rings->len; i++)
        if (g_array_index(recovery->rings, struct ring, i).view.damaged)
            note_bad_ring(recovery, g_array_index(recovery->rings, struct ring, i).offset);
    return error;
}

int gct_recover_rings(struct gct_header *header, const GArray *chunks)
{
    g_autoptr(GArray) rings = g_array_new(FALSE, FALSE, sizeof(struct ring));
    g_array_set_clear_func(rings, clear_ring);
    struct recovery recovery = {header, rings, 0};
    for (guint i = 0; i < chunks->len; i++)
        load_chunk(&recovery, &g_array_index(chunks, struct gct_found_chunk, i));

    struct gct_stretch stretch = {.fd = memfd_create("gctrail-recovered", MFD_CLOEXEC)};
    int error = stretch.fd < 0 ? errno : merge_rings(&recovery, &stretch);
    if (error)
        gct_damage_note(header->map.damage,
                        (struct gct_error){GCT_ERR_SPOOL, error, header->preamble.length});
    header->map.stretches[header->map.count++] = stretch;
    return stretch.fd;
}
