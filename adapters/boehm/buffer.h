/* Pages and growing arrays that can be had with the world stopped, when malloc cannot be called.
 * None of these functions changes errno. */
#ifndef GCT_BOEHM_BUFFER_H
#define GCT_BOEHM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* Returns zeroed memory, or NULL. Only the pages that are written take any room. */
void *gct_boehm_take_pages(size_t bytes);

/* `pages` may be NULL. */
void gct_boehm_return_pages(void *pages, size_t bytes);

/* All zeros is an empty one. */
struct gct_boehm_buffer {
    void *items;
    size_t count;
    size_t mapped_bytes;
};

/* False if there is no memory. */
bool gct_boehm_append(struct gct_boehm_buffer *buffer, const void *item, size_t item_size);

/* Empties the buffer and gives its memory back. */
void gct_boehm_clear_buffer(struct gct_boehm_buffer *buffer);

#endif
