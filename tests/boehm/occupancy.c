/* Collects when the bytes in use are known, and prints them for each collection: before it, and
 * after it. Every size fills its slot exactly. The garbage never reaches a root.
 *
 *     occupancy [generational] */
#define GC_THREADS
#include <gc/gc.h>

#include <stdio.h>
#include <string.h>

#define MIB (1L << 20)
#define NODE_BYTES 64
#define BUFFER_BYTES (1L << 16)
#define MOST_BUFFERS 64

struct node {
    struct node *next;
};

static struct node *volatile list;
static void *volatile buffers[MOST_BUFFERS];
static long live_bytes;
static long garbage_bytes;

/* Live and dead nodes share their blocks, so a count of blocks would be far too high. */
static __attribute__((noinline)) void add_nodes(long bytes, int dead_for_each_live)
{
    for (long i = 0; i < bytes / NODE_BYTES; i++) {
        struct node *node = GC_malloc(NODE_BYTES);
        node->next = list;
        list = node;
        for (int j = 0; j < dead_for_each_live; j++)
            *(volatile char *)GC_malloc(NODE_BYTES) = 0;
    }
    live_bytes += bytes;
    garbage_bytes += bytes * dead_for_each_live;
}

static void collect(void (*how)(void))
{
    GC_enable();
    how();
    GC_disable();
    printf("%ld %ld\n", live_bytes + garbage_bytes, live_bytes);
    garbage_bytes = 0;
}

int main(int argc, char **argv)
{
    GC_set_all_interior_pointers(0);
    GC_INIT();
    void (*how)(void) = GC_gcollect;
    if (argc > 1 && strcmp(argv[1], "generational") == 0) {
        GC_set_time_limit(GC_TIME_UNLIMITED);
        GC_enable_incremental();
        how = GC_start_incremental_collection;
    }
    GC_disable();
    add_nodes(4 * MIB, 3);
    collect(GC_gcollect);
    add_nodes(1 * MIB, 7);
    collect(how);
    for (int i = 0; i < MOST_BUFFERS; i++)
        buffers[i] = GC_malloc_atomic(BUFFER_BYTES);
    live_bytes += MOST_BUFFERS * BUFFER_BYTES;
    collect(GC_gcollect);
    for (int i = 0; i < MOST_BUFFERS / 2; i++) {
        GC_free(buffers[i]);
        buffers[i] = NULL;
    }
    live_bytes -= MOST_BUFFERS / 2 * BUFFER_BYTES;
    add_nodes(1 * MIB, 1);
    collect(how);
    return 0;
}
