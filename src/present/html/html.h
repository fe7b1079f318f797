/* The HTML report: one file that holds its data, its scripts and its styles. */
#ifndef GCT_PRESENT_HTML_HTML_H
#define GCT_PRESENT_HTML_HTML_H

#include "analyze/page/page.h"

#include <stdio.h>

/* It takes under 5 MB whatever the trace. A table that is shown as one has at most `max_rows`. */
void gct_write_html(FILE *file, const struct gct_page *page, const char *title, size_t max_rows);

#endif
