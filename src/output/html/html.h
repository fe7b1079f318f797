/* The HTML report: one file that holds its data, its scripts and its styles. */
#ifndef GCT_OUTPUT_HTML_HTML_H
#define GCT_OUTPUT_HTML_HTML_H

#include "report/page/page.h"

#include <stdio.h>

/* The page takes under 5 MB for any trace. `max_rows` limits the tables that the page shows as
 * tables, but not those that it draws as charts. */
void gct_write_html(FILE *file, const struct gct_page *page, const char *title, size_t max_rows);

#endif
