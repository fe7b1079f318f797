/* Allocates from many places while other threads use the dynamic linker.
 *
 *     loader hold               one thread keeps the linker's lock until the allocations are done
 *     loader iterate            one thread takes that lock over and over, while libgc collects
 *     loader reload PLUGIN...   one thread for each plugin opens, runs and closes it over and over
 */
#define GC_THREADS
#define GC_NO_DLOPEN
#include <gc/gc.h>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 3, ROUNDS = 40, RELOADS = 150 };

static void *volatile kept;
static atomic_bool is_done;
static sem_t has_lock;
static sem_t has_allocated;

#define TEN(statement)                                                                        \
    statement statement statement statement statement statement statement statement statement \
        statement

static void *allocate_from_many_places(void *unused)
{
    TEN(TEN(kept = GC_MALLOC(2000);))
    return unused;
}

static int hold_lock(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    sem_post(&has_lock);
    while (sem_wait(&has_allocated) != 0)
        continue;
    return 1;
}

static void *hold(void *unused)
{
    dl_iterate_phdr(hold_lock, NULL);
    return unused;
}

static void allocate_while_lock_is_held(void)
{
    /* Disable collections, because they would need the linker's lock too. */
    GC_disable();
    pthread_t holder;
    pthread_create(&holder, NULL, hold, NULL);
    while (sem_wait(&has_lock) != 0)
        continue;
    for (int round = 0; round < ROUNDS; round++)
        allocate_from_many_places(NULL);
    sem_post(&has_allocated);
    pthread_join(holder, NULL);
    GC_enable();
}

static int pass_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    return 0;
}

static void *iterate(void *unused)
{
    while (!is_done)
        dl_iterate_phdr(pass_module, NULL);
    return unused;
}

static void allocate_while_lock_is_busy(void)
{
    pthread_t iterator;
    pthread_create(&iterator, NULL, iterate, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t workers[WORKERS];
        for (int i = 0; i < WORKERS; i++)
            pthread_create(&workers[i], NULL, allocate_from_many_places, NULL);
        for (int i = 0; i < WORKERS; i++)
            pthread_join(workers[i], NULL);
    }
    is_done = true;
    pthread_join(iterator, NULL);
}

/* libgc is not safe against a library that is mapped or unmapped during a collection. */
static void *reload(void *path)
{
    for (int i = 0; i < RELOADS; i++) {
        GC_disable();
        void *plugin = dlopen(path, RTLD_NOW);
        GC_enable();
        void (*run)(void) = plugin ? (void (*)(void))dlsym(plugin, "run") : NULL;
        if (!run)
            abort();
        run();
        GC_disable();
        dlclose(plugin);
        GC_enable();
    }
    return NULL;
}

static void reload_plugins(char **paths, int count)
{
    pthread_t threads[WORKERS];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, reload, paths[i]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    GC_INIT();
    sem_init(&has_lock, 0, 0);
    sem_init(&has_allocated, 0, 0);
    if (strcmp(argv[1], "hold") == 0)
        allocate_while_lock_is_held();
    else if (strcmp(argv[1], "iterate") == 0)
        allocate_while_lock_is_busy();
    else
        reload_plugins(argv + 2, argc - 2);
    GC_gcollect();
    puts("finished");
    return 0;
}
