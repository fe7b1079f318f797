/* The copy is made by a process of its own. It reads files that we do not control, and neither a
 * crash over one nor an impatient Ctrl-C may change how `record` exits. */
#include "cli/add_symbols.h"

#include "cli/command.h"
#include "format/gct/amend.h"
#include "record/output_path.h"
#include "symbols/native_names.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The helper's exit status is 0, an errno value, or this. */
#define NO_NAMES 255

static int write_copy(const char *path, int fd)
{
    struct gct_error unreadable;
    gct_reader *reader = gct_reader_open(path, &unreadable);
    if (!reader)
        return unreadable.os_errno ? unreadable.os_errno : EBADMSG;
    struct gct_native_names names = gct_native_names_find(reader, GCT_NATIVE_ALL);
    /* A running process may have all its samples in rings, where they cannot be read. */
    bool running = gct_reader_info(reader)->ending == GCT_ENDING_RECORDING;
    int result = running && gct_reader_property(reader, "cpu_hz") ? EBUSY : NO_NAMES;
    if (names.events->len > 0)
        result = gct_write_amended(reader, (const void *)names.events->data, names.events->len, fd);
    gct_native_names_clear(&names);
    gct_reader_close(reader);
    return result;
}

static int run_helper(const char *path, int fd)
{
    pid_t helper = fork();
    if (helper == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigset_t interrupt;
        sigemptyset(&interrupt);
        sigaddset(&interrupt, SIGINT);
        sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
        _exit(write_copy(path, fd));
    }
    int status = 0;
    if (helper < 0 || waitpid(helper, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : ECANCELED;
}

static int replace(const char *path, const struct stat *original, const char *copy, int fd)
{
    struct stat named;
    /* A full disk may show only now, and the original must not go for a copy that is not whole. */
    if (fdatasync(fd) != 0 || stat(path, &named) != 0)
        return errno;
    if (named.st_ino != original->st_ino)
        return ESTALE;
    return fchmod(fd, named.st_mode & ACCESSPERMS) == 0 && rename(copy, path) == 0 ? 0 : errno;
}

static const char *problem_text(int error)
{
    if (error == EBUSY)
        return "its process is still running";
    return error == EBADMSG ? "it is damaged" : strerror(error);
}

void gct_add_symbols(const char *path)
{
    struct stat original;
    if (stat(path, &original) != 0 || !gct_may_hold_name(path, GCT_EV_native_module))
        return;
    char copy[PATH_MAX];
    int fd = -1;
    int error = gct_create_beside(path, copy, &fd);
    if (!error) {
        error = run_helper(path, fd);
        if (!error)
            error = replace(path, &original, copy, fd);
        if (error)
            unlink(copy);
        close(fd);
    }
    if (error && error != NO_NAMES)
        gct_tell("%s has no names for native code: %s", path, problem_text(error));
}
