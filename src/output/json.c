/* The JSON presenter. It writes {"rows": [...], "summary": {...}} with each row on a line of its
 * own. The rows come first, because they may be streamed before the summary is known. Every table
 * but the first becomes an array in the summary. */
#include "output/present.h"
#include "report/cell_text.h"

#include <json.h>
#include <math.h>

static void append_string(GString *out, const char *text)
{
    json_object *string = json_object_new_string(text);
    gct_append_inert(out, json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
}

static void append_quoted(GString *out, struct gct_cell cell)
{
    gct_append_exact(g_string_append_c(out, '"'), cell);
    g_string_append_c(out, '"');
}

static void append_list(GString *out, struct gct_cell cell)
{
    const struct gct_u64_list *list = cell.value.list;
    g_string_append_c(out, '[');
    for (size_t i = 0; i < list->count; i++) {
        g_string_append(out, i ? ", " : "");
        if (cell.type == GCT_CELL_TEXT_LIST)
            append_string(out, gct_listed_text(list, i));
        else if (cell.type == GCT_CELL_ID_LIST)
            gct_append_exact(out, GCT_CELL(ID, u, list->items[i]));
        else
            append_quoted(out, GCT_CELL(ADDRESS, u, list->items[i]));
    }
    g_string_append_c(out, ']');
}

static void append_named_durations(GString *out, const struct gct_u64_list *list)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i + 1 < list->count; i += 2) {
        g_string_append(out, i ? ", {\"name\": " : "{\"name\": ");
        append_string(out, gct_listed_text(list, i));
        g_string_append(out, ", \"duration_ns\": ");
        gct_append_exact(out, GCT_CELL(DURATION, u, list->items[i + 1]));
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

/* No key needs escaping: it is either our own, or a field name that the reader has checked. */
static void append_key(GString *out, const char *key)
{
    g_string_append(out, out->len > 0 && out->str[out->len - 1] == '{' ? "\"" : ", \"");
    g_string_append(g_string_append(out, key), "\": ");
}

void gct_append_json_member(GString *out, const char *key, struct gct_cell cell)
{
    if (!key)
        return;
    append_key(out, key);
    if (cell.type == GCT_CELL_NONE)
        g_string_append(out, "null");
    else if (cell.type == GCT_CELL_TEXT)
        append_string(out, cell.value.text);
    else if (cell.type == GCT_CELL_NAMED_DURATIONS)
        append_named_durations(out, cell.value.list);
    else if (gct_is_list(cell))
        append_list(out, cell);
    else if (cell.type == GCT_CELL_ADDRESS ||
             (cell.type == GCT_CELL_FLOAT && !isfinite(cell.value.f)))
        append_quoted(out, cell);
    else
        gct_append_exact(out, cell);
}

static bool open_row(struct gct_output *output, uint64_t index)
{
    if (output->is_one_line) {
        g_string_append(output->pending, index ? ", {" : "{");
        return true;
    }
    g_string_append(output->pending, index ? "," : "");
    bool written = gct_output_end_line(output);
    g_string_append(output->pending, "  {");
    return written;
}

static void append_rows(struct gct_output *output, struct gct_table *table)
{
    uint64_t written = 0;
    do {
        for (size_t row = 0; row < gct_table_row_count(table); row++) {
            open_row(output, written++);
            for (size_t i = 0; i < table->column_count; i++)
                gct_append_json_member(output->pending, table->columns[i].key,
                                       gct_table_row(table, row)[i]);
            g_string_append_c(output->pending, '}');
        }
    } while (gct_table_next_rows(table));
}

static void show(struct gct_output *output, const struct gct_result *result)
{
    GString *out = output->pending;
    guint next_table = 0;
    if (!output->keys) {
        g_string_append(out, "{\"rows\": [");
        append_rows(output, result->tables->pdata[next_table++]);
    }
    g_string_append(out, output->is_one_line ? "], \"summary\": {" : "],\n \"summary\": {");
    for (guint i = 0; i < result->summary->len; i++) {
        const struct gct_fact *fact = &g_array_index(result->summary, struct gct_fact, i);
        gct_append_json_member(out, fact->column.key, fact->cell);
    }
    for (; next_table < result->tables->len; next_table++) {
        struct gct_table *table = result->tables->pdata[next_table];
        if (!table->name.key)
            continue;
        append_key(out, table->name.key);
        g_string_append_c(out, '[');
        append_rows(output, table);
        g_string_append_c(out, ']');
    }
    g_string_append(out, "}}");
    gct_output_end_line(output);
}

static void show_on_one_line(struct gct_output *output, const struct gct_result *result)
{
    if (output->keys)
        return;
    output->is_one_line = true;
    show(output, result);
}

static void begin_rows(void *state, GPtrArray *keys)
{
    struct gct_output *output = state;
    output->keys = g_ptr_array_ref(keys);
    g_string_append(output->pending, "{\"rows\": [");
}

static void finish_row(struct gct_output *output, const struct gct_event_row *row)
{
    for (size_t i = 0; i < GCT_PLACE_KEYS; i++)
        gct_append_json_member(output->pending, gct_place_keys[i], row->place[i]);
    for (size_t i = 0; i < row->fact_count; i++)
        gct_append_json_member(output->pending, row->facts[i].column.key, row->facts[i].cell);
    g_string_append_c(output->pending, '}');
}

static bool add_row(void *state, const struct gct_event_row *row)
{
    struct gct_output *output = state;
    bool written = open_row(output, output->row_count++);
    finish_row(output, row);
    return written;
}

const struct gct_presenter gct_json_presenter = {begin_rows, add_row, false, show};

static void begin_lines(void *state, GPtrArray *keys)
{
    ((struct gct_output *)state)->keys = g_ptr_array_ref(keys);
}

static bool add_line(void *state, const struct gct_event_row *row)
{
    struct gct_output *output = state;
    g_string_append_c(output->pending, '{');
    finish_row(output, row);
    return gct_output_end_line(output);
}

const struct gct_presenter gct_json_line_presenter = {begin_lines, add_line, false,
                                                      show_on_one_line};
