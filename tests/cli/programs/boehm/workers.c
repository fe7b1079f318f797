/* Allocates, forks two workers that each allocate and compute, and waits for them. */
#include <gc.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OBJECTS 20000

static void *volatile kept[OBJECTS];

__attribute__((noinline)) static void before_fork(void)
{
    for (int i = 0; i < OBJECTS; i++)
        kept[i] = GC_MALLOC(200);
}

__attribute__((noinline)) static void in_worker(void)
{
    for (int i = 0; i < OBJECTS; i++)
        kept[i] = GC_MALLOC_ATOMIC(200);
    GC_gcollect();
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 25;)
        continue;
}

int main(void)
{
    GC_set_handle_fork(1);
    GC_INIT();
    before_fork();
    GC_gcollect();
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            in_worker();
            return 0;
        }
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
