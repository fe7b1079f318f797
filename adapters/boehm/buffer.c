#include "buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_BYTES 65536U

static bool grow(struct gct_boehm_buffer *buffer)
{
    int saved = errno;
    size_t bytes = buffer->items ? 2 * buffer->mapped_bytes : FIRST_BYTES;
    void *items = buffer->items ? mremap(buffer->items, buffer->mapped_bytes, bytes, MREMAP_MAYMOVE)
                                : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    if (items == MAP_FAILED)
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
