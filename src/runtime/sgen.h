/* What gctrail knows about SGen, Mono's collector, and about its binary protocol. */
#ifndef GCT_RUNTIME_SGEN_H
#define GCT_RUNTIME_SGEN_H

#include "trace/traits.h"

/* SGen keeps any larger object in a space of its own. */
#define GCT_SGEN_MAX_SMALL_BYTES 8000

#define GCT_SGEN_LARGE_BYTES 8000U /* an object above this size is a large object */

/* Whether the events are those of SGen's protocol, which has no levels and no names. They come from
 * an SGen file, or from the calls of <gctrail/sgen.h>. */
bool gct_is_sgen_trace(const gct_reader *reader);

/* Changes nothing if the trace has another origin. */
void gct_add_sgen_traits(const gct_reader *reader, struct gct_traits *traits);

#endif
