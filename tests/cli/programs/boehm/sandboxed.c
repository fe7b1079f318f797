/* Allocates, confines itself in the ways that its arguments name, and allocates again. */
#define GC_THREADS
#include <gc/gc.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

static void *volatile sink;

static __attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 20000; i++)
        sink = GC_malloc(100);
    GC_gcollect();
}

/* Changes user but keeps some capabilities, as a server does. */
static int keep_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) || setresuid(NOBODY, NOBODY, NOBODY) ||
        syscall(SYS_capget, &header, sets))
        return -1;
    sets[0].effective = sets[0].permitted;
    return syscall(SYS_capset, &header, sets) || setgid(NOBODY) || setgroups(0, NULL) ? -1 : 0;
}

#define ALLOW(call)                                        \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static int allow_few_calls(bool by_prctl)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        ALLOW(brk),
        ALLOW(clock_gettime),
        ALLOW(exit_group),
        ALLOW(futex),
        ALLOW(madvise),
        ALLOW(mmap),
        ALLOW(mprotect),
        ALLOW(munmap),
        ALLOW(rt_sigprocmask),
        ALLOW(write),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return by_prctl ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
                    : (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                                   &filter);
}

static int forbid_sockets(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
}

static int go_on_in_a_child(void)
{
    int status = 0;
    if (fork() > 0 && wait(&status) > 0)
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return 0;
}

/* The daemon does nothing until its standard input ends. */
static int become_daemon(void)
{
    char unused = 0;
    return daemon(1, 1) == 0 && close(STDERR_FILENO) == 0 ? (int)read(STDIN_FILENO, &unused, 1)
                                                          : -1;
}

static _Atomic bool is_done;

static void *collect_until_done(void *unused)
{
    while (!is_done) {
        GC_gcollect();
        usleep(500);
    }
    return unused;
}

/* Each round makes the recorder replace its thread, while a snapshot may be waiting for it. */
static int change_user_during_collections(void)
{
    for (int i = 0; i < 60000; i++) {
        void **node = GC_malloc(16);
        *node = sink;
        sink = node;
    }
    pthread_t collector;
    int error = pthread_create(&collector, NULL, collect_until_done, NULL);
    for (int round = 0; !error && round < 100; round++)
        error = prctl(PR_SET_KEEPCAPS, round % 2, 0, 0, 0) || setuid(getuid()) || usleep(500) > 0;
    is_done = true;
    return error || pthread_join(collector, NULL);
}

static void exit_now(int signal)
{
    (void)signal;
    exit(puts("finished") < 0); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do this */
}

static int unshare_until_interrupted(void)
{
    signal(SIGALRM, exit_now);
    ualarm(20000, 0);
    while (unshare(CLONE_FILES) == 0)
        continue;
    return pause();
}

static int take_step(const char *step)
{
    if (strcmp(step, "close") == 0)
        closefrom(STDERR_FILENO + 1);
    else if (strcmp(step, "fork") == 0)
        return go_on_in_a_child();
    else if (strcmp(step, "daemon") == 0)
        return become_daemon();
    else if (strcmp(step, "busy-setuid") == 0)
        return change_user_during_collections();
    else if (strcmp(step, "interrupted-unshare") == 0)
        return unshare_until_interrupted();
    else if (strcmp(step, "wait") == 0)
        return usleep(700000);
    else if (strcmp(step, "setuid") == 0)
        return setuid(NOBODY);
    else if (strcmp(step, "chroot") == 0)
        return chroot(".");
    else if (strcmp(step, "capabilities") == 0)
        return keep_capabilities();
    else if (strcmp(step, "no-files") == 0)
        return setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
    else if (strcmp(step, "seccomp") == 0 || strcmp(step, "prctl") == 0)
        return allow_few_calls(*step == 'p');
    else if (strcmp(step, "probe") == 0)
        return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == 0 ? -1 : 0;
    else if (strcmp(step, "reuse-stderr") == 0)
        return freopen("data", "w", stderr) ? 0 : -1;
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "early") == 0 && forbid_sockets() != 0)
        return 3;
    GC_INIT();
    work();
    for (int i = 1; i < argc; i++)
        if (take_step(argv[i]) != 0)
            return 3;
    work();
    return write(STDOUT_FILENO, "finished\n", 9) == 9 ? 0 : 1;
}
