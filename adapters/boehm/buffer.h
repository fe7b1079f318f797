/* A growing array that can be used with the world stopped, when malloc cannot. */
#ifndef GCT_BOEHM_BUFFER_H
#define GCT_BOEHM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty one. */
struct gct_boehm_buffer {
    void *items;
    size_t count;
    size_t mapped_bytes;
};

/* False if there is no memory. */
bool gct_boehm_append(struct gct_boehm_buffer *buffer, const void *item, size_t item_size);

#endif
