/* Walks the chunk headers of a .gct file, and describes the trace from them. */
#include "read/gct/index.h"

#include "container/ring.h"
#include "read/gct/block.h"
#include "read/gct/live_rings.h"
#include "read/gct/recover.h"

/* In a file up to this size, opening tests the checksum of every block, whatever is read later. */
#define VERIFY_WHOLE_BYTES (64U << 20)

enum gct_ending gct_ending_of(const struct gct_header *header)
{
    bool ran_on = header->preamble.process_end == GCT_PROCESS_RAN_ON;
    switch (header->preamble.state) {
    case GCT_FILE_OPEN:
        if (header->is_plain_copy || ran_on)
            return GCT_ENDING_COPIED;
        return header->map.being_recorded ? GCT_ENDING_RECORDING : GCT_ENDING_KILLED;
    case GCT_FILE_CLOSED:
        return ran_on ? GCT_ENDING_SAVED : GCT_ENDING_CLOSED;
    case GCT_FILE_FAILED:
        return GCT_ENDING_FAILED;
    case GCT_FILE_DISCARDING:
        return GCT_ENDING_DISCARDED;
    default:
        return GCT_ENDING_UNKNOWN;
    }
}

static void index_block(struct gct_native_file *file, const struct gct_chunk *chunk)
{
    struct gct_trace_info *info = &file->trace->info;
    info->block_bytes += sizeof *chunk + chunk->length;
    info->end_ns = MAX(info->end_ns, chunk->latest_ns);
    if (chunk->type != GCT_STREAM_NAMES)
        info->start_ns = MIN(info->start_ns, chunk->earliest_ns);
    bool *has_kind = file->stream_has_kind[gct_stream_of_type(chunk->type)];
    for (unsigned byte = 0; byte < sizeof chunk->kinds; byte++)
        for (unsigned bits = chunk->kinds[byte]; bits; bits &= bits - 1)
            has_kind[byte * 8 + (unsigned)__builtin_ctz(bits)] = true;
}

uint64_t gct_index_chunks(struct gct_native_file *file, struct gct_walk *walk, GArray *rings)
{
    bool verifies_blocks =
        !file->trace->is_followed && file->trace->input.size <= VERIFY_WHOLE_BYTES;
    uint64_t events = 0;
    struct gct_found_chunk chunk;
    struct gct_payload payload;
    gct_payload_init(&payload);
    while (gct_walk_next(walk, &chunk)) {
        unsigned type = chunk.header.type;
        bool is_block = gct_stream_of_type(type) < GCT_STREAM_COUNT;
        if (is_block && (!gct_block_check_header(&file->header, &chunk) ||
                         gct_block_is_outdated(&file->header, &chunk.header)))
            continue;
        if (chunk.header.first_entry >= file->header.preamble.first_entry)
            events += chunk.header.event_count;
        if (is_block)
            index_block(file, &chunk.header);
        if (type == GCT_CHUNK_RINGS && rings->len == GCT_MAX_THREADS)
            gct_note_bad_chunk(walk->map, chunk.offset, GCT_ERR_RING);
        else if (type == GCT_CHUNK_RINGS)
            g_array_append_val(rings, chunk);
        if (type == GCT_CHUNK_DESCRIPTION || (is_block && verifies_blocks))
            gct_payload_verify(&payload, walk->map, &chunk);
    }
    gct_payload_clear(&payload);
    return events;
}

void gct_index_rings(struct gct_native_file *file, GArray *rings, bool passed_damage)
{
    struct gct_header *header = &file->header;
    const struct gct_damage *damage = &file->trace->damage;
    enum gct_ending ending = file->trace->info.ending;
    if (ending != GCT_ENDING_KILLED && ending != GCT_ENDING_FAILED)
        return;
    size_t damage_before = damage->count;
    struct gct_walk recovered = {.map = &header->map, .region = header->map.count};
    file->recovered_fd = gct_recover_rings(header, rings);
    /* The damaged parts that the walk stepped over may have been rings. */
    header->map.regions[recovered.region].follows_damage =
        passed_damage || damage->count > damage_before;
    gct_index_chunks(file, &recovered, rings);
}

