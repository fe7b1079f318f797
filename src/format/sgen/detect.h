/* Works out the variant of a file that has no header, by reading it as each in turn. */
#ifndef GCT_FORMAT_SGEN_DETECT_H
#define GCT_FORMAT_SGEN_DETECT_H

#include "format/sgen/variant.h"
#include "format/trace.h"

struct gct_sgen_findings {
    GArray *variants;     /* those that fit best; none if it is no SGen file. To be freed */
    bool alike;           /* they all give the same events */
    bool is_surely_trace; /* a reading meets no unknown id, or has much evidence for it */
    bool absent[256]; /* no entry begins with this byte, where the whole file had to be walked */
};

/* Only variants that `wish` allows are tried. Among several that fit, the `likely` dialect wins. */
struct gct_sgen_findings gct_sgen_detect(struct gct_trace *trace, struct gct_sgen_variant wish,
                                         enum gct_sgen_dialect likely);

#endif
