/* Finds the size of the program's largest weak table: a table of ephemerons, whose values live only
 * as long as their keys. A collector has to go through all of such a table in every collection.
 *
 * No runtime reports the size. But a table keeps its entries in an array of a known type, and a
 * large array is always sampled. A heap snapshot also lists the entries of all tables. */
#ifndef GCT_ANALYZE_CULPRITS_WEAK_TABLES_H
#define GCT_ANALYZE_CULPRITS_WEAK_TABLES_H

#include "trace/driver.h"

struct gct_weak_array {
    uint64_t entry; /* of its allocation */
    uint64_t slots;
    const struct gct_location *site; /* or NULL */
};

typedef struct gct_weak_tables {
    const struct gct_context *context;
    GArray *arrays;   /* of struct gct_weak_array: each that was larger than all before it */
    uint64_t entries; /* the most that one snapshot has */

    uint64_t entries_so_far; /* private: those of the snapshot that is being read */
    GArray *vtables;         /* private */
} gct_weak_tables;

/* This covers the whole trace, since a table may be older than the scope. */
gct_weak_tables *gct_weak_tables_collect(gct_driver *driver);
void gct_weak_tables_free(gct_weak_tables *tables);

/* Returns the largest array that was allocated before this entry, or NULL. */
const struct gct_weak_array *gct_weak_array_before(const gct_weak_tables *tables, uint64_t entry);

/* Returns how many slots the collector may have had to go through at this entry. */
uint64_t gct_weak_slots_at(const gct_weak_tables *tables, uint64_t entry);

#endif
