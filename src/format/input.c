#include "format/input.h"

#include "format/decompress.h"
#include "format/gct/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_BYTES (128U << 10)

/* Against compression bombs; gct_cause_text states both. Idle rings are zeros, hence the base. */
#define MAX_EXPANSION 1000U
#define EXPANSION_BASE_BYTES (4ULL << 30)

struct spool {
    int from;
    struct gct_input to;
    bool (*recognises)(const uint8_t *head, size_t length);
    uint64_t bytes_read;
    bool input_ended;
    struct gct_buffer in;
    struct gct_buffer out;
};

static bool fail(struct gct_error *error, enum gct_cause cause, int os_errno, uint64_t offset)
{
    *error = (struct gct_error){cause, os_errno, offset};
    return false;
}

static bool refill(struct spool *spool, struct gct_error *error)
{
    struct gct_buffer *in = &spool->in;
    *in = (struct gct_buffer){in->bytes, 0, 0};
    while (!spool->input_ended && in->size < GCT_INPUT_HEAD_BYTES) {
        ssize_t got = read(spool->from, in->bytes + in->size, BUFFER_BYTES - in->size);
        if (got < 0 && errno != EINTR)
            return fail(error, GCT_ERR_IO, errno, spool->bytes_read);
        spool->input_ended = got == 0;
        in->size += got > 0 ? (size_t)got : 0;
    }
    spool->bytes_read += in->size;
    return true;
}

static bool write_out(struct spool *spool, struct gct_error *error)
{
    struct gct_buffer *out = &spool->out;
    if (out->used == 0)
        return true;
    if (spool->to.size == 0 && !spool->recognises(out->bytes, out->used))
        return fail(error, GCT_ERR_NOT_A_TRACE, 0, 0);
    if (spool->to.size > EXPANSION_BASE_BYTES + spool->bytes_read * MAX_EXPANSION)
        return fail(error, GCT_ERR_TOO_LARGE, 0, spool->to.size);

    bool all_zero = out->bytes[0] == 0 && memcmp(out->bytes, out->bytes + 1, out->used - 1) == 0;
    int os_errno = all_zero ? 0 : gct_write_at(spool->to.fd, out->bytes, out->used, spool->to.size);
    spool->to.size += out->used;
    out->used = 0;
    return !os_errno || fail(error, GCT_ERR_SPOOL, os_errno, spool->to.size);
}

static bool pump(struct spool *spool, gct_decompressor *decompressor, bool *whole,
                 struct gct_error *error)
{
    for (;;) {
        *whole = gct_decompress(decompressor, &spool->in, &spool->out);
        if (!*whole)
            break;
        if (spool->out.used == spool->out.size) {
            if (!write_out(spool, error))
                return false;
        } else if (spool->in.used == spool->in.size) {
            if (spool->input_ended)
                break;
            if (!refill(spool, error))
                return false;
        }
    }
    *whole &= gct_decompressor_is_complete(decompressor);
    return write_out(spool, error);
}

static bool fill_spool(struct spool *spool, struct gct_damage *damage, struct gct_error *error)
{
    if (!refill(spool, error))
        return false;
    gct_decompressor *decompressor = gct_decompressor_new(spool->in.bytes, spool->in.size);
    bool whole = true;
    bool copied = pump(spool, decompressor, &whole, error);
    gct_decompressor_free(decompressor);
    if (!copied)
        return false;
    if (spool->to.size == 0)
        return fail(error, whole ? GCT_ERR_EMPTY : GCT_ERR_COMPRESSION, 0, 0);
    if (!whole)
        gct_damage_note(damage, (struct gct_error){GCT_ERR_COMPRESSION, 0, spool->to.size});
    return ftruncate(spool->to.fd, (off_t)spool->to.size) == 0 ||
           fail(error, GCT_ERR_SPOOL, errno, spool->to.size);
}

static bool replace_by_spool(struct gct_input *input,
                             bool (*recognises)(const uint8_t *head, size_t length),
                             struct gct_damage *damage, struct gct_error *error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "gctrail-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(error, GCT_ERR_SPOOL, errno, 0);
    unlink(path);
    g_autofree uint8_t *buffers = g_malloc_n(2, BUFFER_BYTES);
    struct spool spool = {.from = input->fd,
                          .to = {fd, 0},
                          .recognises = recognises,
                          .in = {buffers, 0, 0},
                          .out = {buffers + BUFFER_BYTES, BUFFER_BYTES, 0}};
    bool filled = fill_spool(&spool, damage, error);
    gct_input_close(input);
    *input = spool.to;
    return filled;
}

static bool prepare(struct gct_input *input, bool (*recognises)(const uint8_t *head, size_t length),
                    struct gct_damage *damage, struct gct_error *error)
{
    struct stat status;
    if (fstat(input->fd, &status) != 0)
        return fail(error, GCT_ERR_IO, errno, 0);
    if (!S_ISREG(status.st_mode) || status.st_size == 0 || lseek(input->fd, 0, SEEK_CUR) != 0)
        return replace_by_spool(input, recognises, damage, error);

    input->size = (uint64_t)status.st_size;
    uint8_t head[GCT_INPUT_HEAD_BYTES];
    size_t length = (size_t)MIN(input->size, sizeof head);
    int os_errno = gct_read_at(input->fd, head, length, 0);
    if (os_errno)
        return fail(error, GCT_ERR_IO, os_errno, 0);
    if (gct_is_compressed(head, length))
        return replace_by_spool(input, recognises, damage, error);
    return recognises(head, length) || fail(error, GCT_ERR_NOT_A_TRACE, 0, 0);
}

bool gct_input_open(struct gct_input *input, const char *path,
                    bool (*recognises)(const uint8_t *head, size_t length),
                    struct gct_damage *damage, struct gct_error *error)
{
    input->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->fd < 0)
        return fail(error, GCT_ERR_IO, errno, 0);
    if (prepare(input, recognises, damage, error))
        return true;
    gct_input_close(input);
    return false;
}

void gct_input_close(struct gct_input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}
