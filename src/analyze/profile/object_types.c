#include "analyze/profile/object_types.h"

#include "analyze/snapshot/numbering.h"

#define WORD_BYTES 8U
#define PAGE_WORDS 32U
#define UNKNOWN 0U

struct page {
    uint32_t types[PAGE_WORDS];
};

struct gct_object_types {
    struct gct_numbering page_numbers;
    GArray *pages;
    struct gct_numbering type_numbers; /* by the address of the name */
    GPtrArray *names;
};

/* It keeps the lowest bits, so an address that is not aligned has another page than its word. */
static uint64_t page_key(uint64_t address)
{
    return address & ~(uint64_t)((PAGE_WORDS - 1) * WORD_BYTES);
}

static uint32_t *slot_in(const gct_object_types *types, uint32_t page, uint64_t address)
{
    return &g_array_index(types->pages, struct page, page).types[address / WORD_BYTES % PAGE_WORDS];
}

static uint32_t *find_slot(const gct_object_types *types, uint64_t address)
{
    uint32_t page = gct_numbering_find(&types->page_numbers, page_key(address));
    return page == GCT_NONE ? NULL : slot_in(types, page, address);
}

static void store(gct_object_types *types, uint64_t address, uint32_t type)
{
    uint32_t page = gct_number(&types->page_numbers, page_key(address));
    if (page == types->pages->len)
        g_array_set_size(types->pages, page + 1);
    *slot_in(types, page, address) = type;
}

static uint32_t number_of(gct_object_types *types, const char *name)
{
    uint32_t type = gct_number(&types->type_numbers, (uintptr_t)name);
    if (type == types->names->len)
        g_ptr_array_add(types->names, (void *)name);
    return type;
}

gct_object_types *gct_object_types_new(void)
{
    gct_object_types *types = g_new(gct_object_types, 1);
    *types = (gct_object_types){gct_numbering_new(), g_array_new(FALSE, TRUE, sizeof(struct page)),
                                gct_numbering_new(), g_ptr_array_new()};
    number_of(types, NULL); /* which is UNKNOWN */
    return types;
}

void gct_object_types_free(gct_object_types *types)
{
    g_ptr_array_unref(types->names);
    gct_numbering_clear(&types->type_numbers);
    g_array_unref(types->pages);
    gct_numbering_clear(&types->page_numbers);
    g_free(types);
}

void gct_object_types_set(gct_object_types *types, uint64_t address, const char *name)
{
    store(types, address, number_of(types, name));
}

void gct_object_types_move(gct_object_types *types, uint64_t from, uint64_t to)
{
    uint32_t *slot = find_slot(types, from);
    uint32_t type = slot ? *slot : UNKNOWN;
    if (slot)
        *slot = UNKNOWN;
    store(types, to, type);
}

const char *gct_object_types_find(const gct_object_types *types, uint64_t address)
{
    const uint32_t *slot = find_slot(types, address);
    return slot ? types->names->pdata[*slot] : NULL;
}
