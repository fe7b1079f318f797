/* Whether an event is about a searched address or vtable. */
#ifndef GCT_EVENT_MATCH_H
#define GCT_EVENT_MATCH_H

#include "event/schema.h"

/* Searched values, in rising order. */
struct gct_needles {
    const uint64_t *values;
    size_t count;
};

/* How many needles are less than `value`. */
size_t gct_needles_below(struct gct_needles needles, uint64_t value);

/* Whether any needle lies from `first` to `last`, both included. */
bool gct_needles_within(struct gct_needles needles, uint64_t first, uint64_t last);

/* How ranges are worked out. All zero is the right way; sgen-grep-binprot has its own. */
struct gct_arithmetic {
    unsigned word_bits; /* if set, sums wrap at this width, and a size is a signed 32-bit number */
    bool is_signed;     /* for a range with a negative size */
};

/* The first of the event's rules that holds for one of the addresses, or NULL. */
const struct gct_rule *gct_match_rule(const struct gct_schema *schema,
                                      const struct gct_event *event, struct gct_needles addresses,
                                      struct gct_arithmetic arithmetic);

bool gct_match_vtable(const struct gct_schema *schema, const struct gct_event *event,
                      struct gct_needles vtables);

#endif
