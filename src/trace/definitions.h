/* The definitions of one sort of id in a trace, such as methods, in a table that can grow.
 *
 * A runtime may reuse an id, so each look-up also takes an entry. The id then means what its latest
 * definition up to that entry says or, if there is none yet, what its first one says. */
#ifndef GCT_TRACE_DEFINITIONS_H
#define GCT_TRACE_DEFINITIONS_H

#include "base/numbering.h"

/* The entry of a definition that the trace lacks, and that was looked up in this machine's files.
 * It stands in for one that `record` would have put at the end. */
#define GCT_LOOKED_UP UINT64_MAX

/* The first member of every item of a table. */
struct gct_definition {
    uint64_t id;
    uint64_t entry;
};

/* The item for an id that only has a name. */
struct gct_defined_text {
    struct gct_definition definition;
    const char *text;
};

/* The id has this name from `first_entry` to `last_entry`. */
struct gct_name {
    const char *text; /* NULL if the trace does not name the id */
    uint64_t first_entry;
    uint64_t last_entry;
};

struct gct_definitions {
    GArray *items; /* in the order in which they were added */
    size_t item_size;
    /* These give the index of an id's first item. A trace can have millions of stacks, which are
     * numbered from 1. An array for them takes a tenth of the memory of a hash table. */
    GArray *numbered;
    gct_keyed_array hashed;
    gct_keyed_array reused; /* for an id with several items, a GArray of all their indexes */
};

struct gct_definitions gct_definitions_new(size_t item_size);
void gct_definitions_clear(struct gct_definitions *all);

/* Copies the item. The definitions of one id must be added in the order of their entries. Pointers
 * to items are valid until the next one is added. */
void *gct_define(struct gct_definitions *all, const void *item);

void gct_definitions_remove_looked_up(struct gct_definitions *all);

static inline void *gct_definition_at(const struct gct_definitions *all, size_t index)
{
    return all->items->data + index * all->item_size;
}

static inline size_t gct_index_of_definition(const struct gct_definitions *all, const void *item)
{
    return (size_t)((const char *)item - all->items->data) / all->item_size;
}

/* These return NULL for an unknown id. */
static inline void *gct_first_definition(const struct gct_definitions *all, uint64_t id)
{
    const guint *index = id - 1 < all->numbered->len ? &g_array_index(all->numbered, guint, id - 1)
                                                     : gct_keyed_find(&all->hashed, id);
    return index ? gct_definition_at(all, *index) : NULL;
}

void *gct_find_definition(const struct gct_definitions *all, uint64_t id, uint64_t entry);

/* This also sets the range of `name` to the entries for which the result is the same. */
void *gct_find_definition_and_range(const struct gct_definitions *all, uint64_t id, uint64_t entry,
                                    struct gct_name *name);

/* For a table of struct gct_defined_text. */
struct gct_name gct_find_defined_text(const struct gct_definitions *all, uint64_t id,
                                      uint64_t entry);

#endif
