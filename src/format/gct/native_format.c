/* Reads a .gct file: a cursor on each of its streams, merged by entry number. */
#include "format/gct/block.h"
#include "format/gct/recover.h"
#include "format/gct/ring.h"

#include <unistd.h>

/* Up to this size every block's checksum is tested on opening, whatever is read afterwards. */
#define VERIFY_WHOLE_BYTES (64U << 20)

struct cursor {
    struct gct_walk walk;
    struct gct_payload payload;
    gct_block *block;
    uint64_t block_offset;
    uint64_t least_entry; /* that the next block may begin with */
    bool in_block;
    bool ended;
    bool after_gap;
};

struct native {
    struct gct_trace *trace;
    struct gct_header header;
    int recovered_fd;
    bool stream_has_kind[GCT_STREAM_COUNT][GCT_WIRE_KINDS];
    struct gct_selection selection;
    struct cursor cursors[GCT_STREAM_COUNT];
};

static enum gct_ending ending_of(const struct gct_header *header)
{
    switch (header->preamble.state) {
    case GCT_FILE_OPEN:
        return header->map.being_recorded ? GCT_ENDING_RECORDING : GCT_ENDING_KILLED;
    case GCT_FILE_CLOSED:
        return GCT_ENDING_CLOSED;
    case GCT_FILE_FAILED:
        return GCT_ENDING_FAILED;
    case GCT_FILE_DISCARDING:
        return GCT_ENDING_DISCARDED;
    default:
        return GCT_ENDING_UNKNOWN;
    }
}

/* Such a block is the rest of a snapshot whose beginning a size limit has removed. */
static bool is_outdated(const struct native *native, const struct gct_chunk *chunk)
{
    return chunk->type == GCT_CHUNK_SNAPSHOTS &&
           chunk->first_entry < native->header.preamble.first_entry;
}

static void survey_block(struct native *native, const struct gct_chunk *chunk)
{
    struct gct_trace_info *info = &native->trace->info;
    info->block_bytes += sizeof *chunk + chunk->length;
    info->end_ns = MAX(info->end_ns, chunk->latest_ns);
    if (chunk->type != GCT_STREAM_NAMES)
        info->start_ns = MIN(info->start_ns, chunk->earliest_ns);
    bool *has_kind = native->stream_has_kind[gct_stream_of_type(chunk->type)];
    for (unsigned byte = 0; byte < sizeof chunk->kinds; byte++)
        for (unsigned bits = chunk->kinds[byte]; bits; bits &= bits - 1)
            has_kind[byte * 8 + (unsigned)__builtin_ctz(bits)] = true;
}

static bool accept_block(const struct native *native, const struct gct_found_chunk *found)
{
    enum gct_cause fault = gct_block_header_fault(&native->header, &found->header);
    if (fault != GCT_OK)
        gct_note_bad_chunk(&native->header.map, found->offset, fault);
    return fault == GCT_OK;
}

/* Goes through the chunk headers from where `walk` stands. Returns how many events they hold from
 * the trace's first entry on. */
static uint64_t survey(struct native *native, struct gct_walk *walk, GArray *rings)
{
    uint64_t events = 0;
    struct gct_found_chunk chunk;
    while (gct_walk_next(walk, &chunk)) {
        unsigned type = chunk.header.type;
        bool is_block = gct_stream_of_type(type) < GCT_STREAM_COUNT;
        if (is_block && (!accept_block(native, &chunk) || is_outdated(native, &chunk.header)))
            continue;
        if (chunk.header.first_entry >= native->header.preamble.first_entry)
            events += chunk.header.event_count;
        if (is_block)
            survey_block(native, &chunk.header);
        if (type == GCT_CHUNK_RINGS && rings->len == GCT_MAX_THREADS)
            gct_note_bad_chunk(walk->map, chunk.offset, GCT_ERR_RING);
        else if (type == GCT_CHUNK_RINGS)
            g_array_append_val(rings, chunk);
        if (type == GCT_CHUNK_DESCRIPTION ||
            (is_block && native->trace->input.size <= VERIFY_WHOLE_BYTES))
            gct_payload_verify(&native->cursors[0].payload, walk->map, &chunk);
    }
    return events;
}

