/* The list of the damaged places in a trace. Every pass meets the same places, so each is listed
 * only once. Any thread may call these functions. */
#ifndef GCT_READ_DAMAGE_H
#define GCT_READ_DAMAGE_H

#include <gctrail/read.h>

#include <pthread.h>

struct gct_damage {
    pthread_mutex_t lock;                    /* ThreadSanitizer could not see a GMutex */
    _Atomic size_t count;                    /* changed under the lock, and read without it */
    struct gct_error places[GCT_MAX_DAMAGE]; /* by rising offset */
};

/* Returns an empty list that belongs to no trace. Free it with g_free. */
struct gct_damage *gct_damage_new(void);

void gct_damage_note(struct gct_damage *damage, struct gct_error place);

static inline size_t gct_damage_count(const struct gct_damage *damage)
{
    return damage->count;
}

/* Copies the place with this index to *place. Returns false if there are not that many. */
bool gct_damage_get(const struct gct_damage *damage, size_t index, struct gct_error *place);

/* These two are for a function that fails. Each fills in *error and returns false. */
static inline bool gct_fail_at(struct gct_error *error, enum gct_cause cause, uint64_t offset)
{
    *error = (struct gct_error){cause, 0, offset};
    return false;
}

static inline bool gct_fail_os(struct gct_error *error, enum gct_cause cause, int os_errno)
{
    *error = (struct gct_error){cause, os_errno, 0};
    return false;
}

#endif
