/* Sums the CPU time that no sample stands for, by thread, from the `cpu_unsampled` events. */
#ifndef GCT_ANALYZE_PROFILE_UNSAMPLED_H
#define GCT_ANALYZE_PROFILE_UNSAMPLED_H

#include "base/numbering.h"
#include "trace/driver.h"

struct gct_unsampled_time {
    uint64_t thread; /* 0 for time that belongs to no known thread, and in the total */
    const char *thread_name;
    bool is_of_thread;   /* a sum over several processes has this in place of a `thread` */
    uint64_t blocked_ns; /* the thread was blocking the sampler's signal */
    uint64_t missed_ns;  /* the time went unsampled for any other reason */
};

typedef struct gct_unsampled {
    gct_keyed_array threads; /* of struct gct_unsampled_time */
    struct gct_unsampled_time total;
    uint64_t recorder_ns;   /* the time of the recorder's own threads, which is not in `total` */
    const gct_names *names; /* private */
} gct_unsampled;

gct_unsampled *gct_unsampled_new(void);
gct_unsampled *gct_unsampled_collect(gct_driver *driver);
/* Adds the times of another process by the names of its threads, which are copied to `texts`. */
void gct_unsampled_add_by_name(gct_unsampled *unsampled, const gct_unsampled *added,
                               GStringChunk *texts);
void gct_unsampled_free(gct_unsampled *unsampled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_unsampled, gct_unsampled_free)

static inline uint64_t gct_unsampled_total_ns(const gct_unsampled *unsampled)
{
    return unsampled->total.blocked_ns + unsampled->total.missed_ns + unsampled->recorder_ns;
}

#endif
