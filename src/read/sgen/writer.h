/* Writes a trace as an SGen file, as far as the variant can hold it. */
#ifndef GCT_READ_SGEN_WRITER_H
#define GCT_READ_SGEN_WRITER_H

#include "read/sgen/variant.h"

#include <stdio.h>

/* What could not be written. The arrays are indexed by kind. */
struct gct_sgen_losses {
    uint64_t no_entry[GCT_KIND_LIMIT]; /* events that the dialect has no entry for */
    uint64_t too_wide[GCT_KIND_LIMIT]; /* events with a value that their entry cannot hold */
    unsigned fields[GCT_KIND_LIMIT]; /* bit i is set if field i was not 0, and the entry lacks it */
    bool workers;                    /* some event's worker number was too high for the dialect */
};

/* Use ferror on the file to find out whether writing has failed. */
void gct_sgen_write(gct_reader *reader, struct gct_sgen_variant variant, bool with_header,
                    FILE *file, struct gct_sgen_losses *losses);

#endif
