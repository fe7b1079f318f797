/* Merges the extents of a backlog by entry, until an instalment is full.
 *
 * The blocks of one block set interleave, and those of different sets do not. A cut is therefore
 * possible wherever no block that is left begins before the end of one that was taken. */
#include "read/gct/backlog.h"

#include "read/scratch.h"

#include <errno.h>

/* An instalment is full when its blocks take this much once they are decompressed. Each block also
 * counts for the page that its header takes in a copy, which bounds those that are not read. */
#define INSTALMENT_BYTES (4U << 20)
#define BYTES_PER_HEADER 4096U

/* The recorder writes one block set after another. So among this many blocks of an extent is the
 * one with the lowest entry of all that remain there. */
#define LOOKAHEAD GCT_STREAM_COUNT

/* A walk over one part of the file. */
struct lane {
    struct gct_chunk_map map;
    struct gct_walk walk;
    struct gct_found_chunk ahead[LOOKAHEAD];
    size_t count;
};

struct lanes {
    /* Faults are not reported from here. Those that are real are met again in the instalment. */
    struct gct_damage ignored;
    struct lane all[GCT_MAX_EXTENTS];
};

struct gct_chunk_region gct_extent_region(const struct gct_preamble *preamble, size_t extent,
                                          int fd, struct gct_file_range part)
{
    return (struct gct_chunk_region){.fd = fd,
                                     .start = part.offset,
                                     .end = part.offset + part.length,
                                     .readable_end = part.offset + part.length,
                                     .events_elsewhere =
                                         extent == 0 && preamble->segment_count > 0};
}

static struct lanes *new_lanes(const struct gct_backlog *backlog,
                               const struct gct_file_range parts[GCT_MAX_EXTENTS])
{
    struct lanes *lanes = g_new0(struct lanes, 1);
    pthread_mutex_init(&lanes->ignored.lock, NULL);
    for (size_t i = 0; i < GCT_MAX_EXTENTS; i++) {
        struct lane *lane = &lanes->all[i];
        lane->map.regions[lane->map.count++] =
            gct_extent_region(backlog->preamble, i, backlog->fd, parts[i]);
        lane->map.damage = &lanes->ignored;
        lane->walk = gct_walk_begin(&lane->map);
    }
    return lanes;
}

static bool is_block(const struct gct_chunk *chunk)
{
    return gct_stream_of_type(chunk->type) < GCT_STREAM_COUNT;
}

static bool is_early(const struct gct_backlog *backlog, const struct gct_chunk *block)
{
    return block->first_entry < backlog->preamble->first_entry;
}

static bool will_be_read(const struct gct_backlog *backlog, const struct gct_chunk *chunk)
{
    if (!is_block(chunk) || (chunk->type == GCT_CHUNK_SNAPSHOTS && is_early(backlog, chunk)))
        return false;
    for (unsigned number = 1; number < GCT_WIRE_KINDS; number++)
        if (!backlog->left_out[number] && gct_chunk_has_kind(chunk, number))
            return true;
    return false;
}

/* Returns the lane that holds the lowest entry, and sets *entry to that; or NULL if none has any.
 */
static struct lane *lowest_lane(struct lanes *lanes, uint64_t *entry)
{
    struct lane *lowest = NULL;
    for (struct lane *lane = lanes->all; lane < lanes->all + GCT_MAX_EXTENTS; lane++) {
        while (lane->count < LOOKAHEAD && gct_walk_next(&lane->walk, &lane->ahead[lane->count]))
            lane->count += is_block(&lane->ahead[lane->count].header);
        for (size_t i = 0; i < lane->count; i++) {
            if (!lowest || lane->ahead[i].header.first_entry < *entry) {
                lowest = lane;
                *entry = lane->ahead[i].header.first_entry;
            }
        }
    }
    return lowest;
}

/* Moves the lane's next block into `part` of the cut. Returns how much it fills the instalment. */
static uint64_t take_block(const struct gct_backlog *backlog, struct lane *lane,
                           struct gct_cut *cut, struct gct_file_range *part)
{
    struct gct_found_chunk found = lane->ahead[0];
    const struct gct_chunk *block = &found.header;
    memmove(lane->ahead, lane->ahead + 1, --lane->count * sizeof *lane->ahead);
    part->length = found.offset + sizeof *block + block->length - part->offset;
    if (block->last_entry < backlog->preamble->entries)
        cut->end_entry = MAX(cut->end_entry, block->last_entry + 1);
    if (!is_early(backlog, block))
        cut->kept_events += block->event_count;
    else if (block->type == GCT_STREAM_NAMES)
        cut->early_names += block->event_count;
    return BYTES_PER_HEADER + (will_be_read(backlog, block) ? (uint64_t)block->raw_length : 0);
}

static void find_rests(const struct gct_backlog *backlog,
                       struct gct_file_range rests[GCT_MAX_EXTENTS])
{
    const struct gct_preamble *preamble = backlog->preamble;
    struct gct_file_range own = {GCT_FIRST_CHUNK_OFFSET, preamble->length - GCT_FIRST_CHUNK_OFFSET};
    for (size_t i = 0; i <= preamble->segment_count; i++) {
        struct gct_file_range extent = i == 0 ? own : preamble->segments[i - 1];
        rests[i] = (struct gct_file_range){extent.offset + backlog->taken[i],
                                           extent.length - backlog->taken[i]};
    }
}

struct gct_cut gct_backlog_cut(const struct gct_backlog *backlog)
{
    struct gct_file_range rests[GCT_MAX_EXTENTS] = {0};
    find_rests(backlog, rests);
    g_autofree struct lanes *lanes = new_lanes(backlog, rests);
    struct gct_cut cut = {.end_entry = backlog->first_entry};
    for (size_t i = 0; i < GCT_MAX_EXTENTS; i++)
        cut.parts[i].offset = rests[i].offset;

    uint64_t bytes = 0;
    uint64_t next_entry = 0;
    struct lane *lane = NULL;
    while ((lane = lowest_lane(lanes, &next_entry)) &&
           (bytes < INSTALMENT_BYTES || next_entry < cut.end_entry))
        bytes += take_block(backlog, lane, &cut, &cut.parts[lane - lanes->all]);
    cut.leaves_more = lane != NULL;
    if (!cut.leaves_more)
        cut.end_entry = backlog->preamble->entries;
    for (size_t i = 0; i < GCT_MAX_EXTENTS; i++)
        if (lanes->all[i].count == 0)
            cut.parts[i] = rests[i];
    return cut;
}

int gct_backlog_copy(const struct gct_backlog *backlog, const struct gct_cut *cut, int fd)
{
    g_autofree struct lanes *lanes = new_lanes(backlog, cut->parts);
    int error = 0;
    for (size_t i = 1; i < GCT_MAX_EXTENTS; i++) {
        for (struct gct_found_chunk found; !error && gct_walk_next(&lanes->all[i].walk, &found);) {
            uint64_t payload = will_be_read(backlog, &found.header) ? found.header.length : 0;
            error = gct_copy_at(found.fd, found.offset, fd, found.offset,
                                sizeof found.header + payload);
            /* What cannot be read stays a hole, which reads as damage. */
            error = error == ENODATA || error == EIO ? 0 : error;
        }
    }
    return error;
}
