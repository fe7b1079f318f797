/* Maps expressions to places; see places.h. The map has a short list for each 256 bytes of the
 * memory that holds expressions. Unlike a hash table it never moves, so a signal handler can read
 * it, and filling it is a walk through neighbouring words. Most of its cost is in page faults, and
 * a word for each possible address would take several times as many. */
#include "places.h"

#include "../../buffer.h"
#include "../../libgc.h"
#include "../names.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define ADDRESS_BITS 47
#define REGION_BITS 26
#define GRANULE_BITS 8
#define CHUNK_BYTES 65536U
#define MAX_NAME_PARTS 4

struct node {
    uintptr_t expression;
    const struct gct_nix_place *place;
    const struct node *next;
};

struct region {
    const struct node *_Atomic lists[1U << (REGION_BITS - GRANULE_BITS)];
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
        /* This is quicker than a fault for each page. If it fails, the faults do the work. */
        (void)madvise(chunk, CHUNK_BYTES, MADV_POPULATE_WRITE);
        unused_memory = chunk;
        unused_bytes = CHUNK_BYTES;
    }
    unused_bytes -= bytes;
    return unused_memory + unused_bytes;
}

static const struct node *_Atomic *list_in(struct region *region, uint64_t expression)
{
    return &region->lists[expression % (1U << REGION_BITS) >> GRANULE_BITS];
}

static const struct gct_nix_place *find(const struct node *node, uintptr_t expression)
{
    while (node && node->expression != expression)
        node = node->next;
    return node ? node->place : NULL;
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
    struct node *node = gct_nix_take_memory(sizeof *node);
    if (!node)
        return false;
    *node = (struct node){expression, place, NULL};
    /* To read the list before the first exchange would cost a new page two faults. */
    while (!atomic_compare_exchange_weak(list_in(*region, expression), &node->next, node))
        continue;
    *is_new = !find(node->next, expression);
    return true;
}

const struct gct_nix_place *gct_nix_place_of(uintptr_t expression)
{
    if (!regions || (uint64_t)expression >> ADDRESS_BITS != 0)
        return NULL;
    struct region *region = regions[expression >> REGION_BITS];
    return region ? find(*list_in(region, expression), expression) : NULL;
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
        gct_language_append(frame->function, sizeof frame->function, parts[count]);
        gct_language_append(frame->function, sizeof frame->function, count > 0 ? "." : "");
    }
    gct_language_append(frame->file, sizeof frame->file, place->scope->file->path);
    frame->line = place->line;
    frame->start_line = place->scope->line;
    frame->role = place->scope->file->role;
}
