/* sgen-grep-binprot's output, byte for byte. */
#ifndef GCT_PRESENT_SGEN_TEXT_H
#define GCT_PRESENT_SGEN_TEXT_H

#include "analyze/sgen_pause_times.h"
#include "analyze/sgen_search.h"
#include "present/sgen_readers.h"

#include <stdio.h>

typedef struct gct_sgen_printer gct_sgen_printer;

/* Free it with g_free. */
gct_sgen_printer *gct_sgen_printer_new(FILE *file, const struct gct_sgen_reader *reader,
                                       const struct gct_sgen_query *query);

/* Their state is a printer. */
gct_sgen_row_sink gct_sgen_print_rows;
gct_sgen_pause_sink gct_sgen_print_pause;

#endif
