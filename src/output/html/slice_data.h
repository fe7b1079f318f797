/* Writes the slices as JSON, for script/slices.js:
 *
 *     boundaries   the time at which each slice begins, and the time just after the last
 *     pauses       for each pause whose stretch has its boundaries, the entry and the first slice
 *     series       by their keys, each with
 *         sums     the names of the sums
 *         labels   a table, whose rows lack the cells of amounts and of columns without a type
 *         groups   for each key, a number that the keys of one row share
 *         cuts     for each key, a digit: 0 if its row is whole, 1 if only the slices in which it
 *                  has no cell may have lost some of it, and 2 if any slice may have
 *         nodes    instead of the last two, for each stack after the empty one: how many nodes
 *                  earlier its caller comes, and the row of its label
 *         cells    for each slice: twice the number of its cells, plus 1 if it has a remainder;
 * then the sums of the remainder, if any; then the key and the sums of each cell
 *
 * `nodes` and `cells` are numbers in LEB128, as base64. Keys are numbered anew for the page. */
#ifndef GCT_OUTPUT_HTML_SLICE_DATA_H
#define GCT_OUTPUT_HTML_SLICE_DATA_H

#include "output/html/encoder.h"
#include "report/page/slices.h"

/* Adds about `max_bytes` at most to `out` and `texts` together. `listed_pauses` is how many of the
 * longest pauses the page lists. Writes null if the run has no slices. */
void gct_encode_slices(GString *out, gct_page_texts *texts, const struct gct_page_slices *slices,
                       size_t listed_pauses, size_t max_bytes);

#endif
