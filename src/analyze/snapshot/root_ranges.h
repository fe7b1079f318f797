/* The ranges of root slots that a trace registers, and which of them holds a given slot.
 *
 * Ranges come and go, and may overlap. Both a look-up and the change from one snapshot to the next
 * take logarithmic time for each range involved, however the ranges nest. */
#ifndef GCT_ANALYZE_SNAPSHOT_ROOT_RANGES_H
#define GCT_ANALYZE_SNAPSHOT_ROOT_RANGES_H

#include <glib.h>
#include <stdint.h>

struct gct_root_range {
    uint64_t start;
    uint64_t last; /* address */
    uint64_t source;
    uint64_t key;
    const char *name; /* NULL if this only ends the range before it at `start` */
    uint64_t first_entry;
    uint64_t last_entry;
};

typedef struct gct_root_ranges gct_root_ranges;

/* Takes over an array of struct gct_root_range in the order of the trace, and works out each
 * `last_entry`: a range lasts until the next one with the same start. */
gct_root_ranges *gct_root_ranges_new(GArray *registrations);
void gct_root_ranges_free(gct_root_ranges *ranges);

/* Look-ups then consider the ranges that exist at any time between these entries. */
void gct_root_ranges_select(gct_root_ranges *ranges, uint64_t first_entry, uint64_t last_entry);

/* Of the selected ranges that hold the address, the one that starts last. NULL if there is none. */
const struct gct_root_range *gct_root_range_around(const gct_root_ranges *ranges, uint64_t address);

#endif
