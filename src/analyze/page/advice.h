/* For each thing that the page cannot show, a fact that says why and how to record it. Its key
 * names the thing, and its text has options in backquotes. */
#ifndef GCT_ANALYZE_PAGE_ADVICE_H
#define GCT_ANALYZE_PAGE_ADVICE_H

#include "analyze/page/page.h"
#include "analyze/snapshot/snapshots.h"

/* It needs every part of the page but the findings. */
void gct_add_advice(const struct gct_subject *subject, const gct_snapshots *snapshots,
                    const struct gct_page *page);

#endif
