/* Encodes the results for the page's scripts. Each part of the page has a budget of bytes, and each
 * table is cut off where its share of that budget ends. */
#include "output/html/data.h"

#include "report/cell_text.h"
#include "report/notice.h"

#include <json.h>
#include <math.h>

#define KB ((size_t)1000)
#define MAX_TEXT_CHARACTERS 1500
#define BASE_WEIGHT 50U
#define MAX_WEIGHED_ROWS 500U
#define MAX_NOTICES 40U /* per part; `leaks` may have one for each of 32 snapshots */
#define MAX_EXACT_NUMBER (UINT64_C(1) << 53) /* JavaScript rounds larger integers */

/* The bytes that each part's rows may take. With the scripts, they stay well under 5 MB. */
static const struct {
    const char *key;
    size_t bytes;
    bool is_drawn; /* its tables are drawn as charts */
} parts[] = {
    [GCT_PAGE_INFO] = {"info", 40 * KB, false},
    [GCT_PAGE_REPORT] = {"report", 600 * KB, false},
    [GCT_PAGE_PAUSES] = {"pauses", 40 * KB, false},
    [GCT_PAGE_HEAP] = {"heap", 120 * KB, false},
    [GCT_PAGE_WHY] = {"why", 200 * KB, false},
    [GCT_PAGE_LEAKS] = {"leaks", 80 * KB, false},
    [GCT_PAGE_CHECK] = {"check", 80 * KB, false},
    [GCT_PAGE_TIMELINE] = {"timeline", SIZE_MAX, true}, /* it never exceeds about 1 MB */
    [GCT_PAGE_FLAMES] = {"flames", 1600 * KB, true},
    [GCT_PAGE_ADVICE] = {"advice", 0, false},
};

static const char *const type_names[] = {[GCT_CELL_NONE] = "none",
                                         [GCT_CELL_COUNT] = "count",
                                         [GCT_CELL_ID] = "id",
                                         [GCT_CELL_INT] = "id",
                                         [GCT_CELL_BYTES] = "bytes",
                                         [GCT_CELL_DURATION] = "duration",
                                         [GCT_CELL_TIME] = "time",
                                         [GCT_CELL_FRACTION] = "fraction",
                                         [GCT_CELL_FLOAT] = "id",
                                         [GCT_CELL_ADDRESS] = "address",
                                         [GCT_CELL_BOOL] = "text",
                                         [GCT_CELL_TEXT] = "text",
                                         [GCT_CELL_ADDRESS_LIST] = "text",
                                         [GCT_CELL_ID_LIST] = "list",
                                         [GCT_CELL_TEXT_LIST] = "text"};

/* Names repeat all over the page. So each text is stored once, in a list, and a cell holds its
 * index. */
struct encoder {
    GString *out;
    GString *texts;
    GHashTable *numbers;
};

char *gct_page_text(const char *text)
{
    g_autoptr(GString) inert = g_string_new(NULL);
    gct_append_inert(inert, text);
    glong length = g_utf8_strlen(inert->str, -1);
    if (length <= MAX_TEXT_CHARACTERS)
        return g_strdup(inert->str);
    g_autofree char *head = g_utf8_substring(inert->str, 0, MAX_TEXT_CHARACTERS / 2);
    return g_strconcat(
        head, " … ", g_utf8_offset_to_pointer(inert->str, length - MAX_TEXT_CHARACTERS / 2), NULL);
}

/* Every < is escaped, so that no string can end the script element or open a comment. */
static void append_string(GString *out, const char *text)
{
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    g_autofree char *shown = gct_page_text(text);
    json_object *string = json_object_new_string(shown);
    g_autoptr(GString) json =
        g_string_new(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
    g_string_replace(json, "<", "\\u003c", 0);
    g_string_append(out, json->str);
}

static void append_text_number(struct encoder *encoder, const char *text)
{
    void *number = NULL;
    if (!g_hash_table_lookup_extended(encoder->numbers, text, NULL, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(encoder->numbers));
        g_hash_table_insert(encoder->numbers, g_strdup(text), number);
        append_string(g_string_append(encoder->texts, number ? ",\n" : ""), text);
    }
    g_string_append_printf(encoder->out, "%u", GPOINTER_TO_UINT(number));
}

static void append_list(GString *out, const struct gct_u64_list *list)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < list->count; i++)
        gct_append_exact(g_string_append(out, i ? "," : ""), GCT_CELL(ID, u, list->items[i]));
    g_string_append_c(out, ']');
}

