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
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A writer returns 0, an errno value, or this if it found no names to add. */
#define NO_NAMES (-1)

typedef int copy_writer(gct_reader *reader, int fd, void *data);

/* How far the helper has come with naming. It is in shared memory, and so survives a crash. */
struct progress {
    size_t next;
    char copy[PATH_MAX]; /* of the latest trace that it has begun */
    int errors[];        /* one for each trace */
};

static int write_without_rings(gct_reader *reader, int fd, void *data)
{
    (void)data;
    return gct_write_amended(reader, NULL, 0, fd);
}

static int write_with_names(gct_reader *reader, int fd, void *binaries)
{
    struct gct_native_names names = gct_native_names_find(reader, GCT_NATIVE_ALL, binaries, 0);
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

static int write_copy(const char *path, copy_writer *write, int fd, void *data)
{
    struct gct_error unreadable;
    gct_reader *reader = gct_reader_open(path, &unreadable);
    if (!reader)
        return unreadable.os_errno ? unreadable.os_errno : EBADMSG;
    int result = write(reader, fd, data);
    gct_reader_close(reader);
    /* A full disk may be reported only by fdatasync, and an incomplete copy must never replace the
     * original. */
    return result == 0 && fdatasync(fd) != 0 ? errno : result;
}

/* Returns as fork does. */
static pid_t fork_helper(void)
{
    gct_share_what_is_told();
    pid_t helper = fork();
    if (helper != 0)
        return helper;
    gct_exit_quietly_if_out_of_memory(ENOMEM);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    return 0;
}

/* Returns 0 or an errno value. */
static int await_helper(pid_t helper)
{
    int status = 0;
    if (waitpid(helper, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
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

/* Puts the copy in place if there is no `error` so far, and otherwise removes it. */
static int settle(const char *path, uint64_t trace_id, const char *copy, int copy_fd, int error)
{
    if (!error)
        error = replace(path, trace_id, copy, copy_fd);
    if (error)
        unlink(copy);
    gct_release_file(copy_fd);
    return error;
}

void gct_begin_dropping_rings(struct gct_rewrite *rewrite, const char *path)
{
    rewrite->path = path;
    rewrite->error = gct_create_beside(path, rewrite->copy, &rewrite->fd);
    if (rewrite->error) {
        rewrite->fd = -1;
        return;
    }
    rewrite->helper = fork_helper();
    if (rewrite->helper == 0)
        _exit(write_copy(path, write_without_rings, rewrite->fd, NULL));
    rewrite->error = rewrite->helper < 0 ? errno : 0;
}

int gct_finish_rewrite(struct gct_rewrite *rewrite, uint64_t trace_id)
{
    if (rewrite->fd < 0)
        return rewrite->error;
    return settle(rewrite->path, trace_id, rewrite->copy, rewrite->fd,
                  rewrite->error ? rewrite->error : await_helper(rewrite->helper));
}

static bool needs_names(const struct gct_naming *trace)
{
    return trace->error == 0 && gct_may_hold_name(trace->path, GCT_EV_native_module);
}

static int add_names(const struct gct_naming *trace, char copy[PATH_MAX],
                     gct_binary_cache *binaries)
{
    int fd = -1;
    int error = gct_create_beside(trace->path, copy, &fd);
    if (!error)
        error = settle(trace->path, trace->trace_id, copy, fd,
                       write_copy(trace->path, write_with_names, fd, binaries));
    return error == NO_NAMES ? 0 : error;
}

/* The workers of a server each leave a trace, and reading a large program's debug information for
 * every one would take seconds. So one helper names them all. */
static _Noreturn void name_the_rest(const struct gct_naming *traces, size_t count,
                                    const GArray *held_files, struct progress *progress)
{
    gct_binary_cache *binaries = gct_binary_cache_new(1);
    for (guint i = 0; i < held_files->len; i++)
        gct_binary_cache_offer(binaries, g_array_index(held_files, int, i));
    for (; progress->next < count; progress->next++)
        if (needs_names(&traces[progress->next]))
            progress->errors[progress->next] =
                add_names(&traces[progress->next], progress->copy, binaries);
    _exit(0);
}

/* If the helper dies, only the trace that it was working on goes without names. */
static void run_naming_helper(const struct gct_naming *traces, size_t count,
                              const GArray *held_files, struct progress *progress)
{
    pid_t helper = fork_helper();
    if (helper == 0)
        name_the_rest(traces, count, held_files, progress);
    int error = helper < 0 ? errno : await_helper(helper);
    if (progress->next == count)
        return;
    unlink(progress->copy);
    progress->errors[progress->next++] = error;
}

void gct_add_symbols(struct gct_naming *traces, size_t count, const GArray *held_files)
{
    size_t size = sizeof(struct progress) + count * sizeof(int);
    struct progress *progress =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) {
        for (size_t i = 0; i < count; i++)
            traces[i].error = needs_names(&traces[i]) ? ENOMEM : traces[i].error;
        return;
    }
    while (progress->next < count) {
        if (needs_names(&traces[progress->next]))
            run_naming_helper(traces, count, held_files, progress);
        else
            progress->next++;
    }
    for (size_t i = 0; i < count; i++)
        traces[i].error = traces[i].error ? traces[i].error : progress->errors[i];
    munmap(progress, size);
}
