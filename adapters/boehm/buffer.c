/* Maps anonymous pages, and grows arrays by remapping them; see buffer.h. */
#include "buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_BYTES 16384U

void *gct_boehm_take_pages(size_t bytes)
{
    int saved = errno;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != MAP_FAILED)
        madvise(pages, bytes, MADV_NOHUGEPAGE);
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
}

void gct_boehm_return_pages(void *pages, size_t bytes)
{
    int saved = errno;
    if (pages)
        munmap(pages, bytes);
    errno = saved;
}

static bool grow(struct gct_boehm_buffer *buffer)
{
    int saved = errno;
    size_t bytes = buffer->items ? 2 * buffer->mapped_bytes : FIRST_BYTES;
    void *items = buffer->items ? mremap(buffer->items, buffer->mapped_bytes, bytes, MREMAP_MAYMOVE)
                                : gct_boehm_take_pages(bytes);
    errno = saved;
    if (!items || items == MAP_FAILED)
        return false;
    buffer->items = items;
    buffer->mapped_bytes = bytes;
    return true;
}

bool gct_boehm_append(struct gct_boehm_buffer *buffer, const void *item, size_t item_size)
{
    if ((buffer->count + 1) * item_size > buffer->mapped_bytes && !grow(buffer))
        return false;
    memcpy((char *)buffer->items + buffer->count++ * item_size, item, item_size);
    return true;
}

void gct_boehm_clear_buffer(struct gct_boehm_buffer *buffer)
{
    gct_boehm_return_pages(buffer->items, buffer->mapped_bytes);
    *buffer = (struct gct_boehm_buffer){0};
}
