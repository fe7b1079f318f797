/* The addresses that a replay watches. A replay with a watch keeps only the objects at those
 * addresses, so its memory does not grow with the number of objects in the trace. It is right about
 * the watched addresses, and about no others. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_WATCH_H
#define GCT_ANALYZE_REPLAY_MODEL_WATCH_H

#include "analyze/replay/model/heap_model.h"
#include "event/match.h"

/* The watched addresses are those in either member. If both are empty, there is no watch. */
struct gct_watch {
    struct gct_address_range range;
    struct gct_sorted_values addresses;
};

/* Whether the event can create or change an object that the model has to keep. */
bool gct_watch_needs(const struct gct_watch *watch, const struct gct_heap_model *model,
                     const struct gct_event *event);

/* Removes the objects that are not watched, without calling the model's observer. */
void gct_forget_unwatched(const struct gct_watch *watch, struct gct_heap_model *model);

/* Sorts an array of uint64_t and removes its duplicates. The result points into the array. */
struct gct_sorted_values gct_sort_addresses(GArray *addresses);

#endif
