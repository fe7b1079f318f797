/* Keeps the memory of a view, and orders its rows. */
#include "analyze/live/view.h"

#include "base/sorted.h"

static void clear_row(void *data)
{
    struct gct_live_row *row = data;
    for (unsigned i = 0; i < row->stack_count; i++)
        g_ptr_array_unref(row->stacks[i].frames);
}

gct_live_view *gct_live_view_new(void)
{
    gct_live_view *view = g_new0(gct_live_view, 1);
    view->rows = g_array_new(FALSE, FALSE, sizeof(struct gct_live_row));
    g_array_set_clear_func(view->rows, clear_row);
    view->texts = g_string_chunk_new(4096);
    view->locations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return view;
}

void gct_live_view_free(gct_live_view *view)
{
    g_array_unref(view->rows);
    g_string_chunk_free(view->texts);
    g_hash_table_unref(view->locations);
    g_free(view);
}

const char *gct_live_view_text(gct_live_view *view, const char *text)
{
    return text ? g_string_chunk_insert_const(view->texts, text) : NULL;
}

const struct gct_location *gct_live_view_location(gct_live_view *view,
                                                  const struct gct_location *location)
{
    struct gct_location *copy = g_hash_table_lookup(view->locations, location);
    if (copy || !location)
        return copy;
    copy = g_memdup2(location, sizeof *location);
    const char **texts[] = {&copy->name, &copy->function, &copy->stem,
                            &copy->text, &copy->file,     &copy->short_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = gct_live_view_text(view, *texts[i]);
    g_hash_table_insert(view->locations, (void *)location, copy);
    return copy;
}

static int higher_first(uint64_t a, uint64_t b)
{
    return gct_order(b == GCT_LIVE_UNKNOWN ? 0 : b, a == GCT_LIVE_UNKNOWN ? 0 : a);
}

int gct_compare_live_rows(const struct gct_live_row *a, const struct gct_live_row *b,
                          enum gct_live_order order)
{
    int result = 0;
    if (order == GCT_LIVE_BY_GROWTH) {
        result = higher_first(a->is_growth_proven, b->is_growth_proven);
        result = result ? result : higher_first(a->growth_bytes, b->growth_bytes);
    }
    if (result == 0 && (order == GCT_LIVE_BY_GROWTH || order == GCT_LIVE_BY_HELD))
        result = higher_first(a->held_bytes, b->held_bytes);
    if (order == GCT_LIVE_BY_RATE)
        result = higher_first(a->bytes_per_second, b->bytes_per_second);
    result = result ? result : higher_first(a->allocated_bytes, b->allocated_bytes);
    return result ? result : gct_order(a->key, b->key);
}

static int compare_rows(const void *a, const void *b, void *order)
{
    return gct_compare_live_rows(a, b, *(const enum gct_live_order *)order);
}

void gct_live_view_sort(gct_live_view *view, enum gct_live_order order)
{
    g_array_sort_with_data(view->rows, compare_rows, &order);
}
