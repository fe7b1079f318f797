/* Creates temporary files, and writes to them without storing pages of zeros. */
#include "read/scratch.h"

#include "container/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE_BYTES 4096U
#define COPY_BYTES (128U << 10)

int gct_scratch_file(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "gctrail-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int gct_sparse_file(uint64_t length, bool in_memory)
{
    /* Going beyond the limit on the size of files would end our process with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < length) {
        errno = EFBIG;
        return -1;
    }
    int fd = in_memory ? memfd_create("gctrail", MFD_CLOEXEC) : gct_scratch_file();
    if (fd < 0 || ftruncate(fd, (off_t)length) == 0)
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

int gct_copy_at(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t length)
{
    size_t room = (size_t)MIN(length, COPY_BYTES);
    g_autofree uint8_t *bytes = g_malloc(room);
    int error = 0;
    for (uint64_t done = 0; !error && done < length; done += room) {
        size_t part = (size_t)MIN(length - done, room);
        error = gct_read_at(from, bytes, part, from_offset + done);
        if (!error)
            error = gct_write_at(to, bytes, part, to_offset + done);
    }
    return error;
}

/* Returns the end of the sequence of pages that starts at `at`, and in which either every page is
 * all zeros or none is. */
static size_t end_of_run(const uint8_t *bytes, size_t at, size_t length, bool of_zeros)
{
    static const uint8_t zeros[PAGE_BYTES];
    while (at < length &&
           (memcmp(bytes + at, zeros, MIN(PAGE_BYTES, length - at)) == 0) == of_zeros)
        at += PAGE_BYTES;
    return MIN(at, length);
}

int gct_write_sparse(int fd, const uint8_t *bytes, size_t length, uint64_t offset, uint64_t *stored)
{
    int os_errno = 0;
    for (size_t end = 0; !os_errno && end < length;) {
        size_t start = end_of_run(bytes, end, length, true);
        end = end_of_run(bytes, start, length, false);
        os_errno = gct_write_at(fd, bytes + start, end - start, offset + start);
        *stored += end - start;
    }
    return os_errno;
}
