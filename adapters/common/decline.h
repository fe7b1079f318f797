/* For an adapter that finds, before the recorder starts, that it cannot record this process. */
#ifndef GCT_ADAPTERS_DECLINE_H
#define GCT_ADAPTERS_DECLINE_H

/* Gives the reason to `gctrail record`, which prints it once for the whole run and adds no guess of
 * its own. Without `record` it prints the reason itself. It needs only what any C library has. */
void gct_decline(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
