/* Finds the frames that a native address stands for, with their names, lines and roles. Calls in
 * stacks and addresses in CPU samples are both named here. */
#ifndef GCT_SYMBOLS_FRAMES_H
#define GCT_SYMBOLS_FRAMES_H

#include "symbols/address_space.h"

typedef struct gct_frame_finder gct_frame_finder;

/* The finder adds a missing_names event to `names` for each file that leaves a frame incomplete. */
gct_frame_finder *gct_frame_finder_new(gct_address_space *space, struct gct_native_names *names);
void gct_frame_finder_free(gct_frame_finder *finder);

/* Returns at least one struct gct_source_place, innermost first. The array is valid until the next
 * call, and its texts as long as the finder. Code without a symbol is called `unnamed`. */
const GArray *gct_find_frames(gct_frame_finder *finder, const struct gct_mapping *mapping,
                              uint64_t offset, const char *unnamed);

#endif
