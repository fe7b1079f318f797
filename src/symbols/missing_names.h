/* Works out why native frames lack names or lines, so that a report can say what to do. */
#ifndef GCT_SYMBOLS_MISSING_NAMES_H
#define GCT_SYMBOLS_MISSING_NAMES_H

#include "symbols/address_space.h"

/* Whether better files would have told more about this frame, and a user might want to know it. */
bool gct_lacks_names(gct_binary *binary, const struct gct_source_place *place);

/* Adds the missing_names event for a file in which such a frame was found. `binary` may be NULL. */
void gct_explain_missing_names(const struct gct_mapping *mapping, gct_binary *binary,
                               struct gct_native_names *names);

#endif
