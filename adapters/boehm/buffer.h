/* Pages and growing arrays that do not come from malloc, and so can be allocated while the world is
 * stopped. None of these functions changes errno. */
#ifndef GCT_BOEHM_BUFFER_H
#define GCT_BOEHM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

/* Returns zeroed memory, or NULL. A page takes physical memory only once it is written. */
void *gct_boehm_take_pages(size_t bytes);

/* `pages` may be NULL. */
void gct_boehm_return_pages(void *pages, size_t bytes);

/* A growing array. One that is all zeros is empty. */
struct gct_boehm_buffer {
    void *items;
    size_t count;
    size_t mapped_bytes;
};

/* Returns false if there is no memory. */
bool gct_boehm_append(struct gct_boehm_buffer *buffer, const void *item, size_t item_size);

/* Empties the buffer and gives its memory back. */
void gct_boehm_clear_buffer(struct gct_boehm_buffer *buffer);

#endif
