/* Writes a trace as an SGen file, as far as the variant can hold it. */
#ifndef GCT_FORMAT_SGEN_WRITER_H
#define GCT_FORMAT_SGEN_WRITER_H

#include "format/sgen/variant.h"

#include <stdio.h>

/* All by kind. */
struct gct_sgen_losses {
    uint64_t no_entry[GCT_KIND_LIMIT]; /* events that the dialect has no entry for */
    uint64_t too_wide[GCT_KIND_LIMIT]; /* events with a value that their entry cannot hold */
    unsigned fields[GCT_KIND_LIMIT];   /* bit i: field i said something, and the entry lacks it */
    bool workers;                      /* some worker's number, or that it was one, is gone */
};

/* ferror tells whether it failed. */
void gct_sgen_write(gct_reader *reader, struct gct_sgen_variant variant, bool with_header,
                    FILE *file, struct gct_sgen_losses *losses);

#endif
