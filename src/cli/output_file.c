/* Writes an output file under a temporary name, and renames it once it is complete. */
#include "cli/output_file.h"

#include "cli/command.h"
#include "cli/out_of_memory.h"
#include "read/probe.h"
#include "read/trace.h"
#include "record/kept_traces.h"
#include "record/output_path.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* These are static so that the signal handler can use them. */
static char temporary[PATH_MAX];
static char target[PATH_MAX];

static bool keeps_previous;

/* A second descriptor of the temporary file keeps its lock until it has been renamed. */
static int lock_holder;

static void on_signal(int number)
{
    unlink(temporary);
    raise(number);
}

static void remove_if_stopped(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], SIG_IGN) != SIG_IGN)
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    /* Exceeding a limit on the size of files then fails like any other write. */
    signal(SIGXFSZ, SIG_IGN);
}

bool gct_is_read_by(gct_reader *reader, const struct stat *file)
{
    const struct gct_input *piece = NULL;
    for (size_t i = 0; (piece = gct_trace_piece(gct_reader_trace(reader), i)); i++)
        if (S_ISREG(file->st_mode) && piece->original.st_dev == file->st_dev &&
            piece->original.st_ino == file->st_ino)
            return true;
    return false;
}

/* Returns why the file that is at `target` must stay as it is, or NULL. */
static const char *reason_to_spare(gct_reader *input)
{
    struct stat existing;
    if (stat(target, &existing) != 0)
        return NULL;
    if (input && gct_is_read_by(input, &existing))
        return "it is the input";
    enum gct_file_kind kind = keeps_previous ? GCT_FILE_IS_OTHER : gct_probe_file(target);
    if (kind == GCT_FILE_IS_TRACE)
        return "it is a trace, and would be lost";
    return kind == GCT_FILE_MAY_HOLD_TRACE ? "it is an archive or unreadable, and may hold a trace"
                                           : NULL;
}

static FILE *begin(const char *path, gct_reader *input)
{
    int error = strcmp(path, "-") == 0 ? GCT_NOT_REGULAR : gct_resolve_output(path, target);
    const char *problem = error ? gct_output_problem(error) : reason_to_spare(input);
    if (!problem) {
        gct_remove_abandoned_beside(target);
        error = gct_create_beside(target, temporary, &lock_holder);
        problem = error ? gct_output_problem(error) : NULL;
    }
    if (problem) {
        gct_tell("cannot write %s: %s", path, problem);
        return NULL;
    }
    gct_remove_if_out_of_memory(temporary);
    remove_if_stopped();
    FILE *file = fdopen(fcntl(lock_holder, F_DUPFD_CLOEXEC, 0), "w");
    if (!file) {
        gct_tell("cannot write %s: too many files are open", path);
        unlink(temporary);
    }
    return file;
}

FILE *gct_output_file_begin(const char *path, gct_reader *input)
{
    keeps_previous = false;
    return begin(path, input);
}

FILE *gct_output_trace_begin(const char *path, gct_reader *input)
{
    keeps_previous = true;
    return begin(path, input);
}

static bool is_trace(const char *path)
{
    return gct_probe_file(path) == GCT_FILE_IS_TRACE;
}

static int keep_previous(void)
{
    int fd = -1;
    int error = gct_hold_file(target, 0, &fd);
    if (error)
        return error == ENOENT ? 0 : error;
    if (lseek(fd, 0, SEEK_END) != 0)
        error = gct_set_aside(target, fd, (struct gct_keeping){.is_expendable = is_trace});
    gct_release_file(fd);
    return error;
}

bool gct_output_file_end(FILE *file, int error)
{
    bool failed = ferror(file);
    if ((fclose(file) != 0 || failed) && !error)
        error = errno ? errno : EIO; /* the write that failed may be long past */
    if (!error && keeps_previous)
        error = keep_previous();
    if (!error && rename(temporary, target) != 0)
        error = errno;
    if (error) {
        unlink(temporary);
        gct_tell("cannot write %s: %s", target,
                 error == EBUSY ? "a process is recording to it" : strerror(error));
    } else {
        gct_remove_if_out_of_memory(target);
    }
    gct_release_file(lock_holder);
    return !error;
}

void gct_output_file_discard(FILE *file)
{
    (void)fclose(file);
    unlink(temporary);
    gct_release_file(lock_holder);
}
