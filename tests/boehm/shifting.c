/* Collects as often as its argument says, each time on a new thread and with a new range of roots.
 * It prints the id of the last thread. */
#define GC_THREADS
#include <gc/gc.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART static __attribute__((noinline))

static pid_t last_thread;

APART void register_new(void **place)
{
    GC_add_roots(place, place + 1);
    *place = GC_MALLOC(100);
}

static void *collect(void *unused)
{
    void *volatile object = GC_MALLOC(200);
    last_thread = gettid();
    GC_gcollect();
    return object ? unused : NULL;
}

int main(int argc, char **argv)
{
    GC_INIT();
    size_t count = strtoul(argv[argc - 1], NULL, 10);
    void **places = calloc(count, sizeof *places);
    for (void **place = places; place < places + count; place++) {
        register_new(place);
        pthread_t thread;
        pthread_create(&thread, NULL, collect, NULL);
        pthread_join(thread, NULL);
        GC_remove_roots(place, place + 1);
    }
    free(places);
    printf("thread %d\n", (int)last_thread);
}
