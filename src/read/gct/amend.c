/* Copies a trace chunk by chunk, and appends blocks of names to the copy. */
#include "read/gct/amend.h"

#include "container/encoder.h"
#include "container/file_io.h"
#include "container/ring.h"
#include "read/ending.h"
#include "read/gct/index.h"
#include "read/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct amendment {
    const struct gct_header *header;
    struct gct_preamble preamble; /* of the copy */
    int fd;
    uint64_t length;
    uint64_t record[GCT_MAX_RECORD_WORDS];
};

static bool read_chunk(int fd, const struct gct_preamble *preamble, uint64_t offset,
                       struct gct_chunk *chunk)
{
    return gct_read_at(fd, chunk, sizeof *chunk, offset) == 0 && gct_chunk_is_intact(chunk) &&
           chunk->length <= preamble->length - offset;
}

uint64_t gct_idle_bytes(int fd, const struct gct_preamble *preamble)
{
    uint64_t bytes = 0;
    struct gct_chunk chunk = {0};
    for (uint64_t at = GCT_FIRST_CHUNK_OFFSET;
         at < preamble->length && read_chunk(fd, preamble, at, &chunk);
         at += sizeof chunk + chunk.length)
        bytes +=
            chunk.type == GCT_CHUNK_RINGS || chunk.type == GCT_CHUNK_SEGMENT ? chunk.length : 0;
    for (uint32_t i = 0; i < MIN(preamble->segment_count, GCT_MAX_SEGMENTS); i++)
        bytes -= MIN(bytes, preamble->segments[i].length);
    return bytes;
}

bool gct_may_hold_name(const char *path, enum gct_kind kind)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    struct gct_preamble preamble;
    /* If the trace was not closed, the name may still be in a ring. */
    bool may = !gct_read_preamble(fd, &preamble) || preamble.state != GCT_FILE_CLOSED;
    struct gct_chunk chunk = {0};
    for (uint64_t at = GCT_FIRST_CHUNK_OFFSET; !may && at < preamble.length;
         at += sizeof chunk + chunk.length)
        may = !read_chunk(fd, &preamble, at, &chunk) || gct_chunk_has_kind(&chunk, kind);
    close(fd);
    return may;
}

static int append(struct amendment *amendment, const void *bytes, size_t length)
{
    int error = gct_write_at(amendment->fd, bytes, length, amendment->length);
    amendment->length += length;
    return error;
}

static int copy_chunk(struct amendment *amendment, const struct gct_found_chunk *chunk)
{
    uint64_t length = sizeof chunk->header + chunk->header.length;
    int error = gct_copy_at(chunk->fd, chunk->offset, amendment->fd, amendment->length, length);
    amendment->length += length;
    return error;
}

/* Readers would take the snapshots that a plain copy has lost for damage. */
static int note_removal(struct amendment *amendment, uint64_t events)
{
    int error = 0;
    while (!error && events > 0) {
        struct gct_chunk removal = gct_removal_chunk(events, amendment->preamble.entries);
        error = append(amendment, &removal, sizeof removal);
        events -= removal.event_count;
    }
    return error;
}

/* The reader's map includes the blocks that it has made from the rings. */
static int copy_events(struct amendment *amendment)
{
    const struct gct_header *header = amendment->header;
    uint64_t missing = header->preamble.entries - header->preamble.first_entry;
    struct gct_walk walk = gct_walk_begin(&header->map);
    int error = 0;
    for (struct gct_found_chunk chunk; !error && gct_walk_next(&walk, &chunk);) {
        if (chunk.header.type == GCT_CHUNK_RINGS || chunk.header.type == GCT_CHUNK_SEGMENT)
            continue;
        error = copy_chunk(amendment, &chunk);
        if (chunk.header.first_entry >= header->preamble.first_entry)
            missing -= MIN(missing, chunk.header.event_count);
    }
    return error || !header->has_dropped_segments ? error : note_removal(amendment, missing);
}

/* Returns the number that the file uses for a kind, or 0 if it has none. */
static unsigned number_of(const struct gct_header *header, unsigned kind)
{
    for (unsigned number = 1; number < GCT_WIRE_KINDS; number++)
        if (header->translations[number].kind == kind)
            return number;
    return 0;
}

/* Encodes the name as the record that it would be in a ring. Returns the record's length in words,
 * or 0 if the file cannot hold it. */
