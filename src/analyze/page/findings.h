/* What a reader should know first, in sentences: what is wrong, then what stands out. */
#ifndef GCT_ANALYZE_PAGE_FINDINGS_H
#define GCT_ANALYZE_PAGE_FINDINGS_H

#include "analyze/page/page.h"
#include "analyze/snapshot/snapshots.h"

/* In the words of a finding, this stands for the next of its values. */
#define GCT_FINDING_GAP "{}"
#define GCT_FINDING_VALUES 6

/* The columns of its one table. */
enum gct_finding_column {
    GCT_FINDING_TONE,    /* "fault", "warning", "sound" or "plain" */
    GCT_FINDING_SECTION, /* the id of the section that has the details */
    GCT_FINDING_TOPIC,
    GCT_FINDING_WORDS, /* with options in backquotes */
    GCT_FINDING_FIRST_VALUE,
    GCT_FINDING_COLUMNS = GCT_FINDING_FIRST_VALUE + GCT_FINDING_VALUES
};

/* It needs every other part of the page. */
void gct_add_findings(const struct gct_subject *subject, const gct_snapshots *snapshots,
                      const struct gct_page *page);

#endif
