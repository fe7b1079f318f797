/* Reads, writes and locks trace files with plain system calls. */
#include "container/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int gct_read_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got == 0)
            return ENODATA;
        if (got < 0 && errno != EINTR)
            return errno;
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int gct_write_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return errno;
        done += put > 0 ? (size_t)put : 0;
    }
    return 0;
}

bool gct_read_preamble(int fd, struct gct_preamble *preamble)
{
    /* A read that races with a commit can see half of it. */
    for (int attempt = 0; attempt < 4; attempt++)
        if (gct_read_at(fd, preamble, sizeof *preamble, 0) == 0 && gct_preamble_is_intact(preamble))
            return true;
    return false;
}

bool gct_lock_recording(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

void gct_unlock_recording(int fd)
{
    struct flock lock = {.l_type = F_UNLCK};
    fcntl(fd, F_OFD_SETLK, &lock);
}

bool gct_is_being_recorded(int fd)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
