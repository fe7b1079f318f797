/* A heap whose objects come from malloc one by one. It keeps a freed cell for the next object of
 * that size, so addresses are reused and yet a dangling reference cannot crash a test. */
#ifndef COLLECTORS_MALLOC_HEAP_H
#define COLLECTORS_MALLOC_HEAP_H

#include "object.h"

/* Every cell, whether it holds an object or is free. */
extern struct object *cells[MAX_OBJECTS];
extern size_t cell_count;

struct object *allocate_cell(enum kind kind, size_t length);
void free_cell(struct object *object);
void free_all_cells(void);

#endif
