/* Names the calls in native stacks, and the types that stand for native allocation sites. */
#ifndef GCT_SYMBOLS_CALL_NAMES_H
#define GCT_SYMBOLS_CALL_NAMES_H

#include "symbols/found_names.h"
#include "symbols/frames.h"

/* Defines the frames of each native_frame as frame_events.h describes, and adds a type_name event
 * for each native_site. */
void gct_name_calls(gct_reader *reader, gct_address_space *space, gct_frame_finder *finder,
                    struct gct_native_names *names);

#endif
