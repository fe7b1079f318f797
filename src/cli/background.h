/* Finds what a program has left running when it ended. */
#ifndef GCT_CLI_BACKGROUND_H
#define GCT_CLI_BACKGROUND_H

/* Returns the id of a process that started after this one with `variable` set to `value`, or 0. */
long gct_find_background_process(const char *variable, const char *value);

#endif
