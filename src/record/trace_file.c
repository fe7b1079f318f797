/* Writes chunks and commits to the trace file, and reopens the file if the host closes it. */
#include "record/trace_file.h"

#include "container/file_io.h"
#include "container/life_mark.h"
#include "record/output_path.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define PREAMBLES_BYTES (GCT_HEADER_COPIES * sizeof(struct gct_preamble))

/* btrfs only estimates its free space, and can be full before that reads as 0. */
#define NEARLY_FULL_BYTES (1U << 20)

int gct_file_create(struct gct_trace_file *file, const char *path)
{
    int fd = -1;
    int error = gct_create_beside(path, file->path, &fd);
    if (error)
        return error;
    file->descriptor = gct_descriptor_of(gct_move_descriptor_high(fd));
    file->draft.length = GCT_FIRST_CHUNK_OFFSET;
    gct_lock_recording(file->descriptor.fd);
    return 0;
}

void gct_file_avoid_copy_on_write(struct gct_trace_file *file)
{
    /* File systems that have no such flag refuse it. */
    int flags = 0;
    if (ioctl(file->descriptor.fd, FS_IOC_GETFLAGS, &flags) != 0)
        return;
    flags = (flags & ~FS_COMPR_FL) | FS_NOCOW_FL;
    ioctl(file->descriptor.fd, FS_IOC_SETFLAGS, &flags);
}

static int reopen(struct gct_trace_file *file)
{
    file->descriptor.fd = -1;
    int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno;
    struct gct_descriptor opened = file->descriptor;
    opened.fd = fd;
    if (!gct_descriptor_is_ours(&opened)) {
        close(fd);
        return ESTALE;
    }
    file->descriptor.fd = gct_move_descriptor_high(fd);
    /* Taking the lock fails harmlessly while our mapping holds it. On overlayfs no mapping holds
     * it, since a mapping there refers to the underlying file. */
    gct_lock_recording(file->descriptor.fd);
    return 0;
}

static int map_shared(int fd, uint64_t offset, size_t bytes, void **memory)
{
    *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    if (*memory == MAP_FAILED)
        return errno == EINVAL || errno == EOPNOTSUPP ? GCT_CANNOT_MAP : errno;
    madvise(*memory, bytes, MADV_DONTFORK);
    return 0;
}

int gct_file_map_preambles(struct gct_trace_file *file)
{
    void *memory = NULL;
    int locked = file->descriptor.fd;
    int error = map_shared(locked, 0, PREAMBLES_BYTES, &memory);
    if (error)
        return error;
    file->mapped_preambles = memory;
    /* The lock belongs to the open file, which the mapping now keeps alive by itself. */
    close(locked);
    return reopen(file);
}

int gct_file_check_descriptor(struct gct_trace_file *file)
{
    struct stat status;
    if (!gct_descriptor_stat(&file->descriptor, &status)) {
        int error = reopen(file);
        if (error || fstat(file->descriptor.fd, &status) != 0)
            return error;
    }
    /* Writing to a truncated file would fill the gap with zeros, which threads would then take for
     * the state of their rings. */
    return (uint64_t)status.st_size < file->committed.length ? GCT_TRUNCATED : 0;
}

int gct_file_check_space(const struct gct_trace_file *file)
{
    struct statfs system;
    bool is_full = fstatfs(file->descriptor.fd, &system) == 0 &&
                   (uint32_t)system.f_type == BTRFS_SUPER_MAGIC &&
                   system.f_bavail * (uint64_t)system.f_bsize < NEARLY_FULL_BYTES;
    return is_full ? ENOSPC : 0;
}

/* Returns whether to repeat a call that failed because the host closed the descriptor after it was
 * checked. In that case the file has been opened again. */
static bool reopened(struct gct_trace_file *file, int error)
{
    return error == EBADF && !gct_descriptor_is_ours(&file->descriptor) &&
           gct_file_check_descriptor(file) == 0;
}

static int write_at(struct gct_trace_file *file, const void *bytes, size_t length, uint64_t offset)
{
    int error = 0;
    do
        error = gct_write_at(file->descriptor.fd, bytes, length, offset);
    while (reopened(file, error));
    return error;
}

int gct_file_commit(struct gct_trace_file *file)
{
    /* This is one write within one page, so a kill comes either before it or after it. */
    gct_preamble_seal(&file->draft);
    const struct gct_preamble copies[GCT_HEADER_COPIES] = {file->draft, file->draft};
    int error = write_at(file, copies, sizeof copies, 0);
    if (error)
        return error;
    file->committed = file->draft;
    atomic_store(&file->committed_name_blocks, file->draft_name_blocks);
    return 0;
}

/* Adds a chunk whose payload is written later, or through a mapping. */
static int add_container(struct gct_trace_file *file, struct gct_chunk chunk)
{
    gct_chunk_seal(&chunk);
    int error = write_at(file, &chunk, sizeof chunk, file->draft.length);
    file->draft.length += sizeof chunk + chunk.length;
    file->idle_bytes += chunk.length;
    return error;
}

int gct_file_add_segment(struct gct_trace_file *file, uint64_t bytes)
{
    struct gct_preamble *draft = &file->draft;
    draft->segments[draft->segment_count++] =
        (struct gct_file_range){draft->length + sizeof(struct gct_chunk), 0};
    int error = add_container(file, (struct gct_chunk){.type = GCT_CHUNK_SEGMENT, .length = bytes});
    if (error)
        return error;
    do
        error = ftruncate(file->descriptor.fd, (off_t)draft->length) == 0 ? 0 : errno;
    while (reopened(file, error));
    return error;
}

