/* An object's type is given as its vtable, and before version 15 as its class. */
#ifndef GCT_FORMAT_MLPD_TYPES_H
#define GCT_FORMAT_MLPD_TYPES_H

#include "format/mlpd/capture.h"

/* Adds a type_name to the extras for each load of the one or the other. */
void gct_mlpd_name_types(struct gct_mlpd_capture *capture, const GArray *notes);

#endif
