/* Works out the variant of a file that has no header, by reading it as each in turn. */
#ifndef GCT_FORMAT_SGEN_DETECT_H
#define GCT_FORMAT_SGEN_DETECT_H

#include "format/sgen/variant.h"
#include "format/trace.h"

/* Returns the variants that fit the file and `wish` best, as struct gct_sgen_variant; none if it is
 * no SGen file. `alike` says whether they all give the same events. Among variants that do not, the
 * `likely` dialect wins. */
GArray *gct_sgen_detect(struct gct_trace *trace, struct gct_sgen_variant wish,
                        enum gct_sgen_dialect likely, bool *alike);

#endif
