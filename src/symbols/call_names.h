/* Names the calls in native stacks. */
#ifndef GCT_SYMBOLS_CALL_NAMES_H
#define GCT_SYMBOLS_CALL_NAMES_H

#include "symbols/found_names.h"
#include "symbols/frames.h"

typedef struct gct_call_search gct_call_search;

gct_call_search *gct_call_search_new(gct_address_space *space, gct_frame_finder *finder,
                                     struct gct_native_names *names);
void gct_call_search_free(gct_call_search *search);

/* Defines the frames of each native_frame event, as frame_events.h describes. */
void gct_name_calls(gct_call_search *search, gct_reader *reader);

#endif
