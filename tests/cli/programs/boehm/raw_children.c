/* Makes children that run no fork handlers. Each allocates from a new place, collects, forks,
 * closes a library and runs its exit handlers.
 *
 *     raw_children clone|_Fork [fork] */
#include <gc/gc.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 3, OBJECTS = 20000 };

static void *volatile kept;

static __attribute__((noinline)) void work_in_parent(void)
{
    for (int i = 0; i < OBJECTS; i++)
        kept = GC_MALLOC(64);
    GC_gcollect();
}

static __attribute__((noinline)) void work_in_child(void)
{
    for (int i = 0; i < OBJECTS; i++)
        kept = GC_REALLOC(GC_MALLOC_ATOMIC(100), 200);
    GC_FREE(kept);
    GC_gcollect();
}

static int wait_for(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void be_child(void)
{
    work_in_child();
    pid_t grandchild = fork();
    if (grandchild == 0) {
        work_in_child();
        exit(0);
    }
    dlclose(dlopen("libm.so.6", RTLD_NOW));
    exit(wait_for(grandchild) != 0);
}

int main(int argc, char **argv)
{
    GC_INIT();
    pid_t worker = argc > 2 ? fork() : 0;
    if (worker != 0)
        return wait_for(worker) != 0;
    for (int i = 0; i < CHILDREN; i++) {
        work_in_parent();
        fflush(stdout);
        pid_t child = strcmp(argv[1], "clone") == 0 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
                                                    : _Fork();
        if (child == 0)
            be_child();
        printf("child %d\n", wait_for(child));
    }
    return 0;
}
