/* Allocates and frees the cells of the collectors that never move an object. */
#include "malloc_heap.h"

#include "bugs.h"
#include "log.h"

#include <stdlib.h>

struct object *cells[MAX_OBJECTS];
size_t cell_count;

struct object *allocate_cell(enum kind kind, size_t length)
{
    size_t size = size_of(kind, length);
    for (size_t i = 0; i < cell_count; i++) {
        if (!is_object(cells[i]) && cells[i]->size == size)
            return initialize(cells[i], kind, length);
    }
    struct object *cell = malloc(size);
    require(cell && cell_count < MAX_OBJECTS, "there is no memory");
    cells[cell_count++] = cell;
    return initialize(cell, kind, length);
}

static void release(struct object *object)
{
    log_free(object);
    object->magic = 0;
}

void free_cell(struct object *object)
{
    release(object);
    if (strikes("double-free", object))
        release(object);
}

void free_all_cells(void)
{
    log_heap_destroy();
    for (size_t i = 0; i < cell_count; i++) {
        if (is_object(cells[i]))
            release(cells[i]);
    }
}
