#include "record/trace_file.h"

#include "format/gct/file_io.h"
#include "record/os.h"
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

static bool is_our_file(const struct gct_trace_file *file, int fd)
{
    return gct_descriptor_is(fd, file->device, file->inode);
}

int gct_file_create(struct gct_trace_file *file, const char *path)
{
    int fd = -1;
    int error = gct_create_beside(path, file->path, &fd);
    if (error)
        return error;
    file->fd = gct_move_descriptor_high(fd);
    struct stat status = {0};
    fstat(file->fd, &status);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->draft.length = GCT_FIRST_CHUNK_OFFSET;
    gct_lock_recording(file->fd);
    return 0;
}

void gct_file_avoid_copy_on_write(struct gct_trace_file *file)
{
    /* File systems that have no such flag refuse it. */
    int flags = 0;
    if (ioctl(file->fd, FS_IOC_GETFLAGS, &flags) != 0)
        return;
    flags = (flags & ~FS_COMPR_FL) | FS_NOCOW_FL;
    ioctl(file->fd, FS_IOC_SETFLAGS, &flags);
}

static int reopen(struct gct_trace_file *file)
{
    file->fd = -1;
    int fd = open(file->path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno;
    if (!is_our_file(file, fd)) {
        close(fd);
        return ESTALE;
    }
    file->fd = gct_move_descriptor_high(fd);
    /* This fails while our mapping holds the lock. On overlayfs no mapping does, since it is of the
     * underlying file. */
    gct_lock_recording(file->fd);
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
    int locked = file->fd;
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
    int error = is_our_file(file, file->fd) ? 0 : reopen(file);
    /* A write would fill the gap with zeros, and threads would take those for their rings. */
    struct stat status;
    if (!error && fstat(file->fd, &status) == 0 &&
        (uint64_t)status.st_size < file->committed.length)
        return GCT_TRUNCATED;
    return error;
}

int gct_file_check_space(const struct gct_trace_file *file)
{
    struct statfs system;
    bool is_full = fstatfs(file->fd, &system) == 0 &&
                   (uint32_t)system.f_type == BTRFS_SUPER_MAGIC &&
                   system.f_bavail * (uint64_t)system.f_bsize < NEARLY_FULL_BYTES;
    return is_full ? ENOSPC : 0;
}

/* Whether to try a call again, because the host closed the descriptor after it was checked. */
static bool reopened(struct gct_trace_file *file, int error)
{
    return error == EBADF && !is_our_file(file, file->fd) && gct_file_check_descriptor(file) == 0;
}

static int write_at(struct gct_trace_file *file, const void *bytes, size_t length, uint64_t offset)
{
    int error = 0;
    do
        error = gct_write_at(file->fd, bytes, length, offset);
    while (reopened(file, error));
    return error;
}

int gct_file_commit(struct gct_trace_file *file)
{
    /* One write within one page: a kill lands before it or after it. */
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
        (struct gct_extent){draft->length + sizeof(struct gct_chunk), 0};
    int error = add_container(file, (struct gct_chunk){.type = GCT_CHUNK_SEGMENT, .length = bytes});
    if (error)
        return error;
    do
        error = ftruncate(file->fd, (off_t)draft->length) == 0 ? 0 : errno;
    while (reopened(file, error));
    return error;
}

void gct_file_empty_segment(struct gct_trace_file *file, uint32_t index)
{
    struct gct_extent *segments = file->draft.segments;
    uint32_t last = file->draft.segment_count - 1;
    struct gct_extent emptied = segments[index];
    memmove(&segments[index], &segments[index + 1], (last - index) * sizeof *segments);
    segments[last] = (struct gct_extent){emptied.offset, 0};
    file->idle_bytes += emptied.length;
}

int gct_file_add_to_segment(struct gct_trace_file *file, uint32_t index, struct gct_encoded encoded)
{
    struct gct_extent *segment = &file->draft.segments[index];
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
    /* Or the first touch would read all of it ahead, though most threads use a page or two. */
    if (!error)
        madvise(*area, bytes, MADV_RANDOM);
    return error;
}

int gct_file_add_rings(struct gct_trace_file *file, size_t bytes, struct gct_mapped_area *area)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t payload = file->draft.length + sizeof(struct gct_chunk);
    uint64_t offset = (payload + page - 1) / page * page;
    int error = add_container(file, (struct gct_chunk){.type = GCT_CHUNK_RINGS,
                                                       .length = offset - payload + bytes,
                                                       .raw_length = (uint32_t)bytes});
    if (error)
        return error;
    area->in_file = (struct gct_extent){offset, bytes};
    do
        error = map_rings(file->fd, offset, bytes, &area->memory);
    while (reopened(file, error));
    return error;
}

static struct gct_extent after_first_page(const struct gct_mapped_area *area)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    return (struct gct_extent){area->in_file.offset + page, area->in_file.length - page};
}

void gct_file_release_area(struct gct_trace_file *file, const struct gct_mapped_area *area)
{
    struct gct_extent rest = after_first_page(area);
    /* On a file system without holes the space just stays in use. */
    if (gct_file_check_descriptor(file) == 0)
        fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)rest.offset,
                  (off_t)rest.length);
}

int gct_file_restore_area(struct gct_trace_file *file, const struct gct_mapped_area *area)
{
    struct gct_extent rest = after_first_page(area);
    int error = gct_file_check_descriptor(file);
    if (error)
        return error;
    do
        error = posix_fallocate(file->fd, (off_t)rest.offset, (off_t)rest.length);
    while (reopened(file, error));
    return error;
}

/* Whether the process has lost the right to write, while the file itself is sound. After any other
 * error a store to the mapping could raise SIGBUS. */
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
    if (file->mapped_preambles)
        munmap(file->mapped_preambles, PREAMBLES_BYTES);
    if (is_our_file(file, file->fd))
        gct_unlock_recording(file->fd);
    gct_file_forget(file);
}

void gct_file_forget(struct gct_trace_file *file)
{
    if (is_our_file(file, file->fd))
        close(file->fd);
    file->fd = -1;
    file->mapped_preambles = NULL;
}
