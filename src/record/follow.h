/* What follow.c, which takes samples in, shares with sample_check.c, which checks them. */
#ifndef GCT_RECORD_FOLLOW_H
#define GCT_RECORD_FOLLOW_H

#include "record/fork.h"
#include "record/sample_pool.h"

/* Returns the recorder if events of this level are being recorded, and otherwise NULL. */
static inline struct gct_recorder *gct_recorder_at_level(enum gct_level level)
{
    gct_notice_fork();
    return gct_load_gate() & GCT_LEVEL_BIT(level) ? atomic_load(&gct_current_recorder) : NULL;
}

/* Returns a number above 0 that tells this session from the earlier ones that used the pool, in
 * this process or before a fork. */
static inline uint32_t gct_recording_number(struct gct_sample_pool *pool,
                                            struct gct_following *following)
{
    uint32_t none = 0;
    if (atomic_load(&following->recording) == none)
        atomic_compare_exchange_strong(&following->recording, &none,
                                       atomic_fetch_add(&pool->recordings, 1) + 1);
    return atomic_load(&following->recording);
}

#endif
