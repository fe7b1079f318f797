/* Runs tasks on several threads, and hands over their results in an order that does not depend on
 * which thread finishes first. Only a few finished tasks wait at any time. */
#ifndef GCT_CLI_MANY_WORKERS_H
#define GCT_CLI_MANY_WORKERS_H

#include <stddef.h>
#include <stdint.h>

struct gct_tasks {
    size_t count;
    const uint64_t *costs; /* a guess at how long each task takes, from the longest down */
    /* Several threads call this at once. */
    void (*run)(void *state, size_t index);
    /* Takes the result of a task. One thread at a time calls it, in an order that follows from the
     * costs alone. */
    void (*take)(void *state, size_t index);
    void *state;
};

/* The calling thread is one of the workers. Returns when every result has been taken. */
void gct_run_tasks(const struct gct_tasks *tasks, unsigned workers);

#endif
