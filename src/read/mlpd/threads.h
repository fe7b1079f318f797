/* Gives each thread an id of its own. Mono's id for a thread is its pthread_t, which a later thread
 * may get again. The first thread to have an id keeps it. Later threads are numbered from 1, since
 * no pthread_t is that small. */
#ifndef GCT_READ_MLPD_THREADS_H
#define GCT_READ_MLPD_THREADS_H

#include "read/mlpd/capture.h"

struct gct_mlpd_thread {
    uint64_t id;
    struct gct_mlpd_place until; /* from this place on, Mono's id means another thread */
};

void gct_mlpd_find_threads(struct gct_mlpd_capture *capture, const GArray *notes);

/* Returns the thread that Mono's id `handle` means at `place`. */
struct gct_mlpd_thread gct_mlpd_thread_at(const struct gct_mlpd_capture *capture, uint64_t handle,
                                          struct gct_mlpd_place place);

#endif
