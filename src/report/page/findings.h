/* The findings with which the HTML report opens. Each is a few sentences that a reader should see
 * first. Problems come first, and then the figures that stand out. */
#ifndef GCT_REPORT_PAGE_FINDINGS_H
#define GCT_REPORT_PAGE_FINDINGS_H

#include "report/page/analyses.h"

/* In the words of a finding, this stands for the next of its values. */
#define GCT_FINDING_PLACEHOLDER "{}"
#define GCT_FINDING_VALUES 6

enum gct_tone { GCT_TONE_FAULT, GCT_TONE_WARNING, GCT_TONE_PLAIN, GCT_TONE_SOUND };

struct gct_page_finding {
    enum gct_tone tone;
    const char *topic;
    const char *section; /* the id of the page's section that has the details */
    char *words;         /* options stand between backquotes */
    /* The values are kept apart from the words, so that the page can set them in another font. */
    struct gct_cell values[GCT_FINDING_VALUES];
};

/* Returns an array of struct gct_page_finding, whose values point into the analyses. */
GArray *gct_page_findings(const struct gct_page_analyses *analyses);

#endif
