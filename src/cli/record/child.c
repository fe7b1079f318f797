/* Starts the program, forwards signals to it, and exits as it did; see child.h. */
#include "cli/record/child.h"

#include "cli/command.h"
#include "cli/record/last_snapshot.h"
#include "record/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* These are the exit statuses that shells use. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

/* For so long after announcing a signal, `record` passes further ones on at once. */
#define IMPATIENT_NS (3 * GCT_NS_PER_S)

/* The signal state that `record` started with, which the program must inherit. */
struct inherited {
    sigset_t mask;
    struct sigaction on_child;
};

/* systemd names the process for which its sockets and its watchdog are meant, and any other process
 * ignores them. Returns a copy of the environment that names this process in place of `parent`. */
static char **take_over_from(pid_t parent, char **environment)
{
    static const char *const variables[] = {"LISTEN_PID", "WATCHDOG_PID", "SYSTEMD_EXEC_PID"};
    g_autofree char *parents_id = g_strdup_printf("%d", parent);
    g_autofree char *own_id = g_strdup_printf("%d", getpid());
    char **copy = g_strdupv(environment);
    /* This optional variable identifies the parent once more. */
    if (g_strcmp0(g_environ_getenv(copy, "LISTEN_PID"), parents_id) == 0)
        copy = g_environ_unsetenv(copy, "LISTEN_PIDFDID");
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_strcmp0(g_environ_getenv(copy, variables[i]), parents_id) == 0)
            copy = g_environ_setenv(copy, variables[i], own_id, TRUE);
    return copy;
}

static _Noreturn void exec_program(char **arguments, char **environment,
                                   const struct inherited *inherited, pid_t parent, int error_fd)
{
    /* We cannot forward SIGKILL, so have the kernel kill the program if we die. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) {
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvpe(arguments[0], arguments, take_over_from(parent, environment));
    }
    int error = errno;
    _exit(write(error_fd, &error, sizeof error) < 0);
}

/* Returns 0 or an errno value. */
static int start(char **arguments, char **environment, const struct inherited *inherited,
                 pid_t *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    pid_t parent = getpid();
    *child = fork();
    if (*child == 0)
        exec_program(arguments, environment, inherited, parent, ends[1]);
    int error = *child < 0 ? errno : 0;
    close(ends[1]);
    if (read(ends[0], &error, sizeof error) > 0)
        waitpid(*child, NULL, 0);
    close(ends[0]);
    return error;
}

/* A terminal sends its signals to the whole process group, so the program gets those anyway. The
 * exception is a hang-up, which goes only to the session's leader. */
static bool needs_forwarding(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code > 0)
        return signal->si_signo == SIGHUP && getsid(0) == getpid();
    return signal->si_pid != child;
}

static sigset_t forwarded_signals(void)
{
    sigset_t forwarded;
    sigfillset(&forwarded);
    /* The job control signals must stop us too, or the shell would wait for ever. */
    sigdelset(&forwarded, SIGTSTP);
    sigdelset(&forwarded, SIGTTIN);
    sigdelset(&forwarded, SIGTTOU);
    return forwarded;
}

int gct_wait_for_child(pid_t child)
{
    sigset_t forwarded = forwarded_signals();
    int status = 0;
    uint64_t patient_from_ns = 0;
    for (siginfo_t signal; waitpid(child, &status, WNOHANG) == 0;) {
        if (sigwaitinfo(&forwarded, &signal) <= 0)
            continue;
        if (gct_monotonic_ns() >= patient_from_ns &&
            gct_await_last_snapshots(child, signal.si_signo))
            patient_from_ns = gct_monotonic_ns() + IMPATIENT_NS;
        if (needs_forwarding(&signal, child))
            kill(child, signal.si_signo);
    }
    return status;
}

pid_t gct_start_child(char **arguments, char **environment, int *wait_status)
{
    sigset_t forwarded = forwarded_signals();
    struct inherited inherited;
    sigprocmask(SIG_BLOCK, &forwarded, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);

    pid_t child = 0;
    int error = start(arguments, environment, &inherited, &child);
    if (error) {
        gct_tell("cannot run %s: %s", arguments[0], strerror(error));
        *wait_status = W_EXITCODE(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
        return 0;
    }
    return child;
}

int gct_end_as_child_did(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    /* Write no core file, which would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    return EXIT_SIGNAL_BASE + number;
}
