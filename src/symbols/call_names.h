/* Names the calls in native stacks. */
#ifndef GCT_SYMBOLS_CALL_NAMES_H
#define GCT_SYMBOLS_CALL_NAMES_H

#include "symbols/found_names.h"
#include "symbols/frames.h"

/* Defines the frames of each native_frame event, as frame_events.h describes. */
void gct_name_calls(gct_reader *reader, gct_address_space *space, gct_frame_finder *finder,
                    struct gct_native_names *names);

#endif
