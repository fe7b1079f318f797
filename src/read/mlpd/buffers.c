/* Finds the buffers of a capture. They have no checksums, so a buffer's length is trusted if it
 * leads to another header or to the end of the file. After damage, the search continues at the next
 * magic number of a buffer. */
#include "read/mlpd/buffers.h"

#include "container/file_io.h"
#include "read/mlpd/mlpd.h"

#include <errno.h>
#include <string.h>

#define BUFFER_MAGIC "\x01LPM"
#define SEARCH_BYTES 4096U

struct head {
    uint64_t offset;
    size_t length;
    uint8_t bytes[GCT_MLPD_BUFFER_HEADER_BYTES];
};

static struct head read_head(struct gct_trace *trace, uint64_t offset)
{
    struct head head = {.offset = offset};
    head.length = gct_input_read(&trace->input, head.bytes, sizeof head.bytes, offset);
    return head;
}

/* This also holds if the file ends inside the magic number, or just before it. */
static bool begins_buffer(const struct head *head)
{
    return memcmp(head->bytes, BUFFER_MAGIC, MIN(head->length, GCT_MLPD_MAGIC_BYTES)) == 0;
}

static uint64_t number_at(const uint8_t *header, size_t offset, size_t bytes)
{
    uint64_t number = 0;
    memcpy(&number, header + offset, bytes);
    return GUINT64_FROM_LE(number);
}

struct gct_mlpd_bases gct_mlpd_bases_in(const uint8_t *header)
{
    return (struct gct_mlpd_bases){.time = number_at(header, 8, 8),
                                   .pointer = number_at(header, 16, 8),
                                   .object = number_at(header, 24, 8),
                                   .method = number_at(header, 40, 8)};
}

/* Returns the offset of the next magic number, or the size of the file if there is none. */
static uint64_t search_magic(struct gct_trace *trace, uint64_t offset)
{
    uint8_t bytes[SEARCH_BYTES];
    for (;; offset += sizeof bytes - (GCT_MLPD_MAGIC_BYTES - 1)) {
        size_t length = gct_input_read(&trace->input, bytes, sizeof bytes, offset);
        const uint8_t *found = memmem(bytes, length, BUFFER_MAGIC, GCT_MLPD_MAGIC_BYTES);
        if (found)
            return offset + (uint64_t)(found - bytes);
        if (length < sizeof bytes)
            return trace->input.size;
    }
}

static void note(struct gct_trace *trace, enum gct_cause cause, uint64_t offset)
{
    gct_damage_note(&trace->damage, (struct gct_error){cause, 0, offset});
}

static struct head skip_damage(struct gct_trace *trace, GArray *buffers, enum gct_cause cause,
                               uint64_t offset)
{
    note(trace, cause, offset);
    if (buffers->len == 0 ||
        g_array_index(buffers, struct gct_mlpd_buffer, buffers->len - 1).has_owner) {
        struct gct_mlpd_buffer gap = {.offset = offset, .is_lost = true};
        g_array_append_val(buffers, gap);
    }
    return read_head(trace, search_magic(trace, offset + 1));
}

/* Returns the bytes after the buffer, where the next header should be. */
static struct head add_buffer(struct gct_trace *trace, GArray *buffers, const struct head *head)
{
    struct gct_mlpd_buffer buffer = {.offset = head->offset + sizeof head->bytes,
                                     .length = (uint32_t)number_at(head->bytes, 4, 4),
                                     .has_owner = true,
                                     .thread = number_at(head->bytes, 32, 8),
                                     .bases = gct_mlpd_bases_in(head->bytes)};
    uint64_t end = buffer.offset + buffer.length;
    struct head next = read_head(trace, end);
    bool is_believed = end <= trace->input.size && begins_buffer(&next);
    if (buffer.length > GCT_MLPD_MAX_PAYLOAD_BYTES ||
        (!is_believed && search_magic(trace, head->offset + 1) < MIN(end, trace->input.size)))
        return skip_damage(trace, buffers, GCT_ERR_BUFFER_LENGTH, head->offset);
    if (end > trace->input.size) {
        note(trace, GCT_ERR_TRUNCATED, head->offset);
        buffer.length = (uint32_t)(trace->input.size - buffer.offset);
        buffer.is_cut = true;
    }
    g_array_append_val(buffers, buffer);
    return next;
}

bool gct_mlpd_find_buffers(struct gct_trace *trace, uint64_t *offset, guint count, GArray *buffers)
{
    const guint first = buffers->len;
    for (struct head head = read_head(trace, *offset); head.length > 0;) {
        *offset = head.offset;
        if (buffers->len - first >= count)
            return true;
        if (gct_mlpd_recognises(head.bytes, head.length)) {
            /* Another capture begins here. The addresses and ids of its process must not mix with
             * ours. */
            note(trace, GCT_ERR_TRAILING, head.offset);
            break;
        }
        if (!begins_buffer(&head)) {
            head = skip_damage(trace, buffers, GCT_ERR_NO_BUFFER, head.offset);
        } else if (head.length == sizeof head.bytes) {
            head = add_buffer(trace, buffers, &head);
        } else {
            note(trace, GCT_ERR_TRUNCATED, head.offset);
            break;
        }
    }
    return false;
}

bool gct_mlpd_read_bytes(const struct gct_trace *trace, uint64_t offset, uint32_t length,
                         GByteArray *bytes, struct gct_error *error)
{
    g_byte_array_set_size(bytes, length + GCT_MLPD_SLACK_BYTES);
    memset(bytes->data + length, 0, GCT_MLPD_SLACK_BYTES);
    int os_errno = gct_read_at(trace->input.fd, bytes->data, length, offset);
    if (os_errno == ENODATA)
        return gct_fail_at(error, GCT_ERR_TRUNCATED, offset);
    if (os_errno)
        *error = (struct gct_error){GCT_ERR_IO, os_errno, offset};
    return os_errno == 0;
}
