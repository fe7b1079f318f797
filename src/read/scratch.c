/* Creates temporary files, and writes to them without storing pages of zeros. */
#include "read/scratch.h"

#include "container/file_io.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES 4096U

int gct_scratch_file(void)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "gctrail-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int gct_memory_file(void)
{
    return memfd_create("gctrail", MFD_CLOEXEC);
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