static void survey_file(struct native *native)
{
    struct gct_header *header = &native->header;
    struct gct_damage *damage = &native->trace->damage;
    g_autoptr(GArray) rings = g_array_new(FALSE, FALSE, sizeof(struct gct_found_chunk));
    struct gct_walk walk = gct_walk_begin(&header->map);
    uint64_t events = survey(native, &walk, rings);
    /* No checksum notices a block that is missing as a whole. */
    if (damage->count == 0 && !header->map.being_recorded &&
        events < header->preamble.entries - header->preamble.first_entry)
        gct_damage_note(damage, (struct gct_error){GCT_ERR_HEADER, 0, 0});

    enum gct_ending ending = native->trace->info.ending;
    if (ending != GCT_ENDING_KILLED && ending != GCT_ENDING_FAILED)
        return;
    size_t damage_before = damage->count;
    struct gct_walk recovered = {.map = &header->map, .stretch = header->map.count};
    native->recovered_fd = gct_recover_rings(header, rings);
    /* What the walk stepped over may have been rings. */
    header->map.stretches[recovered.stretch].follows_damage =
        walk.passed_damage || damage->count > damage_before;
    survey(native, &recovered, rings);
}

static void note_kinds_in_trace(struct native *native)
{
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++) {
        for (size_t number = 1; number < GCT_WIRE_KINDS; number++) {
            const struct gct_translation *translation = &native->header.translations[number];
            if (!native->stream_has_kind[stream][number] || translation->kind == GCT_EV_NONE)
                continue;
            struct gct_event_type *type = &native->trace->schemas[translation->kind].type;
            type->in_trace = true;
            type->fields_in_trace |= translation->present;
        }
    }
}

/* A loss of no stated family, or of one that this release does not know, may be of any. */
static unsigned families_lost(const struct gct_preamble *preamble)
{
    uint32_t stated = preamble->lost_families;
    if (preamble->lost == 0)
        return 0;
    return stated == 0 || stated & GCT_FAMILY_BIT(UNKNOWN) || stated > GCT_ALL_FAMILIES
               ? GCT_ALL_FAMILIES
               : stated;
}

static void describe(struct native *native)
{
    struct gct_header *header = &native->header;
    const struct gct_preamble *preamble = &header->preamble;
    struct gct_trace_info *info = &native->trace->info;
    *info = (struct gct_trace_info){.format = "gct",
                                    .version = GCT_FORMAT_VERSION,
                                    .ending = ending_of(header),
                                    .failure_errno = (int)preamble->failure_errno,
                                    .first_entry = preamble->first_entry,
                                    .start_ns = UINT64_MAX};
    survey_file(native);
    note_kinds_in_trace(native);

    info->lost = preamble->lost;
    info->lost_families = families_lost(preamble);
    if (native->trace->input.size >= preamble->length)
        info->end_ns = MAX(info->end_ns, preamble->time_ns);
    const char *parent = g_hash_table_lookup(native->trace->properties, "forked_from");
    bool begins_later = info->first_entry > 0 || (parent && g_strcmp0(parent, "0") != 0);
    info->start_ns = begins_later ? MIN(info->start_ns, info->end_ns) : 0;
    if (info->ending == GCT_ENDING_KILLED &&
        g_hash_table_contains(native->trace->properties, GCT_SOURCE_DAMAGE_KEY))
        info->ending = GCT_ENDING_UNKNOWN;
    const char *start = g_hash_table_lookup(native->trace->properties, GCT_START_KEY);
    if (start)
        info->start_ns = MIN(g_ascii_strtoull(start, NULL, 10), info->end_ns);
}

static void close_native(void *state)
{
    struct native *native = state;
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++) {
        gct_block_free(native->cursors[stream].block);
        gct_payload_clear(&native->cursors[stream].payload);
    }
    if (native->recovered_fd >= 0)
        close(native->recovered_fd);
    g_free(native);
}

static void *open_native(struct gct_trace *trace, struct gct_error *error)
{
    struct native *native = g_new0(struct native, 1);
    native->trace = trace;
    native->recovered_fd = -1;
    native->selection.header = &native->header;
    native->selection.schemas = trace->schemas;
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++) {
        struct cursor *cursor = &native->cursors[stream];
        gct_payload_init(&cursor->payload);
        cursor->block = gct_block_new(&native->selection);
    }
    if (!gct_header_read(&native->header, trace, error)) {
        close_native(native);
        return NULL;
    }
    describe(native);
    return native;
}

