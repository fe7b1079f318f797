/* Records, and ends or forks as its arguments say. The steps are taken in order:
 *
 *     N               log a sync_point with this number as its reason
 *     flood           log enough to fill any small size limit
 *     stop            close the trace
 *     exit, _exit     leave with status 0, with or without closing the trace
 *     _exit1          leave with status 1, without closing it
 *     abort, kill     die of SIGABRT or SIGKILL
 *     exec            become `true`
 *     exec-cat        become `cat`
 *     wait            print the process id, and wait for a line on standard input
 *     N*STEP,STEP...  fork N children, one after another; each logs its number and takes the steps
 */
#include <gctrail/record.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void flood(void)
{
    uint64_t noise = 1;
    for (int i = 0; i < 50000; i++)
        gct_emit_heap_size((noise = noise * 6364136223846793005U + 1) >> 8);
}

static void take_simple_step(const char *step)
{
    if (strcmp(step, "flood") == 0)
        flood();
    else if (strcmp(step, "stop") == 0)
        gct_stop();
    else if (strcmp(step, "exit") == 0)
        exit(0);
    else if (strncmp(step, "_exit", strlen("_exit")) == 0)
        _exit(strcmp(step, "_exit1") == 0);
    else if (strcmp(step, "abort") == 0)
        abort();
    else if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(step, "exec") == 0)
        execlp("true", "true", NULL);
    else if (strcmp(step, "exec-cat") == 0)
        execlp("cat", "cat", NULL);
    else if (strcmp(step, "wait") != 0)
        gct_emit_sync_point(strtoul(step, NULL, 10));
    else if (dprintf(STDOUT_FILENO, "%d\n", getpid()) > 0)
        getchar();
}

static void fork_children(unsigned long count, char *steps)
{
    static uint64_t children;
    for (unsigned long i = 0; i < count; i++) {
        children++;
        pid_t child = fork();
        if (child == 0) {
            gct_emit_sync_point(children);
            while (steps)
                take_simple_step(strsep(&steps, ","));
            exit(0);
        }
        waitpid(child, NULL, 0);
    }
}

int main(int count, char **steps)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    gct_start_from_env(NULL);
    for (int i = 1; i < count; i++) {
        char *rest = NULL;
        unsigned long number = strtoul(steps[i], &rest, 10);
        if (*rest == '*')
            fork_children(number, rest + 1);
        else
            take_simple_step(steps[i]);
    }
    return 0;
}
