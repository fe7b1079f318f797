/* Measures how much of one snapshot a later snapshot has lost, without loading either.
 *
 * The sizes of the objects are added up by type. A type that has shrunk counts in full, however
 * much other types have grown, and one huge array counts by its size. */
#ifndef GCT_ANALYZE_HEAP_TYPE_LOSSES_H
#define GCT_ANALYZE_HEAP_TYPE_LOSSES_H

#include "base/numbering.h"

#include <gctrail/read.h>

struct gct_type_size {
    uint64_t vtable;
    uint64_t bytes;
};

struct gct_type_sizes {
    gct_keyed_array by_vtable; /* of struct gct_type_size */
    uint64_t total;
};

struct gct_type_sizes gct_type_sizes_new(void);
void gct_type_sizes_clear(struct gct_type_sizes *sizes);
void gct_type_sizes_add(struct gct_type_sizes *sizes,
                        const struct gct_snapshot_object_fields *object);

/* Whether `later` lacks enough of what `earlier` held to give a false picture of the program. */
bool gct_has_lost_much(const struct gct_type_sizes *earlier, const struct gct_type_sizes *later);

#endif
