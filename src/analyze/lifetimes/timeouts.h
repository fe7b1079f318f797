/* Sets apart the objects that only wait for a timeout of the library.
 *
 * A library may set a timer for each connection, which holds the connection until it is due. In a
 * run that is shorter than the timeout none of them dies, so their ages are those of a leak. */
#ifndef GCT_ANALYZE_LIFETIMES_TIMEOUTS_H
#define GCT_ANALYZE_LIFETIMES_TIMEOUTS_H

#include "analyze/lifetimes/parts.h"

/* Whether the site is in a library, which means that none of the program's code is on its stack. */
bool gct_is_library_site(const struct gct_context *context, const char *site);

/* Whether the runtime has such timers, and a run of this length may end before they are due. */
bool gct_may_await_timeouts(const struct gct_context *context, uint64_t duration_ns);

/* Sets `awaits_timeouts` for the parts that have grown for that reason, and makes them settled. If
 * no timer has a sample, it sets `may_await_timeouts` for what the library has allocated by itself.
 */
void gct_excuse_timeouts(const gct_lifetimes *lifetimes, GArray *parts);

#endif
