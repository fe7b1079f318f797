/* The damaged places that a reader has met. Several passes meet the same ones. */
#ifndef GCT_FORMAT_DAMAGE_H
#define GCT_FORMAT_DAMAGE_H

#include <gctrail/read.h>

struct gct_damage {
    size_t count;
    struct gct_error places[GCT_MAX_DAMAGE]; /* by rising offset */
};

void gct_damage_note(struct gct_damage *damage, struct gct_error place);

/* For a call that fails with an error. Each fills it in and returns false. */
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
