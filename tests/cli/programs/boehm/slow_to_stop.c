/* Collects while two threads are late to stop, "disk" more so than "net". Meanwhile a thread that
 * libgc does not know keeps posting a semaphore of its own. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

void hold_signals(int milliseconds);
void await_holders(int count);

static void *run_disk(void *unused)
{
    pthread_setname_np(pthread_self(), "disk");
    hold_signals(600);
    return unused;
}

static void *run_net(void *unused)
{
    pthread_setname_np(pthread_self(), "net");
    hold_signals(20);
    return unused;
}

static void *run_bystander(void *unused)
{
    static sem_t own;
    pthread_setname_np(pthread_self(), "bystander");
    sem_init(&own, 0, 0);
    while (sem_post(&own) == 0 && sem_wait(&own) == 0)
        usleep(10);
    return unused;
}

int main(void)
{
    GC_INIT();
    pthread_t disk;
    pthread_t net;
    pthread_t bystander;
    pthread_create(&bystander, NULL, run_bystander, NULL);
    GC_pthread_create(&disk, NULL, run_disk, NULL);
    GC_pthread_create(&net, NULL, run_net, NULL);
    await_holders(2);
    GC_gcollect();
    GC_pthread_join(disk, NULL);
    GC_pthread_join(net, NULL);
    GC_gcollect();
    return 0;
}
