/* The header at the start of a v1 or v2 file. It has the form of an entry, but gets no entry
 * number. */
#ifndef GCT_READ_SGEN_HEADER_H
#define GCT_READ_SGEN_HEADER_H

#include "read/sgen/codec.h"

#define GCT_SGEN_HEADER_BYTES 21U

/* Whether these bytes begin with a header, even one that is cut or damaged. */
bool gct_sgen_looks_like_header(const uint8_t *head, size_t length);

/* Fills in the variant that the header declares. Returns false, after filling in *error, if the
 * header is unusable. */
bool gct_sgen_parse_header(const uint8_t *head, size_t length, struct gct_sgen_variant *variant,
                           struct gct_error *error);

/* Writes the header for the codec's variant, and returns its length. */
size_t gct_sgen_encode_header(const struct gct_sgen_codec *codec,
                              uint8_t entry[GCT_SGEN_MAX_ENTRY_BYTES]);

#endif
