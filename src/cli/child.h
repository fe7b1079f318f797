/* Running a program so that, to the outside, this process is that program. */
#ifndef GCT_CLI_CHILD_H
#define GCT_CLI_CHILD_H

#include <sys/types.h>

/* Starts it, and from then on blocks the signals that are to be passed on. If it cannot start, this
 * says why, fills in a status as waitpid does, and returns 0. */
pid_t gct_start_child(char **arguments, char **environment, int *wait_status);

/* Passes on the signals that we are sent until it has ended. Returns the status from waitpid. */
int gct_wait_for_child(pid_t child);

/* Returns the exit status, or dies of the same signal. */
int gct_end_as_child_did(int wait_status);

#endif
