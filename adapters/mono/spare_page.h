/* Offsets the main cost of SGen's log. SGen keeps a pause's lines in a page that it maps for them,
 * and unmaps once it has written them. That takes several microseconds, which is over 2% of the
 * time of a program that only allocates; see `frequent_pauses` in bench/mono_cost.py.
 *
 * So once in each pause, we answer SGen's request for a page with one that stays mapped. It asks
 * for several, and saving any one of them leaves the pause as long as it would be without the log.
 */
#ifndef GCT_MONO_SPARE_PAGE_H
#define GCT_MONO_SPARE_PAGE_H

#include <stdbool.h>

void gct_mono_prepare_spare_page(void);

/* The collecting thread offers the page as a pause begins, and withdraws the offer as it ends. */
void gct_mono_offer_spare_page(bool is_offered);

#endif
