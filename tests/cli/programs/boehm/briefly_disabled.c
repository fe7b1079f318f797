/* Exits while another thread has switched collections off, which that thread soon undoes. */
#define GC_THREADS
#include <gc/gc.h>

#include <semaphore.h>
#include <unistd.h>

static void *volatile kept;
static sem_t has_disabled;

static void *disable_briefly(void *unused)
{
    GC_disable();
    sem_post(&has_disabled);
    usleep(20000);
    GC_enable();
    return unused;
}

int main(void)
{
    GC_INIT();
    kept = GC_MALLOC(1000);
    pthread_t thread;
    sem_init(&has_disabled, 0, 0);
    pthread_create(&thread, NULL, disable_briefly, NULL);
    while (sem_wait(&has_disabled) != 0)
        continue;
    return 0;
}
