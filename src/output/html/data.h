/* Writes the page's results as JSON that is safe inside a script element, for script/data.js. */
#ifndef GCT_OUTPUT_HTML_DATA_H
#define GCT_OUTPUT_HTML_DATA_H

#include "report/page/page.h"

/* `out` holds the page so far, and the script is taken to follow. */
void gct_append_page_data(GString *out, const struct gct_page *page, size_t max_rows);

#endif
