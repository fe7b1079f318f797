/* Names the native addresses in CPU samples. */
#ifndef GCT_SYMBOLS_SAMPLE_NAMES_H
#define GCT_SYMBOLS_SAMPLE_NAMES_H

#include "symbols/found_names.h"
#include "symbols/frames.h"

typedef struct gct_sample_search gct_sample_search;

gct_sample_search *gct_sample_search_new(gct_address_space *space, gct_frame_finder *finder,
                                         struct gct_native_names *names);
void gct_sample_search_free(gct_sample_search *search);

/* Adds a sampled_address with its frames for each address, and a native_symbol for each function.
 * They have the time of their native_module event, so that a look-up by time distinguishes modules
 * that had the same address. Where a module was unmapped, the address gets the frame 0. */
void gct_name_samples(gct_sample_search *search, gct_reader *reader);

#endif
