/* Makes the copy of a trace in a helper process, and puts it in place. A separate process is used
 * because naming native code reads files that we do not control. Neither a crash on such a file nor
 * a Ctrl-C may change the exit status of `record`. */
#include "cli/record/rewrite.h"

#include "cli/out_of_memory.h"
#include "cli/record/tell_once.h"
#include "container/file_io.h"
#include "read/gct/amend.h"
#include "record/kept_traces.h"
#include "record/output_path.h"
#include "symbols/native_names.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The helper exits with 0, with an errno value, or with this if it found no names to add. */
#define NO_NAMES 255

typedef int copy_writer(gct_reader *reader, int fd);

static int write_without_rings(gct_reader *reader, int fd)
{
    return gct_write_amended(reader, NULL, 0, fd);
}

static int write_with_names(gct_reader *reader, int fd)
{
    struct gct_native_names names = gct_native_names_find(reader, GCT_NATIVE_ALL);
    for (guint i = 0; i < names.problems->len; i++)
        gct_tell_once(names.problems->pdata[i]);
    /* A running process may have all its samples in rings, where they cannot be read. */
    bool running = gct_reader_info(reader)->ending == GCT_ENDING_RECORDING;
    int result = running && gct_reader_property(reader, "cpu_hz") ? EBUSY : NO_NAMES;
    if (names.events->len > 0)
        result = gct_write_amended(reader, (const void *)names.events->data, names.events->len, fd);
    gct_native_names_clear(&names);
    return result;
}

static int write_copy(const char *path, copy_writer *write, int fd)
{
    struct gct_error unreadable;
    gct_reader *reader = gct_reader_open(path, &unreadable);
    if (!reader)
        return unreadable.os_errno ? unreadable.os_errno : EBADMSG;
    int result = write(reader, fd);
    gct_reader_close(reader);
    return result;
}

static _Noreturn void become_helper(const char *path, copy_writer *write, int fd)
{
    gct_exit_quietly_if_out_of_memory(ENOMEM);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    int result = write_copy(path, write, fd);
    /* A full disk may be reported only by fdatasync, and an incomplete copy must never replace the
     * original. */
    _exit(result == 0 && fdatasync(fd) != 0 ? errno : result);
}

static bool is_trace(int fd, uint64_t trace_id)
{
    struct gct_preamble preamble;
    return gct_read_preamble(fd, &preamble) && preamble.trace_id == trace_id;
}

/* Gives the copy the mode and the owner of the original. If root records a program that runs as
 * another user, that user must still own the trace. Only root can change a file's owner, so a
 * refusal is no error. */
static bool take_over_access(int copy_fd, int original_fd)
{
    struct stat original;
    return fstat(original_fd, &original) == 0 &&
           fchmod(copy_fd, original.st_mode & ACCESSPERMS) == 0 &&
           (fchown(copy_fd, original.st_uid, original.st_gid) == 0 || errno == EPERM ||
            errno == EINVAL);
}

/* Replaces the trace, unless another run has moved it aside and taken its name. Holding the file
 * stops that from happening between the check and the rename. */
static int replace(const char *path, uint64_t trace_id, const char *copy, int copy_fd)
{
    int fd = -1;
    int error = gct_hold_file(path, 0, &fd);
    if (error)
        return error;
    if (!is_trace(fd, trace_id) || !is_trace(copy_fd, trace_id))
        error = ESTALE;
    else if (!take_over_access(copy_fd, fd) || rename(copy, path) != 0)
        error = errno;
    gct_release_file(fd);
    return error;
}

static void begin_rewrite(struct gct_rewrite *rewrite, const char *path, copy_writer *write)
{
    rewrite->path = path;
    rewrite->error = gct_create_beside(path, rewrite->copy, &rewrite->fd);
    if (rewrite->error) {
        rewrite->fd = -1;
        return;
    }
    gct_share_what_is_told();
    rewrite->helper = fork();
    if (rewrite->helper == 0)
        become_helper(path, write, rewrite->fd);
    rewrite->error = rewrite->helper < 0 ? errno : 0;
}

int gct_finish_rewrite(struct gct_rewrite *rewrite, uint64_t trace_id)
{
    if (rewrite->fd < 0)
        return rewrite->error;
    int error = rewrite->error;
    int status = 0;
    if (!error && waitpid(rewrite->helper, &status, 0) < 0)
        error = errno;
    if (!error)
        error = WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
    if (!error)
        error = replace(rewrite->path, trace_id, rewrite->copy, rewrite->fd);
    if (error)
        unlink(rewrite->copy);
    gct_release_file(rewrite->fd);
    return error;
}

void gct_begin_dropping_rings(struct gct_rewrite *rewrite, const char *path)
{
    begin_rewrite(rewrite, path, write_without_rings);
}

int gct_add_symbols(const char *path, uint64_t trace_id)
{
    if (!gct_may_hold_name(path, GCT_EV_native_module))
        return 0;
    struct gct_rewrite rewrite;
    begin_rewrite(&rewrite, path, write_with_names);
    int error = gct_finish_rewrite(&rewrite, trace_id);
    return error == NO_NAMES ? 0 : error;
}
