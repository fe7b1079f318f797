/* Restores the terminal with system calls alone; see rescue.h. */
#include "output/screen/rescue.h"

#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#define PATIENCE_MS 1000

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                    SIGXCPU, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGTRAP};

static struct {
    atomic_bool is_armed;
    atomic_bool is_needed;
    char leaving[256];
    struct termios modes;
    int real_stderr; /* -1 if nothing is held back */
} rescue;

/* A terminal that takes no output, as after Ctrl-S, must not keep the process from ending. */
static bool write_to_terminal(int fd, const char *bytes, size_t count)
{
    return poll(&(struct pollfd){fd, POLLOUT, 0}, 1, PATIENCE_MS) > 0 &&
           write(fd, bytes, count) >= 0;
}

static void hold_back_stderr(void)
{
    rescue.real_stderr = -1;
    int held = isatty(STDERR_FILENO) ? memfd_create("gctrail-stderr", MFD_CLOEXEC) : -1;
    if (held < 0)
        return;
    rescue.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (rescue.real_stderr >= 0)
        dup2(held, STDERR_FILENO);
    close(held);
}

static void release_stderr(void)
{
    if (rescue.real_stderr < 0)
        return;
    char bytes[512];
    ssize_t count = 0;
    for (off_t at = 0; (count = pread(STDERR_FILENO, bytes, sizeof bytes, at)) > 0; at += count)
        if (!write_to_terminal(rescue.real_stderr, bytes, (size_t)count))
            break;
    dup2(rescue.real_stderr, STDERR_FILENO);
    close(rescue.real_stderr);
}

void gct_rescue_terminal(void)
{
    if (!atomic_exchange(&rescue.is_armed, false))
        return;
    if (rescue.is_needed) {
        tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
        write_to_terminal(STDOUT_FILENO, rescue.leaving, strlen(rescue.leaving));
    }
    release_stderr();
}

/* The handler is reset as it starts, so the signal ends the process once the handler returns. */
static void end_by_signal(int number)
{
    gct_rescue_terminal();
    raise(number);
}

void gct_rescue_arm(const char *leaving)
{
    g_strlcpy(rescue.leaving, leaving, sizeof rescue.leaving);
    tcgetattr(STDOUT_FILENO, &rescue.modes);
    hold_back_stderr();
    rescue.is_armed = true;
    struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = (int)SA_RESETHAND};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        /* A signal that the caller ignores, or that a sanitizer handles, stays as it is. */
        struct sigaction present;
        if (sigaction(fatal_signals[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

void gct_rescue_set_needed(bool is_needed)
{
    rescue.is_needed = is_needed;
}
