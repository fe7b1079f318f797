/* Chooses the segment for each block, and which old blocks make way for it. */
#include "record/segments.h"

#include "record/notify.h"

#include <string.h>

#define NO_SEGMENT GCT_MAX_SEGMENTS

/* Smaller segments mean smaller blocks, which compress less well. */
#define PREFERRED_LEAST_BYTES (64U << 10)

/* With a single segment, reusing it would remove everything. */
#define LEAST_SEGMENTS_PER_ROLE 2U

/* A removal chunk is only a header. It says how many events of snapshots were removed. */
#define REMOVAL_CHUNK_BYTES sizeof(struct gct_chunk)

uint64_t gct_segments_init(struct gct_segments *segments, uint64_t limit, bool takes_snapshots)
{
    if (limit == 0)
        return UINT64_MAX;
    uint64_t fitting = limit / PREFERRED_LEAST_BYTES;
    uint32_t count = fitting < GCT_MAX_SEGMENTS ? (uint32_t)fitting : GCT_MAX_SEGMENTS;
    if (takes_snapshots && count < GCT_SEGMENT_ROLES * LEAST_SEGMENTS_PER_ROLE)
        count = GCT_SEGMENT_ROLES * LEAST_SEGMENTS_PER_ROLE;
    segments->bytes_each = limit / count;
    segments->allowed[GCT_SEGMENT_SNAPSHOTS] = takes_snapshots ? count / 2 : 0;
    segments->allowed[GCT_SEGMENT_HISTORY] = count - segments->allowed[GCT_SEGMENT_SNAPSHOTS];
    segments->restated_in = 1;
    return segments->bytes_each;
}

bool gct_segments_need_restatement(const struct gct_segments *segments)
{
    return segments->bytes_each > 0 &&
           segments->history_begun >=
               segments->restated_in + segments->allowed[GCT_SEGMENT_HISTORY] / 2;
}

void gct_segments_note_restatement(struct gct_segments *segments)
{
    segments->restated_in = segments->history_begun;
}

/* The segments that now have one role. */
struct group {
    uint32_t count;
    uint32_t oldest;
    uint32_t newest;
};

static struct group group_of(const struct gct_segments *segments, const struct gct_trace_file *file,
                             enum gct_segment_role role)
{
    struct group group = {0, NO_SEGMENT, NO_SEGMENT};
    for (uint32_t index = 0; index < file->draft.segment_count; index++) {
        if (segments->all[index].role != role)
            continue;
        if (group.count++ == 0)
            group.oldest = index;
        group.newest = index;
    }
    return group;
}

static bool has_room(const struct gct_segments *segments, const struct gct_trace_file *file,
                     struct group group, uint64_t bytes)
{
    return group.count > 0 &&
           bytes <= segments->bytes_each - file->draft.segments[group.newest].length;
}

static void begin_newest(struct gct_segments *segments, const struct gct_trace_file *file,
                         enum gct_segment_role role)
{
    segments->history_begun += role == GCT_SEGMENT_HISTORY;
    segments->all[file->draft.segment_count - 1] =
        (struct gct_segment){role, {file->draft.entries, file->draft.entries}, 0};
}

static int add_segment(struct gct_segments *segments, struct gct_trace_file *file,
                       enum gct_segment_role role)
{
    int error = gct_file_add_segment(file, segments->bytes_each);
    begin_newest(segments, file, role);
    return error ? error : gct_file_commit(file);
}

/* Empties a segment in the draft. The caller must commit before writing to it, since the old blocks
 * must leave the trace before they are overwritten. */
static void reuse_segment(struct gct_segments *segments, struct gct_trace_file *file,
                          uint32_t index)
{
    enum gct_segment_role role = segments->all[index].role;
    memmove(&segments->all[index], &segments->all[index + 1],
            (file->draft.segment_count - 1 - index) * sizeof *segments->all);
    gct_file_empty_segment(file, index);
    begin_newest(segments, file, role);
}

static int make_room_in_history(struct gct_segments *segments, struct gct_trace_file *file,
                                uint64_t bytes)
{
    struct group history = group_of(segments, file, GCT_SEGMENT_HISTORY);
    if (bytes == 0 || has_room(segments, file, history, bytes))
        return 0;
    if (history.count < segments->allowed[GCT_SEGMENT_HISTORY])
        return add_segment(segments, file, GCT_SEGMENT_HISTORY);
    reuse_segment(segments, file, history.oldest);
    history = group_of(segments, file, GCT_SEGMENT_HISTORY);
    file->draft.first_entry = segments->all[history.oldest].entries.first;
    return gct_file_commit(file);
}

static int add_block(struct gct_segments *segments, struct gct_trace_file *file,
                     enum gct_segment_role role, struct gct_encoded block)
{
    if (block.size == 0)
        return 0;
    uint32_t index = group_of(segments, file, role).newest;
    segments->all[index].entries.end = block.chunk->last_entry + 1;
    segments->all[index].event_count += block.chunk->event_count;
    return gct_file_add_to_segment(file, index, block);
}

static uint64_t bytes_for_removal(uint64_t removed_events)
{
    return (removed_events + UINT32_MAX - 1) / UINT32_MAX * REMOVAL_CHUNK_BYTES;
}

/* Readers count the events of all chunks, and without a removal chunk they would take the missing
 * events for damage. */