void gct_file_empty_segment(struct gct_trace_file *file, uint32_t index)
{
    struct gct_file_range *segments = file->draft.segments;
    uint32_t last = file->draft.segment_count - 1;
    struct gct_file_range emptied = segments[index];
    memmove(&segments[index], &segments[index + 1], (last - index) * sizeof *segments);
    segments[last] = (struct gct_file_range){emptied.offset, 0};
    file->idle_bytes += emptied.length;
}

int gct_file_add_to_segment(struct gct_trace_file *file, uint32_t index, struct gct_encoded encoded)
{
    struct gct_file_range *segment = &file->draft.segments[index];
    uint64_t offset = segment->offset + segment->length;
    segment->length += encoded.size;
    file->idle_bytes -= encoded.size;
    return write_at(file, encoded.chunk, encoded.size, offset);
}

int gct_file_add(struct gct_trace_file *file, struct gct_encoded encoded)
{
    if (encoded.size == 0)
        return 0;
    uint64_t offset = file->draft.length;
    file->draft.length += encoded.size;
    file->draft_name_blocks += encoded.chunk->type == GCT_STREAM_NAMES;
    return write_at(file, encoded.chunk, encoded.size, offset);
}

static int map_rings(int fd, uint64_t offset, size_t bytes, void **area)
{
    /* Without this, a store to the mapping would raise SIGBUS on a full disk. */
    int error = posix_fallocate(fd, (off_t)offset, (off_t)bytes);
    if (error)
        return error;
    error = map_shared(fd, offset, bytes, area);
    /* Without this, the first access would read the whole area ahead, though most threads use only
     * a page or two. */
    if (!error)
        madvise(*area, bytes, MADV_RANDOM);
    return error;
}

int gct_file_add_rings(struct gct_trace_file *file, size_t bytes, struct gct_mapped_area *area)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t payload = file->draft.length + sizeof(struct gct_chunk);
    uint64_t mark_bytes = file->mark_owner.offset ? 0 : sizeof(struct gct_life_mark);
    uint64_t offset = (payload + mark_bytes + page - 1) / page * page;
    if (mark_bytes > 0)
        file->mark_owner.offset = offset - mark_bytes;
    int error = add_container(file, (struct gct_chunk){.type = GCT_CHUNK_RINGS,
                                                       .length = offset - payload + bytes,
                                                       .raw_length = (uint32_t)bytes});
    if (error)
        return error;
    area->in_file = (struct gct_file_range){offset, bytes};
    do
        error = map_rings(file->descriptor.fd, offset, bytes, &area->memory);
    while (reopened(file, error));
    return error;
}

void gct_file_claim_life_mark(struct gct_trace_file *file)
{
    if (gct_file_check_descriptor(file) == 0)
        gct_mark_owner_claim(&file->mark_owner, file->descriptor.fd);
}

static struct gct_file_range after_first_page(const struct gct_mapped_area *area)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    return (struct gct_file_range){area->in_file.offset + page, area->in_file.length - page};
}

void gct_file_release_area(struct gct_trace_file *file, const struct gct_mapped_area *area)
{
    struct gct_file_range rest = after_first_page(area);
    /* On a file system without holes the space just stays in use. */
    if (gct_file_check_descriptor(file) == 0)
        fallocate(file->descriptor.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)rest.offset, (off_t)rest.length);
}

int gct_file_restore_area(struct gct_trace_file *file, const struct gct_mapped_area *area)
{
    struct gct_file_range rest = after_first_page(area);
    int error = gct_file_check_descriptor(file);
    if (error)
        return error;
    do
        error = posix_fallocate(file->descriptor.fd, (off_t)rest.offset, (off_t)rest.length);
    while (reopened(file, error));
    return error;
}

/* Returns whether the error means that the process may no longer write, though the file itself is
 * sound. After any other error, a store to the mapping could raise SIGBUS. */
static bool is_loss_of_access(int error)
{
    return error == EACCES || error == EPERM || error == ENOENT || error == ESTALE ||
           error == EMFILE || error == EFBIG;
}

int gct_file_end(struct gct_trace_file *file, enum gct_file_state state, int failure_errno)
{
    file->draft = file->committed;
    file->draft.state = state;
    file->draft.failure_errno = (uint16_t)failure_errno;
    if (atomic_load(&file->has_crashed))
        file->draft.process_end = GCT_PROCESS_CRASHED;
    file->draft_name_blocks = atomic_load(&file->committed_name_blocks);
    int error = gct_file_check_descriptor(file);
    if (!error)
        error = gct_file_commit(file);
    if (state != GCT_FILE_FAILED || failure_errno == GCT_RINGS_FAILED || !is_loss_of_access(error))
        return error;
    gct_preamble_seal(&file->draft);
    for (size_t copy = 0; copy < GCT_HEADER_COPIES; copy++)
        file->mapped_preambles[copy] = file->draft;
    return 0;
}

void gct_file_close(struct gct_trace_file *file)
{
    gct_mark_owner_release(&file->mark_owner);
    if (file->mapped_preambles)
        munmap(file->mapped_preambles, PREAMBLES_BYTES);
    if (gct_descriptor_is_ours(&file->descriptor))
        gct_unlock_recording(file->descriptor.fd);
    gct_file_forget(file);
}

void gct_file_forget(struct gct_trace_file *file)
{
    gct_descriptor_close(&file->descriptor);
    file->mapped_preambles = NULL;
    file->mark_owner = (struct gct_mark_owner){0};
}
