/* Builds and searches the index of objects by address. */
#include "analyze/heap/address_index.h"

#include <stdlib.h>
#include <string.h>

#define WORD_BYTES 8U
#define PAGE_WORDS ((1U << GCT_PAGE_BITS) / WORD_BYTES)
#define CELL_WORDS 32U
#define MIN_OBJECTS_FOR_BITMAP 128U /* so a bitmap takes at most 16 bytes per object */

struct gct_page_bitmap {
    struct cell {
        uint32_t starts; /* a bit for each word at which an object starts */
        uint32_t first;  /* the slot of the first object that starts in this cell */
    } cells[PAGE_WORDS / CELL_WORDS];
};

struct gct_address_index gct_index_new(void)
{
    return (struct gct_address_index){.pages = gct_numbering_new()};
}

void gct_index_clear(struct gct_address_index *index)
{
    gct_numbering_clear(&index->pages);
    g_free(index->first);
    g_free(index->offsets);
    g_free(index->objects);
    g_free(index->bitmap_of);
    g_free(index->bitmaps);
}

static void sort_page(struct gct_address_index *index, uint32_t page)
{
    uint32_t first = index->first[page];
    uint32_t count = index->first[page + 1] - first;
    uint16_t *offsets = index->offsets + first;
    uint32_t *objects = index->objects + first;
    uint32_t in_order = 1;
    while (in_order < count && offsets[in_order - 1] <= offsets[in_order])
        in_order++;
    if (in_order >= count)
        return;
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = gct_pair_key(offsets[i], objects[i]);
    qsort(keys, count, sizeof *keys, gct_compare_keys);
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = (uint16_t)(keys[i] >> 32);
        objects[i] = (uint32_t)keys[i];
    }
}

/* __builtin_popcount compiles to a slow library call, unless the build assumes a processor that has
 * the instruction. */
static inline uint32_t count_bits(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static inline size_t cell_of(uint16_t offset)
{
    return offset / WORD_BYTES / CELL_WORDS;
}

/* Returns the offset's bit in its cell, or 0 if the offset is not aligned to a word. */
static inline uint32_t bit_of(uint16_t offset)
{
    return (uint32_t)(offset % WORD_BYTES == 0) << offset / WORD_BYTES % CELL_WORDS;
}

/* Returns GCT_NONE if no object starts at the offset. */
static inline uint32_t slot_by_bitmap(const struct gct_page_bitmap *bitmap, uint16_t offset)
{
    struct cell cell = bitmap->cells[cell_of(offset)];
    uint32_t bit = bit_of(offset);
    return cell.starts & bit ? cell.first + count_bits(cell.starts & (bit - 1)) : GCT_NONE;
}

/* Builds the page's bitmap and sorts its slots. Returns false if a bitmap cannot describe the page,
 * because an object is not aligned or two objects share an address. */
static bool build_bitmap(struct gct_address_index *index, uint32_t page,
                         struct gct_page_bitmap *bitmap)
{
    uint32_t first = index->first[page];
    uint32_t count = index->first[page + 1] - first;
    memset(bitmap, 0, sizeof *bitmap);
    bool is_sorted = true;
    for (uint32_t at = first; at < first + count; at++) {
        bitmap->cells[cell_of(index->offsets[at])].starts |= bit_of(index->offsets[at]);
        is_sorted &= at == first || index->offsets[at - 1] < index->offsets[at];
    }
    uint32_t end = first;
    for (struct cell *cell = bitmap->cells; cell < bitmap->cells + G_N_ELEMENTS(bitmap->cells);
         cell++) {
        cell->first = end;
        end += count_bits(cell->starts);
    }
    if (end != first + count)
        return false;
    if (is_sorted)
        return true;
    g_autofree uint16_t *offsets = g_memdup2(index->offsets + first, count * sizeof *offsets);
    g_autofree uint32_t *objects = g_memdup2(index->objects + first, count * sizeof *objects);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = slot_by_bitmap(bitmap, offsets[i]);
        index->offsets[at] = offsets[i];
        index->objects[at] = objects[i];
    }
    return true;
}

static bool deserves_bitmap(const struct gct_address_index *index, uint32_t page)
{
    return index->first[page + 1] - index->first[page] >= MIN_OBJECTS_FOR_BITMAP;
}

static void order_pages(struct gct_address_index *index)
{
    uint32_t bitmap_count = 0;
    for (uint32_t page = 0; page < index->pages.count; page++)
        bitmap_count += deserves_bitmap(index, page);
    index->bitmaps = GCT_NEW_ARRAY(struct gct_page_bitmap, bitmap_count);
    index->bitmap_of = gct_new_nones(index->pages.count);
    for (uint32_t page = 0, bitmaps = 0; page < index->pages.count; page++)
        if (deserves_bitmap(index, page) && build_bitmap(index, page, &index->bitmaps[bitmaps]))
            index->bitmap_of[page] = bitmaps++;
        else
            sort_page(index, page);
}

