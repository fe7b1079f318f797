/* Names for the global variables that are roots in a snapshot. */
#ifndef GCT_SYMBOLS_VARIABLE_NAMES_H
#define GCT_SYMBOLS_VARIABLE_NAMES_H

#include "symbols/address_space.h"
#include "symbols/found_names.h"

/* Adds a variable_name event for each such variable, once for every root range that it is in. */
void gct_name_variables(gct_reader *reader, gct_address_space *space,
                        struct gct_native_names *names);

#endif
