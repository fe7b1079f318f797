/* The type of every object, by its address, as it is born and moves. Neighbours are born and moved
 * together, so they are kept together: a hash table missed the cache at each of them. */
#ifndef GCT_ANALYZE_PROFILE_OBJECT_TYPES_H
#define GCT_ANALYZE_PROFILE_OBJECT_TYPES_H

#include <stdint.h>

typedef struct gct_object_types gct_object_types;

gct_object_types *gct_object_types_new(void);
void gct_object_types_free(gct_object_types *types);

/* `name` may be NULL, and must outlive the table. */
void gct_object_types_set(gct_object_types *types, uint64_t address, const char *name);
void gct_object_types_move(gct_object_types *types, uint64_t from, uint64_t to);

/* NULL if it is unknown. */
const char *gct_object_types_find(const gct_object_types *types, uint64_t address);

#endif