/* A run is a sequence of objects that follow each other in the snapshot and lie in one page. */
struct run {
    uint32_t page;
    uint32_t count;
};

static GArray *find_runs(struct gct_address_index *index, const uint64_t *addresses, uint32_t count)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && (addresses[end] ^ addresses[first]) >> GCT_PAGE_BITS == 0)
            end++;
        struct run run = {gct_index_page(index, addresses[first]), end - first};
        g_array_append_val(runs, run);
    }
    return runs;
}

void gct_index_build(struct gct_address_index *index, const uint64_t *addresses, uint32_t count)
{
    g_autoptr(GArray) runs = find_runs(index, addresses, count);
    uint32_t pages = index->pages.count;
    index->first = GCT_NEW_ARRAY0(uint32_t, pages);
    index->offsets = GCT_NEW_ARRAY(uint16_t, count);
    index->objects = GCT_NEW_ARRAY(uint32_t, count);
    for (guint i = 0; i < runs->len; i++)
        index->first[g_array_index(runs, struct run, i).page] +=
            g_array_index(runs, struct run, i).count;
    for (uint32_t page = 0; page < pages; page++)
        index->first[page + 1] += index->first[page];
    for (uint32_t i = runs->len, object = count; i-- > 0;) {
        struct run run = g_array_index(runs, struct run, i);
        uint32_t at = index->first[run.page] -= run.count;
        object -= run.count;
        for (uint32_t k = 0; k < run.count; k++) {
            index->offsets[at + k] = gct_offset_in_page(addresses[object + k]);
            index->objects[at + k] = object + k;
        }
    }
    order_pages(index);
}

static uint32_t slot_by_search(const struct gct_address_index *index, uint32_t page,
                               uint16_t offset)
{
    uint32_t low = index->first[page];
    uint32_t end = index->first[page + 1];
    if (low == end)
        return GCT_NONE;
    /* This binary search runs for every reference into a sparse page. Unlike the one in sorted.h,
     * it has no branch on the comparison, which the processor would mispredict half of the time. */
    for (uint32_t count = end - low; count > 1; count -= count / 2)
        low += index->offsets[low + count / 2 - 1] < offset ? count / 2 : 0;
    return index->offsets[low] == offset ? low : GCT_NONE;
}

static inline uint32_t find_slot(const struct gct_address_index *index, uint32_t page,
                                 uint16_t offset)
{
    uint32_t bitmap = index->bitmap_of[page];
    return bitmap != GCT_NONE ? slot_by_bitmap(&index->bitmaps[bitmap], offset)
                              : slot_by_search(index, page, offset);
}

uint32_t gct_index_find(const struct gct_address_index *index, uint64_t address)
{
    uint32_t page = gct_numbering_find(&index->pages, address >> GCT_PAGE_BITS);
    uint32_t at = page == GCT_NONE ? GCT_NONE : find_slot(index, page, gct_offset_in_page(address));
    return at == GCT_NONE ? GCT_NONE : index->objects[at];
}

uint32_t gct_index_resolve(const struct gct_address_index *index, uint32_t *pages,
                           const uint16_t *offsets, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (count - i > GCT_PREFETCH_DISTANCE &&
            index->bitmap_of[pages[i + GCT_PREFETCH_DISTANCE]] != GCT_NONE)
            __builtin_prefetch(&index->bitmaps[index->bitmap_of[pages[i + GCT_PREFETCH_DISTANCE]]]
                                    .cells[cell_of(offsets[i + GCT_PREFETCH_DISTANCE])]);
        pages[i] = find_slot(index, pages[i], offsets[i]);
    }
    /* Slots become objects in a separate loop, which is short enough for many of its cache misses
     * to overlap. */
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++)
        if (pages[i] == GCT_NONE)
            missing++;
        else
            pages[i] = index->objects[pages[i]];
    return missing;
}

GArray *gct_index_sorted_pages(const struct gct_address_index *index, const uint64_t *addresses)
{
    GArray *pages = g_array_new(FALSE, FALSE, sizeof(struct gct_numbered));
    for (uint32_t page = 0; page < index->pages.count; page++) {
        if (index->first[page] == index->first[page + 1])
            continue;
        struct gct_numbered item = {addresses[index->objects[index->first[page]]], page};
        g_array_append_val(pages, item);
    }
    g_array_sort(pages, gct_compare_keys);
    return pages;
}
