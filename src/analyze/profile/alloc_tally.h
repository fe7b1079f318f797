/* Adds up allocations: counted where every one was recorded, and estimated from samples elsewhere.
 */
#ifndef GCT_ANALYZE_PROFILE_ALLOC_TALLY_H
#define GCT_ANALYZE_PROFILE_ALLOC_TALLY_H

#include "analyze/scan.h"
#include "analyze/table.h"

enum gct_allocs_by { GCT_ALLOCS_BY_TYPE, GCT_ALLOCS_BY_SITE, GCT_ALLOCS_BY_THREAD, GCT_ALLOCS_BYS };

typedef struct gct_alloc_tally gct_alloc_tally;

bool gct_trace_has_births(const struct gct_subject *subject);

gct_alloc_tally *gct_alloc_tally_new(const struct gct_subject *subject, enum gct_allocs_by by);
void gct_alloc_tally_free(gct_alloc_tally *tally);

void gct_alloc_tally_add_kinds(const gct_alloc_tally *tally, gct_filter *filter);

/* Whether its sites can only come from the open calls, as no allocation has a stack. */
bool gct_alloc_tally_needs_calls(const gct_alloc_tally *tally);

/* For each birth and sample in scope. `site` is NULL unless it needs calls, and must outlive it. */
void gct_alloc_tally_add(gct_alloc_tally *tally, const struct gct_event *event, const char *site);

/* Adds the totals, the rows by falling bytes, and the notices. */
void gct_alloc_tally_end(gct_alloc_tally *tally, struct gct_result *result);

/* Whether any part of the scope was recorded at the level that has no allocations. */
bool gct_level_was_gc_in_scope(const struct gct_subject *subject);

#endif
