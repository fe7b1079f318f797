/* Gets a last snapshot from a program that handles SIGINT or SIGTERM itself, or waits for them. The
 * recorder never sees such a signal, so `record` announces it before passing it on. */
#ifndef GCT_CLI_RECORD_LAST_SNAPSHOT_H
#define GCT_CLI_RECORD_LAST_SNAPSHOT_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns false unless `number` is one of those signals. Otherwise this announces it to the
 * recorder in `child`, or else to those in its descendants. It returns when they have answered,
 * after ten seconds, or when a second such signal is pending. The caller must have blocked both
 * signals. */
bool gct_await_last_snapshots(pid_t child, int number);

#endif
