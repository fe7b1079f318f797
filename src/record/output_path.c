/* Chooses the name of a trace, and puts the trace there without destroying another file. */
#include "record/output_path.h"

#include "container/file_io.h"
#include "record/kept_traces.h"
#include "record/notify.h"
#include "record/os.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_NAMES_PER_PID 10000
#define MAX_CREATIONS 8
#define DIGITS "0123456789"

const char *gct_output_problem(int number)
{
    if (number == GCT_NOT_A_TRACE)
        return "it exists, and is not a .gct trace";
    return number == GCT_NOT_REGULAR ? "it is not a regular file" : gct_errno_text(number);
}

int gct_resolve_output(const char *wanted, char path[PATH_MAX])
{
    struct stat status;
    if (stat(wanted, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return GCT_NOT_REGULAR;
        if (access(wanted, W_OK) == 0 && realpath(wanted, path))
            return 0;
    }
    /* Another process of the run may move a trace away, or put one there, between these calls. */
    if (errno != ENOENT)
        return errno;
    bool is_link_to_nothing = lstat(wanted, &status) == 0 && S_ISLNK(status.st_mode);
    if (is_link_to_nothing)
        return GCT_NOT_REGULAR;
    char folder[PATH_MAX] = "";
    if (wanted[0] != '/' && !getcwd(folder, sizeof folder))
        return errno;
    return gct_check_path_length(
        snprintf(path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", wanted));
}

bool gct_is_further_trace_name(const char *wanted, const char *name)
{
    const char *stem = basename(wanted);
    const char *suffix = gct_output_suffix(wanted);
    size_t stem_length = (size_t)(suffix - stem);
    if (strncmp(name, stem, stem_length) != 0 || name[stem_length] != '.')
        return false;
    const char *tag = name + stem_length + 1;
    return strspn(tag, DIGITS) > 0 && strcmp(tag + strspn(tag, DIGITS "-"), suffix) == 0;
}

int gct_create_beside(const char *path, char temporary[PATH_MAX], int *fd)
{
    int folder_length = (int)(basename(path) - path);
    for (int attempt = 0; attempt < MAX_CREATIONS; attempt++) {
        int error = gct_check_path_length(
            snprintf(temporary, PATH_MAX, "%.*s" GCT_TEMPORARY_PREFIX "%d-%" PRIx64, folder_length,
                     path, getpid(), gct_monotonic_ns()));
        /* Until the file is locked, another process may take it for abandoned and remove it. */
        if (!error)
            error = gct_hold_file(temporary, O_CREAT | O_EXCL, fd);
        if (error != EBUSY)
            return error;
    }
    return EBUSY;
}

bool gct_is_temporary_name(const char *name)
{
    if (strncmp(name, GCT_TEMPORARY_PREFIX, strlen(GCT_TEMPORARY_PREFIX)) != 0)
        return false;
    const char *pid = name + strlen(GCT_TEMPORARY_PREFIX);
    const char *dash = pid + strspn(pid, DIGITS);
    return dash > pid && *dash == '-' && dash[1] && !dash[1 + strspn(dash + 1, DIGITS "abcdef")];
}

static void remove_if_abandoned(int folder, const char *name, void *unused)
{
    (void)unused;
    int fd = gct_is_temporary_name(name)
                 ? openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY)
                 : -1;
    if (fd < 0)
        return;
    /* Unlike gct_lock_recording, this fails on a file system without locks, where a file that is in
     * use cannot be told from an abandoned one. */
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        unlinkat(folder, name, 0);
    gct_release_file(fd);
}

void gct_remove_abandoned_beside(const char *path)
{
    gct_visit_neighbours(path, remove_if_abandoned, NULL);
}

/* Renames `temporary` to `path`, or else moves the earlier trace at `path` away and returns EAGAIN.
 * It holds the lock of that trace while moving it, so that of two processes that start together
 * only one does so. EBUSY means that the path belongs to another process. */
static int take_or_vacate(const char *temporary, const char *path,
                          const struct gct_settings *settings)
{
    /* The code below leaves an empty file at `path` for an instant. So a free name is taken in one
     * step, if the file system can do that. */
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    int fd = -1;
    int error = gct_hold_file(path, O_CREAT, &fd);
    if (error)
        return error;
    struct gct_preamble preamble;
    enum gct_contents contents = gct_contents_of(fd, &preamble);
    if (contents == GCT_HOLDS_NOTHING) {
        error = rename(temporary, path) == 0 ? 0 : errno;
    } else if (contents == GCT_HOLDS_OTHER) {
        error = GCT_NOT_A_TRACE;
    } else if (preamble.run == settings->run) {
        error = EBUSY;
    } else {
        error =
            gct_set_aside(path, fd, (struct gct_keeping){.prunes_crashes = settings->limit > 0});
        error = error ? error : EAGAIN;
    }
    gct_release_file(fd);
    return error;
}

static int take(const char *temporary, const char *path, const struct gct_settings *settings)
{
    int error = take_or_vacate(temporary, path, settings);
    if (error == EAGAIN)
        error = take_or_vacate(temporary, path, settings);
    return error == EAGAIN ? EBUSY : error;
}

static int take_name_with_pid(const char *temporary, const struct gct_settings *settings,
                              char path[PATH_MAX])
{
    /* One process id needs several names after an exec, or when ids are reused. */
    for (int attempt = 1; attempt <= MAX_NAMES_PER_PID; attempt++) {
        char tag[32];
        if (attempt == 1)
            (void)snprintf(tag, sizeof tag, ".%d", getpid());
        else
            (void)snprintf(tag, sizeof tag, ".%d-%d", getpid(), attempt);
        int error = gct_tag_path(settings->output, gct_output_suffix(settings->output), tag, path);
        if (error)
            return error;
        error = take(temporary, path, settings);
        /* The user did not choose this name, so any file that cannot be moved is passed over. */
        struct stat existing;
        if (!error || (error != EBUSY && lstat(path, &existing) != 0))
            return error;
    }
    return EBUSY;
}

/* Tells `record` about the trace. This happens before the trace gets its name, so that `record`
 * already has the note when it finds the file. */
static void announce(const char *temporary)
{
    int fd = open(temporary, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct gct_preamble preamble;
    bool is_read = gct_read_preamble(fd, &preamble);
    close(fd);
    if (is_read)
        gct_notify_new_trace(preamble.trace_id);
}

int gct_publish_trace(const char *temporary, const struct gct_settings *settings,
                      bool may_take_output, char path[PATH_MAX])
{
    announce(temporary);
    int error = may_take_output ? take(temporary, settings->output, settings) : EBUSY;
    if (error == EBUSY)
        return take_name_with_pid(temporary, settings, path);
    if (!error) {
        memcpy(path, settings->output, PATH_MAX);
        gct_remove_abandoned_beside(path);
    }
    return error;
}
