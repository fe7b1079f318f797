/* Keeps an earlier trace when a new file needs its name.
 *
 *     trace.gct -> trace.gct.old        an ordinary trace, which replaces the previous one there
 *     trace.gct -> trace.crash-N.gct    a crash's trace; N counts up, so nothing is replaced
 *
 * The trace itself says whether its process crashed, so the rule works even if no other process saw
 * the crash: a trace that was never closed counts as that of a crash. When `gctrail record` sees
 * how a process really ended, it corrects this by writing the ending into the preamble.
 *
 * Nothing here allocates or waits for a lock, so the drain may call these functions. Those that
 * return an int return 0 or an errno value. */
#ifndef GCT_RECORD_KEPT_TRACES_H
#define GCT_RECORD_KEPT_TRACES_H

#include "container/layout.h"

/* Under a size limit, this many of the latest crashes are kept besides the first. */
#define GCT_LATEST_CRASHES_KEPT 3U

enum gct_contents {
    GCT_HOLDS_NOTHING,
    GCT_HOLDS_TRACE,
    GCT_HOLDS_CRASH,
    GCT_HOLDS_OTHER /* anything but a .gct trace */
};

/* Says what the file holds. It also reads the preamble, or zeroes it if no copy is intact. The
 * trace of a running process looks like that of a crash, so test the lock first. */
enum gct_contents gct_contents_of(int fd, struct gct_preamble *preamble);

/* Opens the regular file at `path` and takes its lock, so that no other gctrail moves or replaces
 * it meanwhile. `flags` may add O_CREAT and O_EXCL. EBUSY means that someone else has the lock. */
int gct_hold_file(const char *path, int flags, int *fd);
void gct_release_file(int fd);

/* Writes into the trace whether its process, which has ended, crashed. A trace with another id is
 * left as it is. */
int gct_mark_ending(const char *path, uint64_t trace_id, bool crashed);

/* The options of gct_set_aside. */
struct gct_keeping {
    /* Whether to delete the traces of crashes other than the first and the latest few. */
    bool prunes_crashes;
    /* Says whether a FILE.old that is not a .gct trace may be replaced. NULL means that it may not.
     * If it may not, the file is renamed to FILE.old2 instead, and so on. */
    bool (*is_expendable)(const char *path);
};

/* Renames the file at `path`, which the caller has opened as `fd` with gct_hold_file. If it is the
 * trace of a crash, the user is told its new name. */
int gct_set_aside(const char *path, int fd, struct gct_keeping keeping);

#endif
