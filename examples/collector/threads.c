/* The program's threads: their roots, and how they are stopped for a collection.
 *
 * One lock, the world lock, guards the whole heap. A thread that wants to collect takes it, sets
 * stop_requested and waits. The other threads see the flag at their next allocation, and park in
 * world_lock until the collection is over. */
#include "heap.h"

#include <pthread.h>
#include <stdlib.h>

struct gc_object *gc_global_root;
struct gc_thread *all_threads;
atomic_bool stop_requested;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t thread_parked = PTHREAD_COND_INITIALIZER;
static pthread_cond_t world_restarted = PTHREAD_COND_INITIALIZER;
static size_t running_threads; /* the threads that are attached and not parked */

static void wait_out_pause(void)
{
    while (stop_requested)
        pthread_cond_wait(&world_restarted, &lock);
}

void world_lock(void)
{
    pthread_mutex_lock(&lock);
    if (stop_requested) {
        running_threads--;
        pthread_cond_signal(&thread_parked);
        wait_out_pause();
        running_threads++;
    }
}

void world_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void world_stop(enum gc_generation generation)
{
    gct_emit_world_stopping(generation);
    stop_requested = true;
    while (running_threads > 1)
        pthread_cond_wait(&thread_parked, &lock);
    gct_emit_world_stopped(generation);
}

void world_restart(enum gc_generation generation)
{
    gct_emit_world_restarting(generation);
    stop_requested = false;
    pthread_cond_broadcast(&world_restarted);
    gct_emit_world_restarted(generation);
}

struct gc_thread *gc_attach(const char *name)
{
    struct gc_thread *self = calloc(1, sizeof *self);
    if (!self)
        die("out of memory");
    gct_emit_thread_name(gct_thread_id(), name);

    pthread_mutex_lock(&lock);
    wait_out_pause();
    running_threads++;
    self->next = all_threads;
    all_threads = self;
    gct_emit_thread_register(self);
    gct_emit_root_register(self->roots, sizeof self->roots, 0, self, name);
    pthread_mutex_unlock(&lock);
    return self;
}

void gc_detach(struct gc_thread *self)
{
    for (size_t link = 0; link < GC_WEAK_LINKS; link++)
        gc_set_weak(self, link, NULL);

    world_lock();
    struct gc_thread **place = &all_threads;
    while (*place != self)
        place = &(*place)->next;
    *place = self->next;
    running_threads--;
    gct_emit_root_unregister(self->roots);
    gct_emit_thread_unregister(self);
    world_unlock();
    free(self);
}

struct gc_object **gc_push_root(struct gc_thread *self, struct gc_object *object)
{
    if (self->root_count == GC_MAX_ROOTS)
        die("too many roots");
    self->roots[self->root_count] = object;
    return &self->roots[self->root_count++];
}

struct gc_object *gc_pop_root(struct gc_thread *self)
{
    return self->roots[--self->root_count];
}

void gc_set_pin(struct gc_thread *self, size_t pin, struct gc_object *object)
{
    self->pins[pin] = object;
}

void gc_set_weak(struct gc_thread *self, size_t link, struct gc_object *object)
{
    struct gc_object **place = &self->weak_links[link];
    if (*place)
        gct_emit_dislink_remove(place, false);
    *place = object;
    if (object)
        gct_emit_dislink_add(place, object, false);
}

struct gc_object *gc_get_weak(const struct gc_thread *self, size_t link)
{
    return self->weak_links[link];
}
