/* The addresses that a replay is asked about. The heap then keeps only the objects at those
 * addresses, so that its memory does not grow with the number of objects in the trace. */
#ifndef GCT_ANALYZE_MODEL_FOCUS_H
#define GCT_ANALYZE_MODEL_FOCUS_H

#include "analyze/model/heap.h"
#include "event/match.h"

/* Either member may be empty. */
struct gct_focus {
    struct gct_extent range;
    struct gct_needles addresses;
};

/* Whether the event can create or change an object that the heap has to keep. */
bool gct_focus_needs(const struct gct_focus *focus, const struct gct_heap *heap,
                     const struct gct_event *event);

/* Drops the objects that are out of focus, without telling the heap's observer. */
void gct_focus_forget_others(const struct gct_focus *focus, struct gct_heap *heap);

/* Sorts an array of uint64_t and removes its duplicates. The result points into the array. */
struct gct_needles gct_sort_addresses(GArray *addresses);

#endif
