/* All that the HTML report shows, as one result for each part. A presenter may have room for only
 * the first rows of a table, so those are always the ones that matter most. */
#ifndef GCT_ANALYZE_PAGE_PAGE_H
#define GCT_ANALYZE_PAGE_PAGE_H

#include "analyze/scan.h"
#include "analyze/table.h"

enum gct_page_part {
    /* As the commands of these names give them. The last four are empty without their events. */
    GCT_PAGE_INFO,
    GCT_PAGE_REPORT,
    GCT_PAGE_PAUSES, /* with the longest first */
    GCT_PAGE_HEAP,   /* of the last whole snapshot */
    GCT_PAGE_WHY,    /* of all its types, with the most bytes first */
    GCT_PAGE_LEAKS,
    GCT_PAGE_CHECK,
    /* See the headers of these names. */
    GCT_PAGE_TIMELINE,
    GCT_PAGE_FLAMES,
    GCT_PAGE_ADVICE,
    GCT_PAGE_FINDINGS,
    GCT_PAGE_PARTS
};

struct gct_page {
    struct gct_result *parts[GCT_PAGE_PARTS];
};

/* It fills `report`, which is its part of that name and stays the caller's. */
struct gct_page gct_analyze_page(const struct gct_subject *subject, struct gct_result *report);
void gct_page_clear(struct gct_page *page);

static inline struct gct_cell gct_page_fact(const struct gct_page *page, enum gct_page_part part,
                                            const char *key)
{
    return gct_result_fact(page->parts[part], key);
}

static inline size_t gct_report_rows(const struct gct_page *page, const char *key)
{
    return gct_table_row_count(gct_result_table(page->parts[GCT_PAGE_REPORT], key));
}

static inline struct gct_cell gct_table_cell(const struct gct_table *table, size_t row,
                                             const char *key)
{
    return gct_table_row(table, row)[gct_table_column(table, key)];
}

/* Sizes in a damaged trace can be anything, and a whole must never be less than its part. */
static inline uint64_t gct_capped_sum(uint64_t a, uint64_t b)
{
    return a + MIN(b, UINT64_MAX - a);
}

#endif
