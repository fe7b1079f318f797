/* What becomes of a trace when a new file needs its name.
 *
 *     trace.gct -> trace.gct.old        an ordinary trace; it replaces the previous one there
 *     trace.gct -> trace.crash-N.gct    a crash's trace; N counts up, so it replaces nothing
 *
 * The trace itself says whether its process crashed, so the rule needs no surviving observer: one
 * that was never closed counts as a crash's. `gctrail record` corrects that where it sees how the
 * process ended, by leaving a mark in the preamble.
 *
 * Nothing here allocates or waits for a lock, so the drain thread may call it. Functions that
 * return an int return 0 or an errno value. */
#ifndef GCT_RECORD_KEPT_TRACES_H
#define GCT_RECORD_KEPT_TRACES_H

#include "format/gct/layout.h"

/* Under a size limit, this many of the latest crashes are kept besides the first. */
#define GCT_LATEST_CRASHES_KEPT 3U

enum gct_contents {
    GCT_HOLDS_NOTHING,
    GCT_HOLDS_TRACE,
    GCT_HOLDS_CRASH,
    GCT_HOLDS_OTHER /* anything but a .gct trace */
};

/* Also reads the preamble, or zeroes it if the file has none that is intact. The trace of a running
 * process looks like a crash's, so test the lock first. */
enum gct_contents gct_contents_of(int fd, struct gct_preamble *preamble);

/* Opens the regular file at `path` and takes its lock, so that no other gctrail moves or replaces
 * it meanwhile. `flags` may add O_CREAT and O_EXCL. EBUSY means that another has the lock. */
int gct_hold_file(const char *path, int flags, int *fd);
void gct_release_file(int fd);

/* Records in the trace with this id whether its process, which has ended, crashed. */
int gct_mark_ending(const char *path, uint64_t trace_id, bool crashed);

struct gct_keeping {
    bool prunes_crashes;
    /* Says whether FILE.old may be replaced, if it holds no .gct trace. NULL means that it may not.
     * The file then goes to FILE.old2, and so on. */
    bool (*is_expendable)(const char *path);
};

/* Renames the file at `path`, which the caller holds as `fd`, and tells the user if it is a
 * crash's. */
int gct_set_aside(const char *path, int fd, struct gct_keeping keeping);

#endif
