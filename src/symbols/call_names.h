/* Names for the calls in native stacks, and for the types that stand for them. */
#ifndef GCT_SYMBOLS_CALL_NAMES_H
#define GCT_SYMBOLS_CALL_NAMES_H

#include "symbols/address_space.h"
#include "symbols/native_names.h"

/* Adds a method_name for each native_frame and for what it is inlined_in, and a type_name for each
 * native_site. */
void gct_name_calls(gct_reader *reader, gct_address_space *space, struct gct_native_names *names);

#endif
