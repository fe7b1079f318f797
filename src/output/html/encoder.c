/* Encodes the pieces of a result; see encoder.h. */
#include "output/html/encoder.h"

#include "report/cell_text.h"

#include <json.h>
#include <math.h>

#define MAX_TEXT_CHARACTERS 1500
#define MAX_EXACT_NUMBER (UINT64_C(1) << 53) /* JavaScript rounds larger integers */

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

gct_page_texts gct_page_texts_new(void)
{
    return (gct_page_texts){g_string_new(NULL),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void gct_page_texts_clear(gct_page_texts *texts)
{
    g_hash_table_unref(texts->numbers);
    g_string_free(texts->list, TRUE);
}

static gboolean is_later(void *text, void *number, void *count)
{
    (void)text;
    return GPOINTER_TO_UINT(number) >= GPOINTER_TO_UINT(count);
}

void gct_forget_later_texts(gct_page_texts *texts, guint count, size_t length)
{
    g_hash_table_foreach_remove(texts->numbers, is_later, GUINT_TO_POINTER(count));
    g_string_truncate(texts->list, length);
}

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
void gct_encode_string(GString *out, const char *text)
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

static void append_text_number(GString *out, gct_page_texts *texts, const char *text)
{
    void *number = NULL;
    if (!g_hash_table_lookup_extended(texts->numbers, text, NULL, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(texts->numbers));
        g_hash_table_insert(texts->numbers, g_strdup(text), number);
        gct_encode_string(g_string_append(texts->list, number ? ",\n" : ""), text);
    }
    g_string_append_printf(out, "%u", GPOINTER_TO_UINT(number));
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
    gct_encode_string(g_string_append(out, "{\"text\":"), text->str);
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

void gct_encode_cell(GString *out, gct_page_texts *texts, struct gct_cell cell,
                     enum gct_cell_type usual)
{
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
        append_text_number(out, texts, text->str);
    }
}

void gct_encode_name(GString *out, struct gct_column name)
{
    gct_encode_string(g_string_append(out, "{\"key\":"), name.key);
    gct_encode_string(g_string_append(out, ",\"label\":"), name.label);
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

enum gct_cell_type *gct_encode_table_head(GString *out, const struct gct_table *table)
{
    enum gct_cell_type *types = g_new(enum gct_cell_type, table->column_count);
    gct_encode_name(out, table->name);
    g_string_append(out, ",\"notes\":[");
    for (size_t i = 0; i < GCT_MAX_NOTES && table->notes[i].key; i++) {
        gct_encode_name(g_string_append(out, i ? "," : ""), table->notes[i]);
        g_string_append_c(out, '}');
    }
    gct_encode_string(g_string_append(out, "],\"barKey\":"), table->bar_key);
    g_string_append(out, ",\"columns\":[");
    for (size_t i = 0; i < table->column_count; i++) {
        types[i] = column_type(table, i);
        gct_encode_name(g_string_append(out, i ? "," : ""), table->columns[i]);
        g_string_append_printf(out, ",\"type\":\"%s\"%s}", type_names[types[i]],
                               gct_is_column_hidden(table, i) ? ",\"isHidden\":true" : "");
    }
    g_string_append(out, "],\"rows\":[");
    return types;
}
