/* Decides the variant of an SGen file, and describes the trace accordingly. */
#ifndef GCT_READ_SGEN_OPEN_H
#define GCT_READ_SGEN_OPEN_H

#include "read/sgen/codec.h"
#include "read/trace.h"

/* Builds the codec, and sets *header_bytes to the offset of the first entry. */
bool gct_sgen_open(struct gct_trace *trace, struct gct_sgen_codec *codec, size_t *header_bytes,
                   struct gct_error *error);

#endif
