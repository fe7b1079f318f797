/* Interprets the life mark; see life_mark.h. */
#include "container/life_mark.h"

#include <linux/fs.h>
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

struct gct_file_identity gct_identify_file(int fd)
{
    struct stat status;
    /* Most file systems store only an int here, though the request names a long. */
    long generation = 0;
    if (fstat(fd, &status) != 0 || ioctl(fd, FS_IOC_GETVERSION, &generation) != 0 ||
        (uint32_t)generation == 0)
        return (struct gct_file_identity){0};
    return (struct gct_file_identity){status.st_ino, (uint32_t)generation};
}

bool gct_life_mark_shows_copy(const struct gct_life_mark *mark, int fd)
{
    if (mark->magic != GCT_LIFE_MAGIC || mark->owner == 0 || mark->owner > FUTEX_TID_MASK)
        return false;
    struct gct_file_identity file = gct_identify_file(fd);
    return file.generation == 0 || file.generation != mark->original.generation ||
           file.inode != mark->original.inode;
}
