/* Mono's id for a thread is its pthread_t, which a later thread may get again. The first thread to
 * have an id keeps it. Later ones are numbered from 1, which no pthread_t is. */
#ifndef GCT_FORMAT_MLPD_THREADS_H
#define GCT_FORMAT_MLPD_THREADS_H

#include "format/mlpd/capture.h"

struct gct_mlpd_thread {
    uint64_t id;
    struct gct_mlpd_place until; /* from where Mono's id means another thread */
};

void gct_mlpd_find_threads(struct gct_mlpd_capture *capture, const GArray *notes);

/* The thread that Mono's id means at `place`. */
struct gct_mlpd_thread gct_mlpd_thread_at(const struct gct_mlpd_capture *capture, uint64_t handle,
                                          struct gct_mlpd_place place);

#endif