static size_t make_record(struct amendment *amendment, const struct gct_event *name)
{
    unsigned number = number_of(amendment->header, name->kind);
    const struct gct_event_type *type = &amendment->header->wire.kinds[number].schema.type;
    const uint8_t *targets = amendment->header->translations[number].targets;
    uint64_t *data = amendment->record + 1 + type->field_count;
    size_t space = GCT_MAX_EVENT_DATA;
    for (unsigned i = 0; i < type->field_count; i++) {
        if (targets[i] == GCT_MAX_FIELDS)
            return 0;
        gct_value value = name->as.values[targets[i]];
        if (type->fields[i].type == GCT_FIELD_TEXT) {
            size_t bytes = strnlen(value.text, space);
            memcpy(data, value.text, bytes);
            data += (bytes + sizeof *data - 1) / sizeof *data;
            space -= bytes;
            value.u = bytes;
        }
        amendment->record[1 + i] = value.u;
    }
    size_t words = (size_t)(data - amendment->record);
    amendment->record[0] = GCT_RECORD_HEADER(number, words);
    return words;
}

static int write_block_set(struct amendment *amendment, gct_encoder *encoder)
{
    struct gct_encoded blocks[GCT_STREAM_COUNT];
    gct_encoder_finish(encoder, blocks);
    return append(amendment, blocks[GCT_STREAM_NAMES].chunk, blocks[GCT_STREAM_NAMES].size);
}

static int add_name(struct amendment *amendment, gct_encoder *encoder, const struct gct_event *name)
{
    if (number_of(amendment->header, name->kind) == 0)
        return 0;
    const uint64_t *next = amendment->record;
    const uint64_t *end = next + make_record(amendment, name);
    gct_encoder_set_context(encoder, (struct gct_event_context){.time_ns = name->time_ns});
    int error = 0;
    if (gct_encoder_take(encoder, &next, end) == GCT_TAKE_FULL) {
        error = write_block_set(amendment, encoder);
        gct_encoder_take(encoder, &next, end);
    }
    return next == amendment->record ? EINVAL : error;
}

static int add_names(struct amendment *amendment, const struct gct_event *names, size_t count)
{
    gct_encoder *encoder = gct_encoder_new(&amendment->header->wire);
    if (!encoder)
        return errno;
    gct_encoder_set_next_entry(encoder, amendment->preamble.entries);
    int error = 0;
    for (size_t i = 0; !error && i < count; i++)
        error = add_name(amendment, encoder, &names[i]);
    if (!error)
        error = write_block_set(amendment, encoder);
    amendment->preamble.entries = gct_encoder_next_entry(encoder);
    gct_encoder_free(encoder);
    return error;
}

static int write_preambles(const struct amendment *amendment)
{
    struct gct_preamble preamble = amendment->preamble;
    preamble.length = amendment->length;
    preamble.segment_count = 0;
    memset(preamble.segments, 0, sizeof preamble.segments);
    gct_preamble_seal(&preamble);
    const struct gct_preamble copies[GCT_HEADER_COPIES] = {preamble, preamble};
    return gct_write_at(amendment->fd, copies, sizeof copies, 0);
}

static struct gct_native_file *file_of(gct_reader *reader)
{
    return gct_reader_trace(reader)->file;
}

/* `preamble` is the one that the copy gets, apart from what the copying changes. */
static int amend(gct_reader *reader, struct gct_preamble preamble, const struct gct_event *names,
                 size_t count, int fd)
{
    struct amendment *amendment = g_new0(struct amendment, 1);
    amendment->header = &file_of(reader)->header;
    amendment->preamble = preamble;
    amendment->fd = fd;
    amendment->length = GCT_FIRST_CHUNK_OFFSET;
    int error = gct_reader_damage_count(reader) > 0 ? EBADMSG : copy_events(amendment);
    /* The copy would hide the damage. */
    if (!error && gct_reader_damage_count(reader) > 0)
        error = EBADMSG;
    if (!error && count > 0)
        error = add_names(amendment, names, count);
    if (!error)
        error = write_preambles(amendment);
    g_free(amendment);
    return error;
}

int gct_write_amended(gct_reader *reader, const struct gct_event *names, size_t count, int fd)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    if (strcmp(info->format, "gct") != 0)
        return EBADMSG;
    /* A file that is being recorded can lack its lock for a moment, and then reads as a copy. */
    if (info->ending == GCT_ENDING_RECORDING || file_of(reader)->header.is_plain_copy)
        return EBUSY;
    return amend(reader, file_of(reader)->header.preamble, names, count, fd);
}

int gct_write_saved(gct_reader *reader, const struct gct_event *names, size_t count, int fd)
{
    struct gct_preamble preamble = file_of(reader)->header.preamble;
    /* `record` must not take the copy for one of its run's traces. */
    preamble.run = 0;
    if (gct_ends_mid_run(gct_reader_info(reader)->ending)) {
        preamble.state = GCT_FILE_CLOSED;
        preamble.process_end = GCT_PROCESS_RAN_ON;
    }
    return amend(reader, preamble, names, count, fd);
}

int gct_segment_copy_error(gct_reader *reader)
{
    return file_of(reader)->header.segments_errno;
}

bool gct_add_still_rings(gct_reader *reader)
{
    return gct_reader_info(reader)->ending != GCT_ENDING_RECORDING ||
           gct_index_still_rings(file_of(reader));
}
