/* Reads the header of a .gct file. The header consists of the preamble, which says where the chunks
 * are, and the description, which says what the events mean. */
#ifndef GCT_READ_GCT_HEADER_H
#define GCT_READ_GCT_HEADER_H

#include "container/wire.h"
#include "read/gct/chunks.h"
#include "read/gct/segment_copy.h"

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
    bool is_plain_copy;           /* see plain_copy.h; `preamble` then describes its sound part */
    bool has_dropped_segments;    /* of a plain copy, because they were reused */
    struct gct_segment_copy copy; /* of a running recording's segments */
    int segments_errno;           /* why that copy could not be made, or 0 */
    struct gct_chunk_map map;
    struct gct_wire_table wire;
    struct gct_translation translations[GCT_WIRE_KINDS];
};

bool gct_header_recognises(const uint8_t *head, size_t length);

/* Reads the header, and fills in the trace's properties and foreign kinds. Clear it even if this
 * fails. */
bool gct_header_read(struct gct_header *header, struct gct_trace *trace, struct gct_error *error);
void gct_header_clear(struct gct_header *header);

#endif
