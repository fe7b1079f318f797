#include "analyze/snapshot/address_index.h"

#include <stdlib.h>
#include <string.h>

#define WORD_BYTES 8U
#define PAGE_WORDS ((1U << GCT_PAGE_BITS) / WORD_BYTES)
#define CELL_WORDS 32U
#define LEAST_CHARTED 128U /* objects, so that a chart takes at most 16 bytes for each */

struct gct_chart {
    struct cell {
        uint32_t starts; /* a bit for each word at which an object starts */
        uint32_t first;  /* the entry of the first of those */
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
    g_free(index->places);
    g_free(index->objects);
    g_free(index->chart_of);
    g_free(index->charts);
}

static int compare_keys(const void *left, const void *right)
{
    return gct_order(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void sort_page(struct gct_address_index *index, uint32_t page)
{
    uint32_t first = index->first[page];
    uint32_t count = index->first[page + 1] - first;
    uint16_t *places = index->places + first;
    uint32_t *objects = index->objects + first;
    uint32_t in_order = 1;
    while (in_order < count && places[in_order - 1] <= places[in_order])
        in_order++;
    if (in_order >= count)
        return;
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = gct_pair_key(places[i], objects[i]);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (uint32_t i = 0; i < count; i++) {
        places[i] = (uint16_t)(keys[i] >> 32);
        objects[i] = (uint32_t)keys[i];
    }
}

/* The built-in is a call, unless the build is for a newer processor than it may run on. */
static inline uint32_t count_bits(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static inline size_t cell_of(uint16_t place)
{
    return place / WORD_BYTES / CELL_WORDS;
}

/* 0 if it is not aligned. */
static inline uint32_t bit_of(uint16_t place)
{
    return (uint32_t)(place % WORD_BYTES == 0) << place / WORD_BYTES % CELL_WORDS;
}

/* GCT_NONE if no object starts there. */
static inline uint32_t charted_entry(const struct gct_chart *chart, uint16_t place)
{
    struct cell cell = chart->cells[cell_of(place)];
    uint32_t bit = bit_of(place);
    return cell.starts & bit ? cell.first + count_bits(cell.starts & (bit - 1)) : GCT_NONE;
}

/* Also sorts the page. False if it has objects that are not aligned, or that share an address. */
static bool chart_page(struct gct_address_index *index, uint32_t page, struct gct_chart *chart)
{
    uint32_t first = index->first[page];
    uint32_t count = index->first[page + 1] - first;
    memset(chart, 0, sizeof *chart);
    bool is_sorted = true;
    for (uint32_t at = first; at < first + count; at++) {
        chart->cells[cell_of(index->places[at])].starts |= bit_of(index->places[at]);
        is_sorted &= at == first || index->places[at - 1] < index->places[at];
    }
    uint32_t end = first;
    for (struct cell *cell = chart->cells; cell < chart->cells + G_N_ELEMENTS(chart->cells);
         cell++) {
        cell->first = end;
        end += count_bits(cell->starts);
    }
    if (end != first + count)
        return false;
    if (is_sorted)
        return true;
    g_autofree uint16_t *places = g_memdup2(index->places + first, count * sizeof *places);
    g_autofree uint32_t *objects = g_memdup2(index->objects + first, count * sizeof *objects);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = charted_entry(chart, places[i]);
        index->places[at] = places[i];
        index->objects[at] = objects[i];
    }
    return true;
}

static bool is_crowded(const struct gct_address_index *index, uint32_t page)
{
    return index->first[page + 1] - index->first[page] >= LEAST_CHARTED;
}

static void order_pages(struct gct_address_index *index)
{
    uint32_t crowded = 0;
    for (uint32_t page = 0; page < index->pages.count; page++)
        crowded += is_crowded(index, page);
    index->charts = GCT_NEW_ARRAY(struct gct_chart, crowded);
    index->chart_of = gct_new_nones(index->pages.count);
    for (uint32_t page = 0, charts = 0; page < index->pages.count; page++)
        if (is_crowded(index, page) && chart_page(index, page, &index->charts[charts]))
            index->chart_of[page] = charts++;
        else
            sort_page(index, page);
}

/* Objects that follow each other in the snapshot and lie in one page. */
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
    index->places = GCT_NEW_ARRAY(uint16_t, count);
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
            index->places[at + k] = gct_place_in_page(addresses[object + k]);
            index->objects[at + k] = object + k;
        }
    }
    order_pages(index);
}

static uint32_t searched_entry(const struct gct_address_index *index, uint32_t page, uint16_t place)
{
    uint32_t low = index->first[page];
    uint32_t end = index->first[page + 1];
    if (low == end)
        return GCT_NONE;
    /* A binary search without branches, which would go either way at random. */
    for (uint32_t count = end - low; count > 1; count -= count / 2)
        low += index->places[low + count / 2 - 1] < place ? count / 2 : 0;
    return index->places[low] == place ? low : GCT_NONE;
}

static inline uint32_t find_entry(const struct gct_address_index *index, uint32_t page,
                                  uint16_t place)
{
    uint32_t chart = index->chart_of[page];
    return chart != GCT_NONE ? charted_entry(&index->charts[chart], place)
                             : searched_entry(index, page, place);
}

uint32_t gct_index_find(const struct gct_address_index *index, uint64_t address)
{
    uint32_t page = gct_numbering_find(&index->pages, address >> GCT_PAGE_BITS);
    uint32_t at = page == GCT_NONE ? GCT_NONE : find_entry(index, page, gct_place_in_page(address));
    return at == GCT_NONE ? GCT_NONE : index->objects[at];
}

uint32_t gct_index_resolve(const struct gct_address_index *index, uint32_t *pages,
                           const uint16_t *places, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (count - i > GCT_AHEAD && index->chart_of[pages[i + GCT_AHEAD]] != GCT_NONE)
            __builtin_prefetch(&index->charts[index->chart_of[pages[i + GCT_AHEAD]]]
                                    .cells[cell_of(places[i + GCT_AHEAD])]);
        pages[i] = find_entry(index, pages[i], places[i]);
    }
    /* A loop of its own is short enough for many of its cache misses to overlap. */
    uint32_t missing = 0;
    for (uint32_t i = 0; i < count; i++)
        if (pages[i] == GCT_NONE)
            missing++;
        else
            pages[i] = index->objects[pages[i]];
    return missing;
}

uint32_t *gct_index_sorted_pages(const struct gct_address_index *index, const uint64_t *addresses,
                                 uint32_t *count)
{
    g_autofree struct gct_numbered *used = GCT_NEW_ARRAY(struct gct_numbered, index->pages.count);
    *count = 0;
    for (uint32_t page = 0; page < index->pages.count; page++)
        if (index->first[page] < index->first[page + 1])
            used[(*count)++] =
                (struct gct_numbered){addresses[index->objects[index->first[page]]], page};
    qsort(used, *count, sizeof *used, compare_keys);
    uint32_t *pages = GCT_NEW_ARRAY(uint32_t, *count);
    for (uint32_t i = 0; i < *count; i++)
        pages[i] = used[i].number;
    return pages;
}
