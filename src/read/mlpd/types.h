/* Finds the names of types. A record gives an object's type as its vtable, or before version 15 as
 * its class. */
#ifndef GCT_READ_MLPD_TYPES_H
#define GCT_READ_MLPD_TYPES_H

#include "read/mlpd/capture.h"

/* Derives a type_name event from each load of a vtable, or before version 15 of a class. */
void gct_mlpd_name_types(struct gct_mlpd_capture *capture, const GArray *notes);

#endif
