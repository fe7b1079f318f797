/* The reasons why a recording does not start, or ends early. A reason is an errno value, and a
 * failed trace stores it. The names below borrow errno values for failures that have none of their
 * own. */
#ifndef GCT_CONTAINER_FAILURE_H
#define GCT_CONTAINER_FAILURE_H

#include <errno.h>

#define GCT_ADDRESS_SPACE_SHORT ENOMEM
#define GCT_NO_THREAD ECHILD
#define GCT_SYSTEM_CALLS_FILTERED ENOSYS
#define GCT_CANNOT_MAP ENODEV
#define GCT_TRUNCATED ENODATA
#define GCT_RINGS_OVERWRITTEN EFAULT
#define GCT_RINGS_FAILED ENOBUFS /* a store to a ring raised SIGBUS */

/* Returns the text for one of the reasons above, or NULL for an ordinary errno value. */
const char *gct_failure_text(int reason);

#endif
