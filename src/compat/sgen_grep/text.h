/* Prints the output of sgen-grep-binprot, byte for byte. */
#ifndef GCT_COMPAT_SGEN_GREP_TEXT_H
#define GCT_COMPAT_SGEN_GREP_TEXT_H

#include "compat/sgen_grep/pause_times.h"
#include "compat/sgen_grep/releases.h"
#include "compat/sgen_grep/search.h"

#include <stdio.h>

typedef struct gct_sgen_printer gct_sgen_printer;

/* Free the printer with g_free. */
gct_sgen_printer *gct_sgen_printer_new(FILE *file, const struct gct_sgen_release *release,
                                       const struct gct_sgen_query *query);

/* The `state` of these two is a printer. */
gct_sgen_row_sink gct_sgen_print_rows;
gct_sgen_pause_sink gct_sgen_print_pause;

#endif
