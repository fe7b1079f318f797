/* Decides the variant of an SGen file, and describes the trace accordingly. */
#ifndef GCT_FORMAT_SGEN_OPEN_H
#define GCT_FORMAT_SGEN_OPEN_H

#include "format/sgen/codec.h"
#include "format/trace.h"

/* `header_bytes` gets the offset of the first entry. */
bool gct_sgen_open(struct gct_trace *trace, struct gct_sgen_codec *codec, size_t *header_bytes,
                   struct gct_error *error);

#endif
