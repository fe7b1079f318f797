/* Finds a finalizer that runs for so long that the others wait behind it. Their objects, and all
 * that those refer to, cannot be freed in the meantime.
 *
 * A finalizer counts as blocked if a `finalizer_blocked` event says so, or if it has begun more
 * than a second before the end of the scope and has not ended. */
#ifndef GCT_ANALYZE_PROFILE_BLOCKED_FINALIZER_H
#define GCT_ANALYZE_PROFILE_BLOCKED_FINALIZER_H

#include "trace/driver.h"

/* If several were blocked, this is one that still was at the end, or else the longest. */
typedef struct gct_blocked_finalizer {
    bool is_found;
    bool lasts_to_end;     /* it was still running at the end of the scope */
    bool follows_teardown; /* it began when the program's work was over */
    const char *type;      /* NULL if the trace does not say */
    uint64_t since_ns;
    uint64_t duration_ns;
} gct_blocked_finalizer;

/* The result is filled in when the driver has run. Free it with g_free. */
gct_blocked_finalizer *gct_blocked_finalizer_collect(gct_driver *driver);

#endif
