/* The large space, whose objects belong to the old generation from the start and never move. Every
 * object gets a plot of the same size. That wastes only address space, because the pages that an
 * object does not touch take no memory. */
#include "heap.h"

enum { PLOT_BYTES = 128 * 1024 };

static struct gc_object *free_plots;
static size_t plots_touched, bytes_in_use;

static struct gc_object *plot_at(size_t index)
{
    return (struct gc_object *)(large_space.start + index * PLOT_BYTES);
}

struct gc_object *large_space_take(size_t size)
{
    if (size > PLOT_BYTES)
        die("an object is too large");
    struct gc_object *plot = free_plots;
    if (plot)
        free_plots = plot->next_free;
    else if (plots_touched < range_bytes(large_space) / PLOT_BYTES)
        plot = plot_at(plots_touched++);
    else
        die("the large space is full");
    bytes_in_use += size;
    return plot;
}

void large_space_sweep(void)
{
    for (size_t i = 0; i < plots_touched; i++) {
        struct gc_object *object = plot_at(i);
        if (object->state == MARKED) {
            object->state = UNMARKED;
        } else if (object->state == UNMARKED) {
            gct_emit_empty(object, object->size);
            bytes_in_use -= object->size;
            object->state = FREE;
            object->next_free = free_plots;
            free_plots = object;
        }
    }
}

size_t large_space_bytes(void)
{
    return bytes_in_use;
}
