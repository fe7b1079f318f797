/* Resolves the argument PID|TRACE of the commands that work on a running program. */
#ifndef GCT_CLI_RUNNING_RECORDING_H
#define GCT_CLI_RUNNING_RECORDING_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    /* Open this path, as often as needed. For a process it goes through a descriptor of our own, so
     * it leads to the same file even if that is renamed, replaced or deleted, or lies in another
     * mount namespace, and also after the process has ended. */
    char *path;
    /* Show this one: the argument, or the trace's path as its process sees it. */
    char *name;
    int pid; /* the recording process as this machine numbers it, or 0 if a trace was named */
    int fd;  /* valid if `pid` is not 0 */
} gct_recording;

/* An argument of digits alone is a process id, unless only a trace of that name exists. Any other
 * is a path or "-", and is passed on unchecked, after a wait if a new process may be about to
 * create or replace it.
 *
 * The recording of a process is its own. If it has none, it is that of the one descendant which is
 * above all other recorded descendants. If the process may be about to record, this waits for up to
 * ten seconds. On failure it tells the user why and returns false. */
bool gct_recording_find(const char *argument, gct_recording *recording);

/* Returns the first recorded process that `pid` has started, directly or not, or 0. */
int gct_find_recorded_descendant(int pid);

/* Accepts a struct of zeros too. */
void gct_recording_clear(gct_recording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_recording, gct_recording_clear)

#endif
