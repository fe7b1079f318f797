/* What `record` does to a trace once its process has ended. */
#ifndef GCT_CLI_ADD_SYMBOLS_H
#define GCT_CLI_ADD_SYMBOLS_H

/* Replaces the trace by a copy with the names of its native code, if it has any. On a failure it
 * says why, and the trace stays as it is. */
void gct_add_symbols(const char *path);

#endif