static bool is_number(enum gct_cell_type type)
{
    return type >= GCT_CELL_COUNT && type <= GCT_CELL_FLOAT;
}

/* Appends the cell together with its text, for a value that the script cannot format from the type
 * of its column. */
static void append_worded(GString *out, struct gct_cell cell)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (cell.type == GCT_CELL_FLOAT)
        g_string_printf(text, "%.10g", cell.value.f); /* ten digits hide the rounding error */
    else
        gct_append_readable(text, cell);
    append_string(g_string_append(out, "{\"text\":"), text->str);
    g_string_append(out, ",\"value\":");
    if (cell.type == GCT_CELL_BOOL)
        cell.type = GCT_CELL_COUNT;
    bool is_real = cell.type == GCT_CELL_FLOAT || cell.type == GCT_CELL_FRACTION;
    if (is_number(cell.type) && (!is_real || isfinite(cell.value.f)))
        gct_append_exact(out, cell);
    else
        g_string_append(out, "null");
    g_string_append_c(out, '}');
}

static void append_cell(struct encoder *encoder, struct gct_cell cell, enum gct_cell_type usual)
{
    GString *out = encoder->out;
    if (cell.type == GCT_CELL_NONE) {
        g_string_append(out, "null");
    } else if (cell.type != usual || cell.type == GCT_CELL_FLOAT ||
               ((cell.type == GCT_CELL_ID || cell.type == GCT_CELL_INT) &&
                cell.value.u > MAX_EXACT_NUMBER)) {
        append_worded(out, cell);
    } else if (is_number(cell.type)) {
        gct_append_exact(out, cell);
    } else if (cell.type == GCT_CELL_ID_LIST) {
        append_list(out, cell.value.list);
    } else {
        g_autoptr(GString) text = g_string_new(NULL);
        gct_append_readable(text, cell);
        append_text_number(encoder, text->str);
    }
}

static void append_name(GString *out, struct gct_column name)
{
    append_string(g_string_append(out, "{\"key\":"), name.key);
    append_string(g_string_append(out, ",\"label\":"), name.label);
}

/* Returns the type of the column's first cell that has a value. It returns GCT_CELL_NONE for a list
 * of texts, which the page does not show. */
static enum gct_cell_type column_type(const struct gct_table *table, size_t column)
{
    for (size_t row = 0; row < gct_table_row_count(table); row++) {
        enum gct_cell_type type = gct_table_row(table, row)[column].type;
        if (type != GCT_CELL_NONE)
            return type == GCT_CELL_TEXT_LIST || type == GCT_CELL_NAMED_DURATIONS ? GCT_CELL_NONE
                                                                                  : type;
    }
    return GCT_CELL_NONE;
}

static size_t bytes_used(const struct encoder *encoder)
{
    return encoder->out->len + encoder->texts->len;
}

