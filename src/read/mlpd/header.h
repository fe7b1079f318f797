/* The header of an MLPD file. */
#ifndef GCT_READ_MLPD_HEADER_H
#define GCT_READ_MLPD_HEADER_H

#include "read/trace.h"

#define GCT_MLPD_FILE_MAGIC "\x01ZPM"
#define GCT_MLPD_MAGIC_BYTES 4U

/* Everything about a capture that affects how its records are decoded. */
struct gct_mlpd_layout {
    unsigned version;      /* of the data format */
    uint64_t pointer_mask; /* a 32-bit writer's differences wrap at its own width */
    uint64_t header_bytes;
    uint64_t first_time_base; /* of the first buffer */
    bool uses_vectors;        /* if false, only the portable loops run */
};

bool gct_mlpd_recognises(const uint8_t *head, size_t length);

/* Fills in the layout, except for `first_time_base`, and sets the trace's properties. */
bool gct_mlpd_read_header(struct gct_trace *trace, struct gct_mlpd_layout *layout,
                          struct gct_error *error);

/* Sets a property of the trace to a decimal number. */
void gct_mlpd_set_number(struct gct_trace *trace, const char *key, uint64_t number);

#endif
