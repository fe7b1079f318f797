#include "cli/output_file.h"

#include "cli/command.h"
#include "format/trace.h"
#include "record/output_path.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Static, for the signal handler. */
static char temporary[PATH_MAX];
static char target[PATH_MAX];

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
    /* So that a file size limit is an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

bool gct_is_read_by(gct_reader *reader, const struct stat *file)
{
    const struct gct_input *piece = NULL;
    for (size_t i = 0; (piece = gct_trace_piece(gct_reader_trace(reader), i)); i++)
        if (S_ISREG(file->st_mode) && piece->origin.st_dev == file->st_dev &&
            piece->origin.st_ino == file->st_ino)
            return true;
    return false;
}

FILE *gct_output_file_begin(const char *path, gct_reader *input)
{
    int fd = -1;
    int error = strcmp(path, "-") == 0 ? GCT_NOT_REGULAR : gct_resolve_output(path, target);
    struct stat existing;
    if (!error && stat(target, &existing) == 0 && gct_is_read_by(input, &existing)) {
        gct_tell("cannot write %s: it is the input", path);
        return NULL;
    }
    if (!error)
        error = gct_create_beside(target, temporary, &fd);
    if (error) {
        gct_tell("cannot write %s: %s", path, gct_output_problem(error));
        return NULL;
    }
    remove_if_stopped();
    return fdopen(fd, "w");
}

bool gct_output_file_end(FILE *file, int error)
{
    bool failed = ferror(file);
    if ((fclose(file) != 0 || failed) && !error)
        error = errno ? errno : EIO; /* the write that failed may be long past */
    if (!error && rename(temporary, target) != 0)
        error = errno;
    if (error) {
        unlink(temporary);
        gct_tell("cannot write %s: %s", target, strerror(error));
    }
    return !error;
}
