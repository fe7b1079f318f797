/* Maps expressions to places; see places.h. The map has a word for each 16 bytes of the memory that
 * holds expressions, none of which is smaller. Unlike a hash table it never moves, so a signal
 * handler can read it, and filling it is a walk through neighbouring words. */
#include "places.h"

#include "../../buffer.h"
#include "../../libgc.h"

#include <stdatomic.h>
#include <string.h>

#define ADDRESS_BITS 47
#define REGION_BITS 26
#define GRANULE_BITS 4
#define CHUNK_BYTES 65536U
#define MAX_NAME_PARTS 4

struct region {
    const struct gct_nix_place *_Atomic places[1U << (REGION_BITS - GRANULE_BITS)];
};

static struct region *_Atomic *regions;

static GCT_BOEHM_THREAD_LOCAL char *unused_memory;
static GCT_BOEHM_THREAD_LOCAL size_t unused_bytes;

bool gct_nix_prepare_places(void)
{
    regions = gct_boehm_take_pages(sizeof(void *) << (ADDRESS_BITS - REGION_BITS));
    return regions != NULL;
}

void *gct_nix_take_memory(size_t bytes)
{
    bytes = (bytes + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (bytes > unused_bytes) {
        char *chunk = bytes <= CHUNK_BYTES ? gct_boehm_take_pages(CHUNK_BYTES) : NULL;
        if (!chunk)
            return NULL;
        unused_memory = chunk;
        unused_bytes = CHUNK_BYTES;
    }
    unused_bytes -= bytes;
    return unused_memory + unused_bytes;
}

static const struct gct_nix_place *_Atomic *entry_in(struct region *region, uint64_t expression)
{
    return &region->places[expression % (1U << REGION_BITS) >> GRANULE_BITS];
}

bool gct_nix_put_place(uintptr_t expression, const struct gct_nix_place *place, bool *is_new)
{
    if ((uint64_t)expression >> ADDRESS_BITS != 0)
        return false;
    struct region *_Atomic *region = &regions[expression >> REGION_BITS];
    if (!*region) {
        struct region *none = NULL;
        struct region *pages = gct_boehm_take_pages(sizeof *pages);
        if (!pages)
            return false;
        if (!atomic_compare_exchange_strong(region, &none, pages))
            gct_boehm_return_pages(pages, sizeof *pages);
    }
    /* Release, matched by the load in gct_nix_place_of, which therefore sees a whole place. To
     * read the entry first would cost a new page two faults. */
    *is_new = !atomic_exchange_explicit(entry_in(*region, expression), place, memory_order_release);
    return true;
}

const struct gct_nix_place *gct_nix_place_of(uintptr_t expression)
{
    if (!regions || (uint64_t)expression >> ADDRESS_BITS != 0)
        return NULL;
    struct region *region = regions[expression >> REGION_BITS];
    return region ? *entry_in(region, expression) : NULL;
}

/* Appends as much of `text` as fits. */
static void append(char *buffer, size_t capacity, const char *text)
{
    size_t used = strlen(buffer);
    size_t length = strnlen(text, capacity - used - 1);
    memcpy(buffer + used, text, length);
    buffer[used + length] = '\0';
}

void gct_nix_describe_place(const struct gct_nix_place *place, struct gct_language_frame *frame)
{
    const char *parts[MAX_NAME_PARTS];
    size_t count = 0;
    const struct gct_nix_scope *scope = place->scope;
    do
        parts[count++] = scope->name ? scope->name : "(top level)";
    while (count < MAX_NAME_PARTS && (scope = scope->set));
    while (count-- > 0) {
        append(frame->function, sizeof frame->function, parts[count]);
        append(frame->function, sizeof frame->function, count > 0 ? "." : "");
    }
    append(frame->file, sizeof frame->file, place->scope->file->path);
    frame->line = place->line;
    frame->start_line = place->scope->line;
    frame->role = place->scope->file->role;
}
