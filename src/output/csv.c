/* The CSV presenter. It writes a line of keys and then the rows of the result's first table. The
 * summary and the other tables are left out. */
#include "output/present.h"
#include "report/cell_text.h"

#include <string.h>

static void append_text(GString *out, struct gct_cell text)
{
    gssize start = (gssize)out->len;
    gct_append_exact(out, text);
    /* A spreadsheet evaluates a cell that starts like a formula, even if it is quoted. A leading
     * apostrophe makes it plain text. */
    char first = out->str[start + (gssize)strspn(out->str + start, " ")];
    if (first && strchr("=+-@", first))
        g_string_insert_c(out, start, '\'');
    if (!strpbrk(out->str + start, "\",;"))
        return;
    g_autofree char *cell = g_strdup(out->str + start);
    g_string_append_c(g_string_truncate(out, (gsize)start), '"');
    for (const char *at = cell; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

void gct_append_csv_cell(GString *out, size_t column, struct gct_cell cell)
{
    if (column > 0)
        g_string_append_c(out, ',');
    if (cell.type == GCT_CELL_TEXT || gct_lists_text_at(cell, 0))
        append_text(out, cell);
    else
        gct_append_exact(out, cell);
}

static void show(struct gct_output *output, const struct gct_result *result)
{
    if (output->keys)
        return;
    struct gct_table *table = result->tables->pdata[0];
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].key)
            gct_append_csv_cell(output->pending, i, gct_text_cell(table->columns[i].key));
    gct_output_end_line(output);
    do {
        for (size_t row = 0; row < gct_table_row_count(table); row++) {
            for (size_t i = 0; i < table->column_count; i++)
                if (table->columns[i].key)
                    gct_append_csv_cell(output->pending, i, gct_table_row(table, row)[i]);
            gct_output_end_line(output);
        }
    } while (gct_table_next_rows(table));
}

static void begin_rows(void *state, GPtrArray *keys)
{
    struct gct_output *output = state;
    output->keys = g_ptr_array_ref(keys);
    for (size_t i = 0; i < GCT_PLACE_KEYS; i++)
        gct_append_csv_cell(output->pending, i, gct_text_cell(gct_place_keys[i]));
    for (guint i = 0; i < keys->len; i++)
        gct_append_csv_cell(output->pending, GCT_PLACE_KEYS + i, gct_text_cell(keys->pdata[i]));
    gct_output_end_line(output);
}

static struct gct_cell cell_with_key(const struct gct_event_row *row, const char *key)
{
    for (size_t i = 0; i < row->fact_count; i++)
        if (row->facts[i].column.key == key)
            return row->facts[i].cell;
    return GCT_NO_CELL;
}

static bool add_row(void *state, const struct gct_event_row *row)
{
    struct gct_output *output = state;
    for (size_t i = 0; i < GCT_PLACE_KEYS; i++)
        gct_append_csv_cell(output->pending, i, row->place[i]);
    for (guint i = 0; i < output->keys->len; i++)
        gct_append_csv_cell(output->pending, GCT_PLACE_KEYS + i,
                            cell_with_key(row, output->keys->pdata[i]));
    return gct_output_end_line(output);
}

const struct gct_presenter gct_csv_presenter = {begin_rows, add_row, false, show};
