/* Reads a file's preamble and description: where its chunks are, and what its events mean. */
#ifndef GCT_FORMAT_GCT_HEADER_H
#define GCT_FORMAT_GCT_HEADER_H

#include "format/gct/chunks.h"
#include "format/gct/wire.h"

/* How the events of one kind in the file become the reader's. They are matched by name, so a file
 * may have fewer fields than this release knows, or more. */
struct gct_translation {
    uint16_t kind;
    uint16_t present;
    uint8_t targets[GCT_MAX_FIELDS]; /* for each stored field; GCT_MAX_FIELDS if it is unknown */
    gct_value blank[GCT_MAX_FIELDS]; /* what absent fields read as */
};

struct gct_header {
    bool has_preamble; /* false if both copies are damaged */
    struct gct_preamble preamble;
    struct gct_chunk_map map;
    struct gct_wire_table wire;
    struct gct_translation translations[GCT_WIRE_KINDS];
};

bool gct_header_recognises(const uint8_t *head, size_t length);

/* Also fills in the trace's properties and foreign kinds. */
bool gct_header_read(struct gct_header *header, struct gct_trace *trace, struct gct_error *error);

#endif
