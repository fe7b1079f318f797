/* Gives each row the bytes that it holds, and their lasting growth.
 *
 * With generations, an old object counts as held until a full collection finds it dead. So a row
 * has two histories. Growth of its live bytes, which full checks have proven, always counts. Growth
 * of its held bytes shows a leak long before the next full collection, and counts unless the last
 * one found that the row promotes garbage. */
#ifndef GCT_ANALYZE_LIVE_HOLDINGS_H
#define GCT_ANALYZE_LIVE_HOLDINGS_H

#include "analyze/live/rows.h"
#include "analyze/survivors/stream.h"

typedef struct gct_holdings gct_holdings;

/* `pauses` and `filter` are as for gct_sample_stream_new. */
gct_holdings *gct_holdings_new(const struct gct_context *context, gct_rows *rows,
                               const gct_pauses *pauses, gct_filter *filter);
void gct_holdings_free(gct_holdings *holdings);

/* The caller feeds this stream, but ends it through gct_holdings_end. */
gct_sample_stream *gct_holdings_stream(const gct_holdings *holdings);
void gct_holdings_end(gct_holdings *holdings);

/* Brings the holdings of all rows up to date. Returns false if no check has shown any. */
bool gct_holdings_update(gct_holdings *holdings);

/* After that and gct_rows_sum, this sets the row's held and live bytes and its growth. It returns
 * the row's part of the totals. */
struct gct_fates gct_holdings_show(const gct_holdings *holdings, const struct gct_row *row,
                                   uint64_t now_ns, struct gct_live_row *shown);

/* Returns the live bytes, or GCT_LIVE_UNKNOWN where `survivors` would not state them either. */
uint64_t gct_known_live_bytes(const gct_holdings *holdings, const struct gct_fates *fates);

#endif
