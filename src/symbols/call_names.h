/* Names the calls in native stacks, and the types that stand for native allocation sites. */
#ifndef GCT_SYMBOLS_CALL_NAMES_H
#define GCT_SYMBOLS_CALL_NAMES_H

#include "symbols/address_space.h"
#include "symbols/found_names.h"

/* Adds a method_name event for each native_frame, and a type_name event for each native_site. For
 * an inlined call, it also adds an inlined_in and a method_name for each function around it. */
void gct_name_calls(gct_reader *reader, gct_address_space *space, struct gct_native_names *names);

#endif
