/* Copies chunks between trace files without decoding them. */
#include "record/copy_blocks.h"

#include "container/file_io.h"
#include "record/output_path.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int copy_bytes(struct gct_trace_file *to, int from, struct gct_file_range bytes,
                      void *buffer)
{
    for (uint64_t done = 0; done < bytes.length;) {
        uint64_t left = bytes.length - done;
        size_t length = left < GCT_COPY_BUFFER_BYTES ? (size_t)left : GCT_COPY_BUFFER_BYTES;
        int error = gct_read_at(from, buffer, length, bytes.offset + done);
        if (!error)
            error = gct_write_at(to->descriptor.fd, buffer, length, to->draft.length);
        if (error)
            return error;
        to->draft.length += length;
        done += length;
    }
    return 0;
}

/* Reads the header of the chunk that follows the range `previous`, and sets `previous` to the range
 * of that chunk. */
static int next_chunk(int fd, struct gct_file_range *previous, struct gct_chunk *chunk)
{
    previous->offset += previous->length;
    int error = gct_read_at(fd, chunk, sizeof *chunk, previous->offset);
    if (error || !gct_chunk_is_intact(chunk))
        return error ? error : EBADMSG;
    previous->length = sizeof *chunk + chunk->length;
    return 0;
}

static int inherit_block(struct gct_trace_file *file, int from, struct gct_file_range at,
                         struct gct_chunk chunk, void *buffer)
{
    struct gct_preamble before = file->draft;
    uint64_t name_blocks_before = file->draft_name_blocks;
    chunk.flags |= GCT_CHUNK_INHERITED;
    chunk.first_entry = file->draft.entries;
    file->draft.entries += chunk.event_count;
    chunk.last_entry = file->draft.entries - 1;
    gct_chunk_seal(&chunk);
    int error = gct_file_add(file, (struct gct_encoded){&chunk, sizeof chunk});
    struct gct_file_range payload = {at.offset + sizeof chunk, chunk.length};
    if (!error)
        error = copy_bytes(file, from, payload, buffer);
    /* The recording goes on without these names, so half a block must not stay in it. */
    if (error) {
        file->draft = before;
        file->draft_name_blocks = name_blocks_before;
        if (ftruncate(file->descriptor.fd, (off_t)before.length) != 0)
            return errno;
    }
    return error;
}

int gct_inherit_names(struct gct_trace_file *file, const struct gct_inheritance *parent,
                      void *buffer)
{
    if (parent->name_blocks == 0)
        return 0;
    /* The parent's trace is found by its path, because a daemon closes its descriptors. Its blocks
     * are found by counting, because their offsets change if the parent compacts the trace. */
    int fd = open(parent->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno;
    struct gct_preamble preamble;
    int error =
        gct_read_preamble(fd, &preamble) && preamble.trace_id == parent->trace_id ? 0 : ESTALE;
    struct gct_file_range at = {GCT_FIRST_CHUNK_OFFSET, 0};
    for (uint64_t copied = 0; !error && copied < parent->name_blocks;) {
        struct gct_chunk chunk;
        error = next_chunk(fd, &at, &chunk);
        if (!error && chunk.type == GCT_STREAM_NAMES) {
            error = inherit_block(file, fd, at, chunk, buffer);
            copied++;
        }
    }
    close(fd);
    return error;
}

static int copy_all_blocks(struct gct_trace_file *copy, const struct gct_trace_file *file,
                           void *buffer)
{
    const struct gct_preamble *original = &file->committed;
    int error = 0;
    struct gct_file_range at = {GCT_FIRST_CHUNK_OFFSET, 0};
    while (!error && at.offset + at.length < original->length) {
        struct gct_chunk chunk;
        error = next_chunk(file->descriptor.fd, &at, &chunk);
        if (!error && chunk.type != GCT_CHUNK_RINGS && chunk.type != GCT_CHUNK_SEGMENT)
            error = copy_bytes(copy, file->descriptor.fd, at, buffer);
    }
    for (uint32_t i = 0; !error && i < original->segment_count; i++)
        error = copy_bytes(copy, file->descriptor.fd, original->segments[i], buffer);
    return error;
}

void gct_compact(const struct gct_trace_file *file, void *buffer)
{
    if (file->idle_bytes < file->committed.length / 10)
        return;
    struct gct_trace_file copy = {.draft = file->committed};
    copy.draft.segment_count = 0;
    for (size_t i = 0; i < GCT_MAX_SEGMENTS; i++)
        copy.draft.segments[i] = (struct gct_file_range){0};
    if (gct_file_create(&copy, file->path) != 0)
        return;

    /* The user may have renamed the trace, or changed its mode, while it was being recorded. */
    struct stat named;
    bool replaced = copy_all_blocks(&copy, file, buffer) == 0 && gct_file_commit(&copy) == 0 &&
                    stat(file->path, &named) == 0 && named.st_ino == file->descriptor.inode &&
                    fchmod(copy.descriptor.fd, named.st_mode & ACCESSPERMS) == 0 &&
                    rename(copy.path, file->path) == 0;
    if (!replaced)
        unlink(copy.path);
    gct_file_close(&copy);
}
