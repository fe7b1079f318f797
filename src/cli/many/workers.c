/* The pool of workers; see workers.h.
 *
 * Tasks start with the longest, so that no long one is left to run alone at the end. If the results
 * were taken in that order too, those of all the short tasks would pile up behind a long one. They
 * are taken in the order in which two workers would finish them, if the costs were right. */
#include "cli/many/workers.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* A worker stops to wait once the results of this many tasks for each worker are not yet taken. */
#define TASKS_AHEAD 4U

struct pool {
    const struct gct_tasks *tasks;
    size_t *taking_order;
    size_t most_ahead;

    /* ThreadSanitizer cannot see GLib's locks. */
    pthread_mutex_t lock;
    pthread_cond_t was_taken;
    bool *is_finished;
    size_t started;
    size_t taken;
    bool is_taking;
};

static size_t *expected_order(const struct gct_tasks *tasks)
{
    size_t *order = g_new(size_t, tasks->count);
    size_t running = 0; /* the task that the other worker is busy with */
    uint64_t left = tasks->costs[0];
    for (size_t next = 1; next < tasks->count; next++) {
        uint64_t cost = tasks->costs[next];
        bool is_overtaken = cost < left;
        order[next - 1] = is_overtaken ? next : running;
        running = is_overtaken ? running : next;
        left = is_overtaken ? left - cost : cost - left;
    }
    order[tasks->count - 1] = running;
    return order;
}

/* The lock is released during `take`, so that the other workers can begin their next tasks. */
static void take_finished(struct pool *pool)
{
    if (pool->is_taking)
        return;
    pool->is_taking = true;
    while (pool->taken < pool->tasks->count && pool->is_finished[pool->taking_order[pool->taken]]) {
        size_t index = pool->taking_order[pool->taken];
        pthread_mutex_unlock(&pool->lock);
        pool->tasks->take(pool->tasks->state, index);
        pthread_mutex_lock(&pool->lock);
        pool->taken++;
        pthread_cond_broadcast(&pool->was_taken);
    }
    pool->is_taking = false;
}

/* The result that is due next is that of task `taken + 1` or an earlier one. So it has been started
 * before any worker waits, and the workers cannot all wait. */
static void *work(void *data)
{
    struct pool *pool = data;
    pthread_mutex_lock(&pool->lock);
    while (pool->started < pool->tasks->count) {
        if (pool->started - pool->taken >= pool->most_ahead) {
            pthread_cond_wait(&pool->was_taken, &pool->lock);
            continue;
        }
        size_t index = pool->started++;
        pthread_mutex_unlock(&pool->lock);
        pool->tasks->run(pool->tasks->state, index);
        pthread_mutex_lock(&pool->lock);
        pool->is_finished[index] = true;
        take_finished(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void gct_run_tasks(const struct gct_tasks *tasks, unsigned workers)
{
    if (tasks->count == 0)
        return;
    struct pool pool = {.tasks = tasks,
                        .taking_order = expected_order(tasks),
                        .most_ahead = (size_t)workers * TASKS_AHEAD,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .was_taken = PTHREAD_COND_INITIALIZER,
                        .is_finished = g_new0(bool, tasks->count)};
    pthread_t *threads = g_new(pthread_t, workers);
    size_t thread_count = 0;
    while (thread_count + 1 < MIN(workers, tasks->count) &&
           pthread_create(&threads[thread_count], NULL, work, &pool) == 0)
        thread_count++;
    work(&pool);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    pthread_cond_destroy(&pool.was_taken);
    pthread_mutex_destroy(&pool.lock);
    g_free(threads);
    g_free(pool.is_finished);
    g_free(pool.taking_order);
}
