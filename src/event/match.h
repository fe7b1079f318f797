/* Tests whether an event is about one of the addresses or vtables that a search looks for. */
#ifndef GCT_EVENT_MATCH_H
#define GCT_EVENT_MATCH_H

#include "event/schema.h"

/* The values that a search looks for, in ascending order. */
struct gct_sorted_values {
    const uint64_t *values;
    size_t count;
};

/* Returns how many of the values are less than `value`. */
size_t gct_count_values_below(struct gct_sorted_values sorted, uint64_t value);

/* Returns whether any of the values is at least `first` and at most `last`. */
bool gct_any_value_within(struct gct_sorted_values sorted, uint64_t first, uint64_t last);

/* How the end of a range is computed. All zeros selects exact 64-bit arithmetic. The other settings
 * let sgen-grep-binprot reproduce the results of Mono's own program. */
struct gct_arithmetic {
    unsigned word_bits; /* if not 0, sums wrap at this width, and sizes are signed 32-bit numbers */
    bool is_signed;     /* whether the ends of a range of negative size compare as signed */
};

/* Returns the first of the event's match rules that holds for one of the addresses, or NULL. */
const struct gct_rule *gct_match_rule(const struct gct_schema *schema,
                                      const struct gct_event *event,
                                      struct gct_sorted_values addresses,
                                      struct gct_arithmetic arithmetic);

bool gct_match_vtable(const struct gct_schema *schema, const struct gct_event *event,
                      struct gct_sorted_values vtables);

#endif