static int add_removal_chunks(struct gct_segments *segments, struct gct_trace_file *file,
                              uint64_t events)
{
    int error = 0;
    while (!error && events > 0) {
        struct gct_chunk removal = gct_removal_chunk(events, file->draft.entries);
        error = add_block(segments, file, GCT_SEGMENT_HISTORY,
                          (struct gct_encoded){&removal, sizeof removal});
        events -= removal.event_count;
    }
    return error;
}

static bool overlap(struct gct_entry_span a, struct gct_entry_span b)
{
    return a.first < b.end && b.first < a.end;
}

/* Returns the oldest segment of snapshots that holds no part of the last complete snapshot or of
 * the open one, or NO_SEGMENT. */
static uint32_t find_unneeded(const struct gct_segments *segments,
                              const struct gct_trace_file *file)
{
    /* A snapshot is of no use once the history has lost its beginning. */
    bool whole_is_usable = segments->whole_snapshot.first >= file->draft.first_entry;
    for (uint32_t index = 0; index < file->draft.segment_count; index++) {
        const struct gct_segment *segment = &segments->all[index];
        if (segment->role == GCT_SEGMENT_SNAPSHOTS &&
            segment->entries.end <= segments->open_snapshot_from &&
            !(whole_is_usable && overlap(segment->entries, segments->whole_snapshot)))
            return index;
    }
    return NO_SEGMENT;
}

static int replace_old_snapshots(struct gct_segments *segments, struct gct_trace_file *file,
                                 uint32_t index)
{
    /* The removal chunk and the removal itself belong in one commit. Making room for the chunk can
     * move the segment in the list, so the segment is found again by its offset in the file. */
    uint64_t offset = file->draft.segments[index].offset;
    uint64_t events = segments->all[index].event_count;
    int error = make_room_in_history(segments, file, bytes_for_removal(events));
    if (!error)
        error = add_removal_chunks(segments, file, events);
    if (error)
        return error;
    while (file->draft.segments[index].offset != offset)
        index--;
    reuse_segment(segments, file, index);
    return gct_file_commit(file);
}

/* Sets *fits to whether there is room afterwards. */
static int make_room_for_snapshot(struct gct_segments *segments, struct gct_trace_file *file,
                                  uint64_t bytes, bool *fits)
{
    struct group snapshots = group_of(segments, file, GCT_SEGMENT_SNAPSHOTS);
    *fits = true;
    if (bytes == 0 || has_room(segments, file, snapshots, bytes))
        return 0;
    if (snapshots.count < segments->allowed[GCT_SEGMENT_SNAPSHOTS])
        return add_segment(segments, file, GCT_SEGMENT_SNAPSHOTS);
    uint32_t unneeded = find_unneeded(segments, file);
    *fits = unneeded != NO_SEGMENT;
    return *fits ? replace_old_snapshots(segments, file, unneeded) : 0;
}

static void cut_snapshot(struct gct_segments *segments, gct_encoder *encoder)
{
    if (segments->cut_before == 0)
        gct_tell_user(
            "a heap snapshot is too large for the size limit and was cut short; raise the "
            "limit, half of which is for snapshots");
    gct_encoder_drop_open_snapshot(encoder);
    segments->cut_before = gct_encoder_next_entry(encoder);
}

static void follow_snapshots(struct gct_segments *segments, const gct_encoder *encoder)
{
    struct gct_snapshot_progress progress = gct_encoder_snapshot_progress(encoder);
    if (progress.last_ended.first >= segments->cut_before)
        segments->whole_snapshot = progress.last_ended;
    segments->open_snapshot_from = progress.is_open && progress.began >= segments->cut_before
                                       ? progress.began
                                       : gct_encoder_next_entry(encoder);
}

static int add_limited(struct gct_segments *segments, struct gct_trace_file *file,
                       gct_encoder *encoder, const struct gct_encoded blocks[GCT_STREAM_COUNT])
{
    struct gct_encoded snapshot = blocks[GCT_STREAM_SNAPSHOTS];
    bool fits = true;
    int error = make_room_for_snapshot(segments, file, snapshot.size, &fits);
    uint64_t dropped_events = fits ? 0 : snapshot.chunk->event_count;
    if (!error)
        error = make_room_in_history(segments, file,
                                     blocks[GCT_STREAM_PHASES].size + blocks[GCT_STREAM_BULK].size +
                                         bytes_for_removal(dropped_events));
    if (error)
        return error;

    if (!fits)
        cut_snapshot(segments, encoder);
    follow_snapshots(segments, encoder);
    error = fits ? add_block(segments, file, GCT_SEGMENT_SNAPSHOTS, snapshot)
                 : add_removal_chunks(segments, file, dropped_events);
    if (!error)
        error = add_block(segments, file, GCT_SEGMENT_HISTORY, blocks[GCT_STREAM_PHASES]);
    if (!error)
        error = add_block(segments, file, GCT_SEGMENT_HISTORY, blocks[GCT_STREAM_BULK]);
    return error ? error : gct_file_add(file, blocks[GCT_STREAM_NAMES]);
}

int gct_segments_add_block_set(struct gct_segments *segments, struct gct_trace_file *file,
                               gct_encoder *encoder)
{
    struct gct_encoded blocks[GCT_STREAM_COUNT];
    gct_encoder_finish(encoder, blocks);
    int error = gct_file_check_descriptor(file);
    if (!error && segments->bytes_each > 0)
        return add_limited(segments, file, encoder, blocks);
    for (size_t stream = 0; !error && stream < GCT_STREAM_COUNT; stream++)
        error = gct_file_add(file, blocks[stream]);
    return error;
}
