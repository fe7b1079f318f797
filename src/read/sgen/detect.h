/* Detects the variant of an SGen file that has no header, by trying to read it as each variant. */
#ifndef GCT_READ_SGEN_DETECT_H
#define GCT_READ_SGEN_DETECT_H

#include "read/sgen/variant.h"
#include "read/trace.h"

struct gct_sgen_detection {
    /* The variants that fit best, or none if this is no SGen file; the caller frees the array. */
    GArray *variants;
    bool alike;           /* all those variants give the same events */
    bool is_surely_trace; /* some variant meets no unknown id, or finds many plausible entries */
    bool absent[256]; /* no entry begins with this byte; known only if the whole file was read */
};

/* Tries only the variants that `constraint` allows. If several fit, those of the `likely` dialect
 * win. */
struct gct_sgen_detection gct_sgen_detect(struct gct_trace *trace,
                                          struct gct_sgen_variant constraint,
                                          enum gct_sgen_dialect likely);

#endif