static void append_table(struct encoder *encoder, const struct gct_table *table, size_t max_rows,
                         size_t max_bytes)
{
    GString *out = encoder->out;
    size_t start = bytes_used(encoder);
    enum gct_cell_type *types = g_new(enum gct_cell_type, table->column_count);
    append_name(out, table->name);
    g_string_append(out, ",\"notes\":[");
    for (size_t i = 0; i < GCT_MAX_NOTES && table->notes[i].key; i++) {
        append_name(g_string_append(out, i ? "," : ""), table->notes[i]);
        g_string_append_c(out, '}');
    }
    append_string(g_string_append(out, "],\"barKey\":"), table->bar_key);
    g_string_append(out, ",\"columns\":[");
    for (size_t i = 0; i < table->column_count; i++) {
        types[i] = column_type(table, i);
        append_name(g_string_append(out, i ? "," : ""), table->columns[i]);
        g_string_append_printf(out, ",\"type\":\"%s\"%s}", type_names[types[i]],
                               gct_is_column_hidden(table, i) ? ",\"isHidden\":true" : "");
    }
    g_string_append(out, "],\"rows\":[");
    size_t row_limit = MIN(gct_table_row_count(table), max_rows);
    size_t row = 0;
    for (; row < row_limit && bytes_used(encoder) - start < max_bytes; row++) {
        g_string_append(out, row ? ",[" : "[");
        for (size_t i = 0; i < table->column_count; i++) {
            g_string_append(out, i ? "," : "");
            append_cell(encoder, types[i] ? gct_table_row(table, row)[i] : GCT_NO_CELL, types[i]);
        }
        g_string_append_c(out, ']');
    }
    g_free(types);
    g_string_append_printf(out, "],\"omitted\":%zu}",
                           table->omitted + gct_table_row_count(table) - row);
}

/* A table's share of the budget grows with its rows, but only within limits, so that a long table
 * cannot crowd out a short one. */
static size_t weight_of(const struct gct_table *table)
{
    return MIN(gct_table_row_count(table), MAX_WEIGHED_ROWS) + BASE_WEIGHT;
}

/* Each table gets its share of the bytes that the earlier tables have left. */
static void append_tables(struct encoder *encoder, const GPtrArray *tables, size_t max_rows,
                          size_t bytes)
{
    size_t weights = 0;
    for (guint i = 0; i < tables->len; i++)
        weights += weight_of(tables->pdata[i]);
    for (guint i = 0; i < tables->len; i++) {
        const struct gct_table *table = tables->pdata[i];
        /* As in the text output, --top shortens rankings but not distributions. */
        bool is_ranking = i == 0 || table->worst_key || table->text_rows;
        size_t start = bytes_used(encoder);
        g_string_append(encoder->out, i ? ",\n" : "\n");
        append_table(encoder, table, is_ranking ? max_rows : SIZE_MAX,
                     bytes / weights * weight_of(table));
        weights -= weight_of(table);
        bytes -= MIN(bytes, bytes_used(encoder) - start);
    }
}

static void append_part(struct encoder *encoder, const struct gct_page *page,
                        enum gct_page_part part, size_t max_rows)
{
    const struct gct_result *result = page->parts[part];
    GString *out = encoder->out;
    g_string_append_printf(out, "\n\"%s\":{\"facts\":[", parts[part].key);
    for (guint i = 0; i < result->summary->len; i++) {
        const struct gct_fact *fact = &g_array_index(result->summary, struct gct_fact, i);
        append_name(g_string_append(out, i ? "," : ""), fact->column);
        g_string_append(out, ",\"cell\":");
        append_cell(encoder, fact->cell, GCT_CELL_NONE);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\"notices\":[");
    for (guint i = 0; i < MIN(result->notices->len, MAX_NOTICES); i++)
        append_string(g_string_append(out, i ? "," : ""), gct_notice_at(result, i)->text);
    g_string_append(out, "],\"tables\":[");
    append_tables(encoder, result->tables, parts[part].is_drawn ? SIZE_MAX : max_rows,
                  parts[part].bytes);
    g_string_append(out, "]}");
}

void gct_append_page_data(GString *out, const struct gct_page *page, size_t max_rows)
{
    g_autoptr(GString) texts = g_string_new(NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct encoder encoder = {out, texts, numbers};
    g_string_append(out, "{\"parts\":{");
    for (enum gct_page_part part = 0; part < G_N_ELEMENTS(parts); part++) {
        g_string_append(out, part ? "," : "");
        append_part(&encoder, page, part, max_rows);
    }
    g_string_append_printf(out, "},\n\"texts\":[%s]}", texts->str);
}
