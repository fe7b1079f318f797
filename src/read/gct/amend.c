/* Copies a trace chunk by chunk, and appends blocks of names to the copy. */
#include "read/gct/amend.h"

#include "container/encoder.h"
#include "container/file_io.h"
#include "container/ring.h"
#include "read/gct/recover.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct amendment {
    struct gct_header header;
    int fd;
    uint64_t length;
    uint64_t record[GCT_MAX_RECORD_WORDS];
    uint8_t buffer[128U << 10];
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
    int error = 0;
    for (uint64_t done = 0; !error && done < length; done += sizeof amendment->buffer) {
        size_t part = (size_t)MIN(length - done, sizeof amendment->buffer);
        error = gct_read_at(chunk->fd, amendment->buffer, part, chunk->offset + done);
        if (!error)
            error = append(amendment, amendment->buffer, part);
    }
    return error;
}

static int copy_blocks(struct amendment *amendment, struct gct_walk walk, GArray *rings)
{
    int error = 0;
    for (struct gct_found_chunk chunk; !error && gct_walk_next(&walk, &chunk);) {
        if (chunk.header.type == GCT_CHUNK_RINGS)
            g_array_append_val(rings, chunk);
        else if (chunk.header.type != GCT_CHUNK_SEGMENT)
            error = copy_chunk(amendment, &chunk);
    }
    return error;
}

static int copy_events(struct amendment *amendment)
{
    struct gct_header *header = &amendment->header;
    g_autoptr(GArray) rings = g_array_new(FALSE, FALSE, sizeof(struct gct_found_chunk));
    int error = copy_blocks(amendment, gct_walk_begin(&header->map), rings);
    uint32_t state = header->preamble.state;
    if (error || (state != GCT_FILE_OPEN && state != GCT_FILE_FAILED))
        return error;
    struct gct_walk recovered = {.map = &header->map, .region = header->map.count};
    int recovered_fd = gct_recover_rings(header, rings);
    error = copy_blocks(amendment, recovered, rings);
    if (recovered_fd >= 0)
        close(recovered_fd);
    return error;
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
    unsigned number = number_of(&amendment->header, name->kind);
    const struct gct_event_type *type = &amendment->header.wire.kinds[number].schema.type;
    const uint8_t *targets = amendment->header.translations[number].targets;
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
    if (number_of(&amendment->header, name->kind) == 0)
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
    gct_encoder *encoder = gct_encoder_new(&amendment->header.wire);
    if (!encoder)
        return errno;
    gct_encoder_set_next_entry(encoder, amendment->header.preamble.entries);
    int error = 0;
    for (size_t i = 0; !error && i < count; i++)
        error = add_name(amendment, encoder, &names[i]);
    if (!error)
        error = write_block_set(amendment, encoder);
    amendment->header.preamble.entries = gct_encoder_next_entry(encoder);
    gct_encoder_free(encoder);
    return error;
}

static int write_preambles(const struct amendment *amendment)
{
    struct gct_preamble preamble = amendment->header.preamble;
    preamble.length = amendment->length;
    preamble.segment_count = 0;
    memset(preamble.segments, 0, sizeof preamble.segments);
    gct_preamble_seal(&preamble);
    const struct gct_preamble copies[GCT_HEADER_COPIES] = {preamble, preamble};
    return gct_write_at(amendment->fd, copies, sizeof copies, 0);
}

static int amend(struct amendment *amendment, struct gct_trace *trace,
                 const struct gct_event *names, size_t count)
{
    struct gct_error unreadable;
    if (!gct_header_read(&amendment->header, trace, &unreadable))
        return EBADMSG;
    int error = copy_events(amendment);
    /* The copy would hide the damage. */
    if (!error && trace->damage.count > 0)
        error = EBADMSG;
    if (!error && count > 0)
        error = add_names(amendment, names, count);
    return error ? error : write_preambles(amendment);
}

int gct_write_amended(gct_reader *reader, const struct gct_event *names, size_t count, int fd)
{
    if (gct_reader_info(reader)->ending == GCT_ENDING_RECORDING)
        return EBUSY;
    struct amendment *amendment = g_new0(struct amendment, 1);
    amendment->fd = fd;
    amendment->length = GCT_FIRST_CHUNK_OFFSET;
    int error = amend(amendment, gct_reader_trace(reader), names, count);
    g_free(amendment);
    return error;
}
