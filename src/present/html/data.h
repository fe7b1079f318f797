/* The page's results as JSON that is safe inside a script element; script/data.js reads it. */
#ifndef GCT_PRESENT_HTML_DATA_H
#define GCT_PRESENT_HTML_DATA_H

#include "analyze/page/page.h"

/* A name as the page shows it: inert, and without its middle if it is very long. To be freed. */
char *gct_page_text(const char *text);

void gct_append_page_data(GString *out, const struct gct_page *page, size_t max_rows);

#endif