static void rewind_native(void *state, const gct_filter *filter)
{
    struct native *native = state;
    native->selection.filter = filter;
    for (size_t number = 1; number < GCT_WIRE_KINDS; number++) {
        unsigned kind = native->header.translations[number].kind;
        native->selection.wanted[number] =
            kind != GCT_EV_NONE &&
            gct_filter_wants_kind(filter, kind, &native->trace->schemas[kind]);
    }
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++) {
        struct cursor *cursor = &native->cursors[stream];
        cursor->walk = gct_walk_begin(&native->header.map);
        cursor->least_entry = 0;
        cursor->in_block = cursor->after_gap = false;
        cursor->ended = true;
        for (size_t number = 1; number < GCT_WIRE_KINDS; number++)
            if (native->selection.wanted[number] && native->stream_has_kind[stream][number])
                cursor->ended = false;
    }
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

/* The block's header was wrong too, perhaps, so its last entry must not shut out later blocks. */
static void abandon_block(const struct native *native, struct cursor *cursor, uint64_t least_entry)
{
    cursor->least_entry = least_entry;
    gct_note_bad_chunk(&native->header.map, cursor->block_offset, GCT_ERR_MALFORMED);
    cursor->in_block = false;
    cursor->after_gap = true;
}

static void enter_block(struct native *native, struct cursor *cursor,
                        const struct gct_found_chunk *found)
{
    const struct gct_header *header = &native->header;
    const struct gct_chunk *chunk = &found->header;
    cursor->block_offset = found->offset;
    uint64_t least_entry = cursor->least_entry;
    if (!accept_block(native, found) || chunk->first_entry < least_entry) {
        abandon_block(native, cursor, least_entry);
        return;
    }
    cursor->least_entry = chunk->last_entry + 1;
    if (!is_selected(&native->selection, chunk))
        return;
    if (!gct_payload_load(&cursor->payload, &header->map, found))
        cursor->after_gap = true;
    else if (!gct_block_start(cursor->block, chunk, cursor->payload.raw->data))
        abandon_block(native, cursor, least_entry);
    else
        cursor->in_block = gct_block_has_events(cursor->block);
}

/* Returns whether the stream has another event that the filter's range may include. */
static bool find_events(struct native *native, size_t stream)
{
    struct cursor *cursor = &native->cursors[stream];
    uint64_t last_wanted = native->selection.filter->entries.last;
    while (!cursor->ended && !cursor->in_block) {
        struct gct_found_chunk found;
        cursor->ended = cursor->least_entry > last_wanted || !gct_walk_next(&cursor->walk, &found);
        cursor->after_gap |= cursor->walk.passed_damage;
        cursor->walk.passed_damage = false;
        if (!cursor->ended && gct_stream_of_type(found.header.type) == stream &&
            !is_outdated(native, &found.header))
            enter_block(native, cursor, &found);
    }
    return !cursor->ended && gct_block_next_entry(cursor->block) <= last_wanted;
}

static void read_native(void *state, struct gct_batch *batch)
{
    struct native *native = state;
    while (batch->count < batch->capacity) {
        /* The stream with the lowest entry goes on until another has a lower one. */
        struct cursor *lowest = NULL;
        uint64_t lowest_entry = UINT64_MAX;
        uint64_t last_entry = native->selection.filter->entries.last;
        for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++) {
            if (!find_events(native, stream))
                continue;
            uint64_t entry = gct_block_next_entry(native->cursors[stream].block);
            last_entry = MIN(last_entry, MAX(entry, lowest_entry));
            if (entry < lowest_entry) {
                lowest = &native->cursors[stream];
                lowest_entry = entry;
            }
        }
        if (!lowest)
            return;

        size_t first = batch->count;
        bool well_formed = gct_block_read(lowest->block, last_entry, batch);
        lowest->in_block = gct_block_has_events(lowest->block);
        if (lowest->after_gap && batch->count > first) {
            batch->events[first].flags |= GCT_EVENT_AFTER_GAP;
            lowest->after_gap = false;
        }
        if (!well_formed)
            abandon_block(native, lowest, gct_block_next_entry(lowest->block));
    }
}

const struct gct_format gct_native_format = {.open = open_native,
                                             .rewind = rewind_native,
                                             .read = read_native,
                                             .close = close_native,
                                             .reads_ahead = true};
