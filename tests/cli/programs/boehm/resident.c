/* Changes its resident size on command. Each line of its input is one step, which it confirms by
 * printing an empty line. */
#include <gc/gc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STEP_BYTES (12U << 20)
#define SPIKE_BYTES (100U << 20)
#define THREADS 32

/* These are declared only for programs that define GC_THREADS. */
int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                      void *argument);

static pthread_barrier_t all_done;

static void *touch_new_pages(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
                0);
}

/* At the level `objects`, this fills the thread's ring. The thread then keeps its ring. */
static void *fill_ring(void *unused)
{
    for (int i = 0; i < 30000; i++)
        GC_free(GC_malloc_atomic(16));
    pthread_barrier_wait(&all_done);
    for (;;)
        pause();
    return unused;
}

static void fill_rings(void)
{
    pthread_barrier_init(&all_done, NULL, THREADS + 1);
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        GC_pthread_create(&thread, NULL, fill_ring, NULL);
    pthread_barrier_wait(&all_done);
}

int main(void)
{
    GC_INIT();
    GC_gcollect();
    for (char step[16]; fgets(step, sizeof step, stdin); puts(""), fflush(stdout)) {
        if (strcmp(step, "native\n") == 0)
            touch_new_pages(STEP_BYTES);
        else if (strcmp(step, "managed\n") == 0)
            memset(GC_malloc_atomic_uncollectable(STEP_BYTES), 1, STEP_BYTES);
        else if (strcmp(step, "spike\n") == 0)
            munmap(touch_new_pages(SPIKE_BYTES), SPIKE_BYTES);
        else if (strcmp(step, "rings\n") == 0)
            fill_rings();
    }
    return 0;
}
