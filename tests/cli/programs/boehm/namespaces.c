/* Enters a user namespace, which the kernel allows only to a process with one thread. It allocates
 * and collects before and after, and prints the result.
 *
 *     namespaces unshare|syscall|setns [fork] */
#include <gc/gc.h>

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

static __attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 10000; i++)
        kept = GC_MALLOC(64);
    GC_gcollect();
}

/* Returns a descriptor of a namespace that a child has made. */
static int open_other_namespace(void)
{
    pid_t child = fork();
    if (child == 0) {
        unshare(CLONE_NEWUSER);
        raise(SIGSTOP);
        _exit(0);
    }
    waitpid(child, NULL, WUNTRACED);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/user", (int)child);
    int fd = open(path, O_RDONLY);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return fd;
}

static long enter(const char *way)
{
    if (strcmp(way, "setns") == 0)
        return setns(open_other_namespace(), CLONE_NEWUSER);
    if (strcmp(way, "syscall") == 0)
        return syscall(SYS_unshare, CLONE_NEWUSER);
    return unshare(CLONE_NEWUSER);
}

int main(int argc, char **argv)
{
    GC_INIT();
    if (argc > 2 && fork() != 0) {
        int status = 0;
        wait(&status);
        return status != 0;
    }
    work();
    puts(enter(argv[1]) == 0 ? "entered" : strerror(errno));
    work();
    return 0;
}
