/* Finds the files that repeat another byte for byte, so that they need not be analysed.
 *
 * SGen and MLPD files only grow at their end, so an earlier or a cut copy is a prefix of the whole.
 * Their headers and their first events cannot show that. A .gct file changes in place, and so
 * counts here only if it is equal to another; trace/copies.h deals with its other copies. */
#ifndef GCT_CLI_MANY_REPEATS_H
#define GCT_CLI_MANY_REPEATS_H

#include "cli/many/trace_source.h"

/* Sets `repeats` in each such source, and finds out whether one that is only a prefix is damaged.
 */
void gct_find_repeats(struct gct_trace_source *sources, size_t count, const gct_analysis *options);

#endif
