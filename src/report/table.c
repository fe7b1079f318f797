/* Builds results, and sorts and shortens their tables. */
#include "report/table.h"

#include <assert.h>
#include <string.h>

#define DEFERRED_BATCH 1024U

struct gct_deferred_rows {
    size_t count;
    size_t added;
    void (*add_row)(struct gct_table *table, size_t index, const void *state);
    const void *state;
    struct gct_result *owner; /* of the texts and lists in the current rows */
};

static void free_table(void *data)
{
    struct gct_table *table = data;
    g_array_unref(table->cells);
    if (table->deferred)
        g_clear_pointer(&table->deferred->owner, gct_result_free);
    g_free(table->deferred);
    g_free(table->leading_cells);
    g_free(table);
}

struct gct_result *gct_result_new(void)
{
    struct gct_result *result = g_new(struct gct_result, 1);
    *result = (struct gct_result){
        .summary = g_array_new(FALSE, FALSE, sizeof(struct gct_fact)),
        .tables = g_ptr_array_new_with_free_func(free_table),
        .notices = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(4096),
        .lists = g_ptr_array_new_with_free_func(g_free),
    };
    return result;
}

void gct_result_free(struct gct_result *result)
{
    g_array_unref(result->summary);
    g_ptr_array_unref(result->tables);
    g_ptr_array_unref(result->notices);
    g_string_chunk_free(result->texts);
    g_ptr_array_unref(result->lists);
    g_free(result);
}

static void *keep(struct gct_result *result, const void *bytes, size_t size)
{
    g_ptr_array_add(result->lists, g_memdup2(bytes, size));
    return result->lists->pdata[result->lists->len - 1];
}

static struct gct_cell owned(struct gct_result *result, struct gct_cell cell)
{
    if (cell.type == GCT_CELL_TEXT) {
        cell.value.text = g_string_chunk_insert_const(result->texts, cell.value.text);
    } else if (gct_is_list(cell)) {
        struct gct_u64_list list = *cell.value.list;
        uint64_t *items = keep(result, list.items, list.count * sizeof *list.items);
        for (size_t i = 0; i < list.count; i++)
            if (gct_lists_text_at(cell, i))
                items[i] = (uintptr_t)g_string_chunk_insert_const(result->texts,
                                                                  gct_listed_text(&list, i));
        list.items = items;
        cell.value.list = keep(result, &list, sizeof list);
    }
    return cell;
}

void gct_result_add_fact(struct gct_result *result, const char *key, const char *label,
                         struct gct_cell cell)
{
    struct gct_fact fact = {{key, label}, owned(result, cell)};
    g_array_append_val(result->summary, fact);
}

struct gct_table *gct_result_add_table(struct gct_result *result, struct gct_column name,
                                       const struct gct_column *columns, size_t column_count)
{
    struct gct_table *table = g_new(struct gct_table, 1);
    *table = (struct gct_table){.name = name,
                                .columns = columns,
                                .column_count = column_count,
                                .cells = g_array_new(FALSE, FALSE, sizeof(struct gct_cell)),
                                .owner = result};
    g_ptr_array_add(result->tables, table);
    return table;
}

void gct_table_add_row(struct gct_table *table, const struct gct_cell *cells)
{
    for (size_t i = 0; i < table->column_count; i++) {
        struct gct_cell cell =
            owned(table->owner, i < table->leading_count ? table->leading_cells[i]
                                                         : cells[i - table->leading_count]);
        g_array_append_val(table->cells, cell);
    }
}

void gct_table_add_leading_columns(struct gct_table *table, const struct gct_column *columns,
                                   size_t count)
{
    assert(table->cells->len == 0 && table->leading_count == 0 && count < 64);
    struct gct_column *all = g_new(struct gct_column, count + table->column_count);
    memcpy(all, columns, count * sizeof *all);
    memcpy(all + count, table->columns, table->column_count * sizeof *all);
    g_ptr_array_add(table->owner->lists, all);
    table->columns = all;
    table->column_count += count;
    table->hidden_columns <<= count;
    table->leading_cells = g_new0(struct gct_cell, count);
    table->leading_count = count;
}

void gct_table_set_leading_cells(struct gct_table *table, const struct gct_cell *cells)
{
    memcpy(table->leading_cells, cells, table->leading_count * sizeof *cells);
}

void gct_table_defer_rows(struct gct_table *table, size_t count,
                          void (*add_row)(struct gct_table *table, size_t index, const void *state),
                          const void *state)
{
    table->deferred = g_new(struct gct_deferred_rows, 1);
    *table->deferred =
        (struct gct_deferred_rows){.count = count, .add_row = add_row, .state = state};
    gct_table_next_rows(table);
}

bool gct_table_next_rows(struct gct_table *table)
{
    struct gct_deferred_rows *deferred = table->deferred;
    if (!deferred || deferred->added == deferred->count)
        return false;
    g_array_set_size(table->cells, 0);
    g_clear_pointer(&deferred->owner, gct_result_free);
    table->owner = deferred->owner = gct_result_new();
    for (size_t left = MIN(deferred->count - deferred->added, DEFERRED_BATCH); left > 0; left--)
        deferred->add_row(table, deferred->added++, deferred->state);
    return true;
}

size_t gct_table_column(const struct gct_table *table, const char *key)
{
    size_t index = 0;
    while (g_strcmp0(table->columns[index].key, key) != 0)
        index++;
    return index;
}

void gct_table_hide_column(struct gct_table *table, const char *key)
{
    size_t column = gct_table_column(table, key);
    assert(column < 64);
    table->hidden_columns |= UINT64_C(1) << column;
}

static int compare_rows(const void *left, const void *right, void *column)
{
    uint64_t a = ((const struct gct_cell *)left)[GPOINTER_TO_SIZE(column)].value.u;
    uint64_t b = ((const struct gct_cell *)right)[GPOINTER_TO_SIZE(column)].value.u;
    return (a < b) - (a > b);
}

void gct_table_sort(struct gct_table *table, const char *key)
{
    if (table->cells->len > 0)
        g_qsort_with_data(table->cells->data, (gint)gct_table_row_count(table),
                          table->column_count * sizeof(struct gct_cell), compare_rows,
                          GSIZE_TO_POINTER(gct_table_column(table, key)));
}

void gct_table_keep_top(struct gct_table *table, size_t count)
{
    size_t rows = gct_table_row_count(table);
    if (rows <= count)
        return;
    if (table->worst_key)
        gct_table_sort(table, table->worst_key);
    g_array_set_size(table->cells, (guint)(count * table->column_count));
    table->omitted = rows - count;
}
