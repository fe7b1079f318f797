/* Reads the wanted blocks of each stream of a .gct file, and merges their events by entry. */
#include "read/gct/pass.h"

#include "read/gct/block.h"

/* How far a pass has come in one stream. */
struct stream {
    struct gct_walk walk;
    struct gct_payload payload;
    gct_block_decoder *block; /* NULL if the pass wants nothing from this stream */
    uint64_t block_offset;
    uint64_t least_entry; /* the next block must not begin before this entry */
    bool in_block;
    bool ended;
    bool after_gap; /* the next event of this stream gets GCT_EVENT_AFTER_GAP */
};

struct pass {
    const struct gct_native_file *file;
    struct gct_selection selection;
    struct stream streams[GCT_STREAM_COUNT];
    bool has_abandoned_block; /* while filling the current batch */
};

static bool wants_stream(const struct pass *pass, size_t index)
{
    for (size_t number = 1; number < GCT_WIRE_KINDS; number++)
        if (pass->selection.wanted[number] && pass->file->stream_has_kind[index][number])
            return true;
    return false;
}

void *gct_native_begin_pass(void *file_state, const gct_filter *filter)
{
    const struct gct_native_file *file = file_state;
    const struct gct_schema *schemas = file->trace->schemas;
    struct pass *pass = g_new(struct pass, 1);
    *pass = (struct pass){
        .file = file, .selection = {.header = &file->header, .schemas = schemas, .filter = filter}};
    for (size_t number = 1; number < GCT_WIRE_KINDS; number++) {
        unsigned kind = file->header.translations[number].kind;
        pass->selection.wanted[number] = kind != GCT_EV_NONE && !file->left_out[number] &&
                                         gct_filter_wants_kind(filter, kind, &schemas[kind]);
    }
    for (size_t index = 0; index < GCT_STREAM_COUNT; index++) {
        struct stream *stream = &pass->streams[index];
        stream->ended = !wants_stream(pass, index);
        if (stream->ended)
            continue;
        stream->walk = gct_walk_begin(&file->header.map);
        stream->least_entry = file->least_entry;
        stream->block = gct_block_decoder_new(&pass->selection);
        gct_payload_init(&stream->payload);
    }
    return pass;
}

void gct_native_free_pass(void *state)
{
    struct pass *pass = state;
    for (size_t index = 0; index < GCT_STREAM_COUNT; index++) {
        struct stream *stream = &pass->streams[index];
        if (stream->block) {
            gct_block_decoder_free(stream->block);
            gct_payload_clear(&stream->payload);
        }
    }
    g_free(pass);
}

static bool is_selected(const struct gct_selection *selection, const struct gct_chunk *chunk)
{
    const gct_filter *filter = selection->filter;
    if (!gct_range_overlaps(filter->entries, chunk->first_entry, chunk->last_entry) ||
        !gct_range_overlaps(filter->times, chunk->earliest_ns, chunk->latest_ns))
        return false;
    for (unsigned number = 1; number < GCT_WIRE_KINDS; number++)
        if (selection->wanted[number] && gct_chunk_has_kind(chunk, number))
            return true;
    return false;
}

/* Gives up a malformed block. Its header may be wrong too, so its last entry must not be allowed to
 * exclude later blocks. */
static void abandon_block(struct pass *pass, struct stream *stream, uint64_t least_entry)
{
    stream->least_entry = least_entry;
    gct_note_bad_chunk(&pass->file->header.map, stream->block_offset, GCT_ERR_MALFORMED);
    stream->in_block = false;
    pass->has_abandoned_block = true;
    stream->after_gap = true;
}

static void enter_block(struct pass *pass, struct stream *stream,
                        const struct gct_found_chunk *found)
{
    const struct gct_header *header = &pass->file->header;
    const struct gct_chunk *chunk = &found->header;
    stream->block_offset = found->offset;
    uint64_t least_entry = stream->least_entry;
    if (!gct_block_check_header(header, found) || chunk->first_entry < least_entry) {
        abandon_block(pass, stream, least_entry);
        return;
    }
    stream->least_entry = chunk->last_entry + 1;
    if (!is_selected(&pass->selection, chunk))
        return;
    if (!gct_payload_load(&stream->payload, &header->map, found))
        stream->after_gap = true;
    else if (!gct_block_start(stream->block, chunk, stream->payload.raw->data))
        abandon_block(pass, stream, least_entry);
    else
        stream->in_block = gct_block_has_events(stream->block);
}

/* Returns whether the stream has another event that the filter's range may include. */
static bool find_events(struct pass *pass, size_t index)
{
    struct stream *stream = &pass->streams[index];
    uint64_t last_wanted = pass->selection.filter->entries.last;
    while (!stream->ended && !stream->in_block) {
        struct gct_found_chunk found;
        stream->ended = stream->least_entry > last_wanted || !gct_walk_next(&stream->walk, &found);
        stream->after_gap |= stream->walk.passed_damage;
        stream->walk.passed_damage = false;
        if (!stream->ended && gct_stream_of_type(found.header.type) == index &&
            !gct_block_is_outdated(&pass->file->header, &found.header))
            enter_block(pass, stream, &found);
    }
    return !stream->ended && gct_block_next_entry(stream->block) <= last_wanted;
}

void gct_native_read(void *state, struct gct_batch *batch)
{
    struct pass *pass = state;
    while (batch->count < batch->capacity) {
        /* Read from the stream whose next entry is lowest, up to the next entry of any other
         * stream. */
        struct stream *lowest = NULL;
        uint64_t lowest_entry = UINT64_MAX;
        uint64_t last_entry = pass->selection.filter->entries.last;
        for (size_t index = 0; index < GCT_STREAM_COUNT; index++) {
            if (!find_events(pass, index))
                continue;
            uint64_t entry = gct_block_next_entry(pass->streams[index].block);
            last_entry = MIN(last_entry, MAX(entry, lowest_entry));
            if (entry < lowest_entry) {
                lowest = &pass->streams[index];
                lowest_entry = entry;
            }
        }
        if (!lowest)
            break;

        size_t first = batch->count;
        bool well_formed = gct_block_read(lowest->block, last_entry, batch);
        lowest->in_block = gct_block_has_events(lowest->block);
        if (lowest->after_gap && batch->count > first) {
            batch->events[first].flags |= GCT_EVENT_AFTER_GAP;
            lowest->after_gap = false;
            batch->has_gap = true;
        }
        if (!well_formed)
            abandon_block(pass, lowest, gct_block_next_entry(lowest->block));
    }
    batch->has_gap |= pass->has_abandoned_block;
    pass->has_abandoned_block = false;
}
