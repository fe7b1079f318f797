/* Finds the processes that a program has left running after it ended. */
#ifndef GCT_CLI_RECORD_BACKGROUND_H
#define GCT_CLI_RECORD_BACKGROUND_H

/* Returns the id of a process that started after this one with `variable` set to `value`, or 0. */
long gct_find_background_process(const char *variable, const char *value);

#endif
