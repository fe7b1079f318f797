#include "record/output_path.h"

#include "format/gct/file_io.h"
#include "record/os.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_NAMES_PER_PID 10000

const char *gct_output_problem(int number)
{
    return number == GCT_NOT_REGULAR ? "it is not a regular file" : gct_errno_text(number);
}

static int fitted(int length)
{
    return length >= 0 && length < PATH_MAX ? 0 : ENAMETOOLONG;
}

int gct_resolve_output(const char *wanted, char path[PATH_MAX])
{
    struct stat status;
    if (stat(wanted, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return GCT_NOT_REGULAR;
        return access(wanted, W_OK) == 0 && realpath(wanted, path) ? 0 : errno;
    }
    if (errno != ENOENT)
        return errno;
    /* A link to nothing. */
    if (lstat(wanted, &status) == 0)
        return GCT_NOT_REGULAR;
    char folder[PATH_MAX] = "";
    if (wanted[0] != '/' && !getcwd(folder, sizeof folder))
        return errno;
    return fitted(snprintf(path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", wanted));
}

const char *gct_output_suffix(const char *path)
{
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

int gct_create_beside(const char *path, char temporary[PATH_MAX], int *fd)
{
    int folder_length = (int)(basename(path) - path);
    int error = fitted(snprintf(temporary, PATH_MAX, "%.*s.gctrail-%d-%" PRIx64, folder_length,
                                path, getpid(), gct_monotonic_ns()));
    if (error)
        return error;
    *fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return *fd < 0 ? errno : 0;
}

/* Holds the lock of whatever is at `path` while replacing it, so that of two processes that start
 * together only one does. EBUSY means that the path belongs to another. */
static int replace(const char *temporary, const char *path, uint64_t run)
{
    /* The way below shows an empty file for a moment, so a free name is taken in one step where the
     * filesystem can. */
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY, 0600);
    if (fd < 0)
        return errno;
    struct stat opened;
    struct stat named;
    struct gct_preamble preamble;
    bool ours = gct_lock_recording(fd) && fstat(fd, &opened) == 0 && S_ISREG(opened.st_mode) &&
                stat(path, &named) == 0 && opened.st_ino == named.st_ino &&
                !(gct_read_preamble(fd, &preamble) && preamble.run == run);
    int error = EBUSY;
    if (ours)
        error = rename(temporary, path) == 0 ? 0 : errno;
    close(fd);
    return error;
}

int gct_publish(const char *temporary, const char *wanted, bool may_take_wanted, uint64_t run,
                char path[PATH_MAX])
{
    const char *suffix = gct_output_suffix(wanted);
    int error = EBUSY;
    for (int attempt = !may_take_wanted; error == EBUSY && attempt <= MAX_NAMES_PER_PID;
         attempt++) {
        /* One process id needs several names after an exec, or when ids are reused. */
        char tag[32] = "";
        if (attempt == 1)
            (void)snprintf(tag, sizeof tag, ".%d", getpid());
        if (attempt > 1)
            (void)snprintf(tag, sizeof tag, ".%d-%d", getpid(), attempt);
        error = fitted(
            snprintf(path, PATH_MAX, "%.*s%s%s", (int)(suffix - wanted), wanted, tag, suffix));
        if (!error)
            error = replace(temporary, path, run);
    }
    return error;
}
