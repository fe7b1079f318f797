/* The header with which v1 and v2 files begin. It is an entry too, but is not counted as one. */
#ifndef GCT_FORMAT_SGEN_HEADER_H
#define GCT_FORMAT_SGEN_HEADER_H

#include "format/sgen/codec.h"

#define GCT_SGEN_HEADER_BYTES 21U

/* Whether these bytes begin with a header, be it cut or damaged. */
bool gct_sgen_looks_like_header(const uint8_t *head, size_t length);

/* Fills in the variant that the header declares, or an error. */
bool gct_sgen_parse_header(const uint8_t *head, size_t length, struct gct_sgen_variant *variant,
                           struct gct_error *error);

/* Returns its length. */
size_t gct_sgen_encode_header(const struct gct_sgen_codec *codec,
                              uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES]);

#endif
