/* Finds the thread that owns a stack or a set of thread statics.
 *
 * Such a range of roots is registered with the runtime's handle for its thread as the key, and a
 * runtime reuses handles. A thread goes by the last name that the trace gives it, so that its roots
 * have the same name in every snapshot. */
#ifndef GCT_ANALYZE_HEAP_ROOT_THREADS_H
#define GCT_ANALYZE_HEAP_ROOT_THREADS_H

#include <gctrail/read.h>

typedef struct gct_root_threads gct_root_threads;

struct gct_root_thread {
    uint64_t id;
    const char *name; /* NULL if the thread has no name of its own */
    bool is_main;
};

/* The main thread is the one whose id is `pid`, or that gets `main_name`, which may be NULL. */
gct_root_threads *gct_root_threads_new(uint64_t pid, const char *main_name);
void gct_root_threads_free(gct_root_threads *threads);

/* Takes the events thread_register, thread_name and snapshot_thread, in the order of the trace. */
void gct_root_threads_add(gct_root_threads *threads, const struct gct_event *event);

/* Finds the thread that has this handle at this entry, once all events have been added. Returns
 * false if the trace does not say. */
bool gct_root_threads_find(const gct_root_threads *threads, uint64_t handle, uint64_t entry,
                           struct gct_root_thread *thread);

#endif
