/* Running a program so that, to the outside, this process is that program. */
#ifndef GCT_CLI_CHILD_H
#define GCT_CLI_CHILD_H

#include <stdbool.h>

/* Runs it to its end, passing on the signals that we are sent. Fills in a status as waitpid does,
 * also if the program could not start; then it says why and returns false. */
bool gct_run_child(char **arguments, char **environment, int *wait_status);

/* Returns the exit status, or dies of the same signal. */
int gct_end_as_child_did(int wait_status);

#endif
