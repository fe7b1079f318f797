/* The address ranges that a trace registers as holding roots, and a search for the range that
 * contains a given root.
 *
 * Ranges are registered and unregistered over time, and they may overlap. A look-up takes
 * logarithmic time. So does each range that begins or ends between one snapshot and the next. */
#ifndef GCT_ANALYZE_HEAP_ROOT_RANGES_H
#define GCT_ANALYZE_HEAP_ROOT_RANGES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gct_root_range {
    uint64_t start;
    uint64_t last; /* the last address in the range */
    uint64_t source;
    uint64_t key;
    const char *name;    /* NULL if this item only unregisters the earlier range at `start` */
    const char *meaning; /* what results call the range */
    bool is_bookkeeping;
    uint64_t first_entry;
    uint64_t last_entry;
};

typedef struct gct_root_ranges gct_root_ranges;

/* Takes ownership of an array of struct gct_root_range, which is in the order of the trace, and
 * works out each `last_entry`. A range lasts until the next one with the same start. */
gct_root_ranges *gct_root_ranges_new(GArray *registrations);
void gct_root_ranges_free(gct_root_ranges *ranges);

/* Selects the ranges that exist at any time between these entries. Look-ups see only those. */
void gct_root_ranges_select(gct_root_ranges *ranges, uint64_t first_entry, uint64_t last_entry);

/* Returns the selected range that contains the address, or NULL. If several do, the one with the
 * highest start wins. */
const struct gct_root_range *gct_root_range_around(const gct_root_ranges *ranges, uint64_t address);

#endif
