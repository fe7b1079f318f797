/* Runs a program so that `record` behaves like that program to the outside: signals reach the
 * program, and `record` ends in the same way as it does. */
#ifndef GCT_CLI_RECORD_CHILD_H
#define GCT_CLI_RECORD_CHILD_H

#include <sys/types.h>

/* Starts the program, and blocks the signals that are to be forwarded. If the program cannot start,
 * this prints the reason, fills in a status as waitpid would, and returns 0. */
pid_t gct_start_child(char **arguments, char **environment, int *wait_status);

/* Forwards signals to the child until it has ended. Returns its status from waitpid. */
int gct_wait_for_child(pid_t child);

/* Returns the child's exit status. If a signal killed the child, this raises the same signal. */
int gct_end_as_child_did(int wait_status);

#endif