static void index_chunks_and_rings(struct gct_native_file *file)
{
    struct gct_header *header = &file->header;
    struct gct_damage *damage = &file->trace->damage;
    g_autoptr(GArray) rings = g_array_new(FALSE, FALSE, sizeof(struct gct_found_chunk));
    struct gct_walk walk = gct_walk_begin(&header->map);
    uint64_t events = gct_index_chunks(file, &walk, rings);
    /* No checksum reveals that a whole block is missing, so compare the number of events. */
    if (damage->count == 0 && !header->map.being_recorded && !header->has_dropped_segments &&
        events < header->preamble.entries - header->preamble.first_entry)
        gct_damage_note(damage, (struct gct_error){GCT_ERR_HEADER, 0, 0});
    gct_index_rings(file, rings, walk.passed_damage);
}

static void note_kinds_in_trace(struct gct_native_file *file)
{
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++) {
        for (size_t number = 1; number < GCT_WIRE_KINDS; number++) {
            const struct gct_translation *translation = &file->header.translations[number];
            if (file->stream_has_kind[stream][number] && translation->kind != GCT_EV_NONE)
                gct_trace_declare(file->trace, translation->kind, translation->present);
        }
    }
}

/* If the preamble names no family, or one that this release does not know, events of any family may
 * have been lost. */
static unsigned families_lost(const struct gct_preamble *preamble)
{
    uint32_t stated = preamble->lost_families;
    if (preamble->lost == 0)
        return 0;
    return stated == 0 || stated & GCT_FAMILY_BIT(UNKNOWN) || stated > GCT_ALL_FAMILIES
               ? GCT_ALL_FAMILIES
               : stated;
}

void gct_index_publish(struct gct_native_file *file)
{
    const struct gct_preamble *preamble = &file->header.preamble;
    struct gct_trace_info *info = &file->trace->info;
    note_kinds_in_trace(file);
    info->failure_errno = (int)preamble->failure_errno;
    info->lost = preamble->lost;
    info->lost_families = families_lost(preamble);
}

bool gct_begins_after_fork(const struct gct_native_file *file)
{
    const char *parent = g_hash_table_lookup(file->trace->properties, "forked_from");
    return parent && g_strcmp0(parent, "0") != 0;
}

void gct_index_nothing(struct gct_native_file *file)
{
    file->trace->info = (struct gct_trace_info){
        .format = "gct", .version = GCT_FORMAT_VERSION, .ending = gct_ending_of(&file->header)};
}

void gct_index_file(struct gct_native_file *file)
{
    const struct gct_preamble *preamble = &file->header.preamble;
    struct gct_trace_info *info = &file->trace->info;
    gct_index_nothing(file);
    info->first_entry = preamble->first_entry;
    info->start_ns = UINT64_MAX;
    index_chunks_and_rings(file);
    gct_index_publish(file);

    if (file->trace->input.size >= preamble->length)
        info->end_ns = MAX(info->end_ns, preamble->time_ns);
    bool begins_later = info->first_entry > 0 || gct_begins_after_fork(file);
    info->start_ns = begins_later ? MIN(info->start_ns, info->end_ns) : 0;
    if (info->ending == GCT_ENDING_KILLED &&
        g_hash_table_contains(file->trace->properties, GCT_SOURCE_DAMAGE_KEY))
        info->ending = GCT_ENDING_UNKNOWN;
    const char *start = g_hash_table_lookup(file->trace->properties, GCT_START_KEY);
    if (start)
        info->start_ns = MIN(g_ascii_strtoull(start, NULL, 10), info->end_ns);
}

bool gct_index_still_rings(struct gct_native_file *file)
{
    struct gct_header *header = &file->header;
    struct gct_walk recovered = {.map = &header->map, .region = header->map.count};
    file->recovered_fd = gct_recover_still_rings(header, file->trace->input.fd);
    if (file->recovered_fd < 0)
        return false;
    g_autoptr(GArray) no_rings = g_array_new(FALSE, FALSE, sizeof(struct gct_found_chunk));
    gct_index_chunks(file, &recovered, no_rings);
    gct_index_publish(file);
    return true;
}
