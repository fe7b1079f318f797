/* Why a recording did not start, or ended early. A reason is an errno value, which a failed trace
 * stores. Those below stand for failures that have no number of their own. */
#ifndef GCT_FORMAT_GCT_FAILURE_H
#define GCT_FORMAT_GCT_FAILURE_H

#include <errno.h>

#define GCT_ADDRESS_SPACE_SHORT ENOMEM
#define GCT_NO_THREAD ECHILD
#define GCT_SYSTEM_CALLS_FILTERED ENOSYS
#define GCT_CANNOT_MAP ENODEV
#define GCT_TRUNCATED ENODATA
#define GCT_RINGS_OVERWRITTEN EFAULT
#define GCT_RINGS_FAILED ENOBUFS /* a store to a ring raised SIGBUS */

/* Words the reasons that are particular to the recorder. Returns NULL for an ordinary errno value.
 */
const char *gct_failure_text(int reason);

#endif
