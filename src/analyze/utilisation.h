/* Minimum mutator utilisation (Cheng and Blelloch, 2001): the least share of any window of a given
 * length that is left to the program. */
#ifndef GCT_ANALYZE_UTILISATION_H
#define GCT_ANALYZE_UTILISATION_H

#include "analyze/pause_list.h"

/* The window must not be empty, nor longer than the list's span. */
double gct_minimum_utilisation(const struct gct_pause_list *list, uint64_t window_ns);

#endif
