/* The header of an MLPD file. */
#ifndef GCT_FORMAT_MLPD_HEADER_H
#define GCT_FORMAT_MLPD_HEADER_H

#include "format/trace.h"

#define GCT_MLPD_FILE_MAGIC "\x01ZPM"
#define GCT_MLPD_MAGIC_BYTES 4U

/* All that decoding depends on. */
struct gct_mlpd_layout {
    unsigned version;      /* of the data */
    uint64_t pointer_mask; /* a 32-bit writer's differences wrap at its own width */
    uint64_t header_bytes;
    uint64_t first_time_base; /* of the first buffer */
    bool uses_vectors;        /* else only the portable loops run */
};

bool gct_mlpd_recognises(const uint8_t *head, size_t length);

/* Also sets the trace's properties. It leaves `first_time_base` at 0. */
bool gct_mlpd_read_header(struct gct_trace *trace, struct gct_mlpd_layout *layout,
                          struct gct_error *error);

void gct_mlpd_set_number(struct gct_trace *trace, const char *key, uint64_t number);

#endif
