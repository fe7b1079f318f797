/* Reads the header of a .gct file. The header consists of the preamble, which says where the chunks
 * are, and the description, which says what the events mean. */
#ifndef GCT_READ_GCT_HEADER_H
#define GCT_READ_GCT_HEADER_H

#include "container/wire.h"
#include "read/gct/chunks.h"

/* Maps one kind of event in the file to the reader's kind. Kinds and fields are matched by name, so
 * a file may have fewer fields than this release knows, or more. */
struct gct_translation {
    uint16_t kind;
    uint16_t present;
    /* The reader's index for each stored field, or GCT_MAX_FIELDS if it is unknown. */
    uint8_t targets[GCT_MAX_FIELDS];
    gct_value blank[GCT_MAX_FIELDS]; /* the values of the fields that the file lacks */
};

struct gct_header {
    bool has_preamble; /* false if both copies are damaged */
    struct gct_preamble preamble;
    struct gct_chunk_map map;
    struct gct_wire_table wire;
    struct gct_translation translations[GCT_WIRE_KINDS];
};

bool gct_header_recognises(const uint8_t *head, size_t length);

/* Whether the fields of an intact preamble agree with each other. */
bool gct_preamble_is_plausible(const struct gct_preamble *preamble);

/* Reads the header, and fills in the trace's properties and foreign kinds. */
bool gct_header_read(struct gct_header *header, struct gct_trace *trace, struct gct_error *error);

#endif
