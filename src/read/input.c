/* Opens an input, and spools it if it cannot be read at any offset. */
#include "read/input.h"

#include "container/file_io.h"
#include "read/decompress.h"
#include "read/scratch.h"
#include "read/stream_source.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#define COPY_BYTES (128U << 10)

/* These limits guard against compression bombs, and gct_cause_text states them. The zeros of a
 * sparse format, such as the idle rings of a .gct file, compress to almost nothing and take no
 * space in the copy. So up to MAX_HOLE_BYTES of them are not counted. */
#define MAX_EXPANSION 1000U
#define EXPANSION_BASE_BYTES (256U << 20)
#define MAX_HOLE_BYTES (4ULL << 30)

static void give_up(struct gct_input *input, struct gct_error failure)
{
    input->failure = failure;
    input->size = failure.offset;
    gct_damage_note(input->damage, failure);
    g_clear_pointer(&input->source, gct_stream_source_free);
}

static bool is_bomb(const struct gct_input *input)
{
    uint64_t excused = input->is_sparse ? MIN(input->size - input->stored, MAX_HOLE_BYTES) : 0;
    return input->size - excused >
           EXPANSION_BASE_BYTES + gct_stream_source_taken(input->source) * MAX_EXPANSION;
}

static size_t take(struct gct_input *input, void *bytes, size_t length)
{
    if (is_bomb(input)) {
        give_up(input, (struct gct_error){GCT_ERR_TOO_LARGE, 0, input->size});
        return 0;
    }
    struct gct_error problem = {GCT_OK, 0, 0};
    size_t got = gct_stream_source_read(input->source, bytes, length, &problem);
    input->size += got;
    problem.offset = input->size;
    if (problem.cause != GCT_OK)
        gct_damage_note(input->damage, problem);
    if (got < length || problem.cause != GCT_OK)
        g_clear_pointer(&input->source, gct_stream_source_free);
    return got;
}

static void copy_up_to(struct gct_input *input, uint64_t size)
{
    if (!input->source || input->size >= size)
        return;
    uint8_t *bytes = g_malloc(COPY_BYTES);
    while (input->source && input->size < size) {
        uint64_t offset = input->size;
        size_t got = take(input, bytes, COPY_BYTES);
        int os_errno = gct_write_sparse(input->fd, bytes, got, offset, &input->stored);
        if (!os_errno && ftruncate(input->fd, (off_t)input->size) != 0)
            os_errno = errno;
        if (os_errno)
            give_up(input, (struct gct_error){GCT_ERR_SPOOL, os_errno, offset});
    }
    g_free(bytes);
}

static bool is_plain_file(const struct gct_input *input)
{
    uint8_t head[16];
    if (!S_ISREG(input->original.st_mode) || lseek(input->fd, 0, SEEK_CUR) != 0)
        return false;
    ssize_t length = pread(input->fd, head, sizeof head, 0);
    /* Files in /proc say that they are empty. */
    return length > 0 && input->original.st_size > 0 && !gct_is_compressed(head, (size_t)length);
}

bool gct_input_open(struct gct_input *input, const char *path, struct gct_damage *damage,
                    struct gct_error *error)
{
    *input = (struct gct_input){.damage = damage};
    pthread_mutex_init(&input->lock, NULL);
    input->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->fd < 0 || fstat(input->fd, &input->original) != 0)
        return gct_fail_os(error, GCT_ERR_IO, errno);
    if (is_plain_file(input)) {
        input->size = (uint64_t)input->original.st_size;
        return true;
    }
    input->source = gct_stream_source_new(input->fd);
    input->fd = gct_scratch_file();
    return input->fd >= 0 || gct_fail_os(error, GCT_ERR_SPOOL, errno);
}

void gct_input_close(struct gct_input *input)
{
    g_clear_pointer(&input->source, gct_stream_source_free);
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}

static size_t read_locked(struct gct_input *input, void *bytes, size_t length, uint64_t offset)
{
    if (!input->has_stopped_spooling)
        copy_up_to(input, offset + length);
    size_t kept = (size_t)MIN(length, input->size - MIN(offset, input->size));
    int os_errno = gct_read_at(input->fd, bytes, kept, offset);
    if (os_errno) {
        bool has_shrunk = os_errno == ENODATA;
        gct_damage_note(input->damage,
                        (struct gct_error){has_shrunk ? GCT_ERR_TRUNCATED : GCT_ERR_IO,
                                           has_shrunk ? 0 : os_errno, offset});
        return 0;
    }
    return kept < length && input->source ? kept + take(input, (char *)bytes + kept, length - kept)
                                          : kept;
}

size_t gct_input_read(struct gct_input *input, void *bytes, size_t length, uint64_t offset)
{
    pthread_mutex_lock(&input->lock);
    size_t got = read_locked(input, bytes, length, offset);
    pthread_mutex_unlock(&input->lock);
    return got;
}

bool gct_input_complete(struct gct_input *input, struct gct_error *error)
{
    copy_up_to(input, UINT64_MAX);
    if (input->failure.cause != GCT_OK)
        *error = input->failure;
    return input->failure.cause == GCT_OK;
}

void gct_input_stop_spooling(struct gct_input *input)
{
    input->has_stopped_spooling = true;
}
