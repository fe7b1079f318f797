/* Tells the user which traces a run has left, and which process each comes from. */
#ifndef GCT_CLI_RECORD_LISTING_H
#define GCT_CLI_RECORD_LISTING_H

#include <glib.h>

/* Compares two struct gct_run_trace. It puts the main trace first and then those of crashes, so
 * that a shortened list still has them. */
int gct_compare_for_listing(const void *left, const void *right);

/* `traces` is sorted in that way, and `output` is the main trace's path as the user gave it. */
void gct_tell_run_traces(const GList *traces, const char *output);

#endif
