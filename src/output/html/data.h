/* Writes the page's results as JSON that is safe inside a script element, for script/data.js. */
#ifndef GCT_OUTPUT_HTML_DATA_H
#define GCT_OUTPUT_HTML_DATA_H

#include "report/page/page.h"

/* Returns a name as the page shows it, which the caller frees. Control characters are escaped, and
 * the middle of a very long name is left out. */
char *gct_page_text(const char *text);

void gct_append_page_data(GString *out, const struct gct_page *page, size_t max_rows);

#endif
