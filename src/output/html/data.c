/* Encodes the results for the page's scripts. Each part of the page has a budget of bytes, and each
 * table is cut off where its share of that budget ends. */
#include "output/html/data.h"

#include "output/html/encoder.h"
#include "output/html/files.h"
#include "output/html/slice_data.h"
#include "report/notice.h"

#include <string.h>

#define KB ((size_t)1000)
/* The page stays under 5 MB. This leaves room for its end, and for a last row that is too long. */
#define MAX_PAGE_BYTES (4900 * KB)
/* The slices get what the other parts leave. If those are full, the flame graphs of the whole run
 * make room for this much. */
#define MIN_SLICES_BYTES (800 * KB)
#define MIN_GRAPH_SHARES 5U /* fewer flame graphs than this still get the room of this many */
#define BASE_WEIGHT 50U
#define MAX_WEIGHED_ROWS 500U
#define MAX_NOTICES 40U /* per part; `leaks` may have one for each of 32 snapshots */

/* The bytes that each part's rows may take. */
static const struct {
    const char *key;
    size_t bytes;
    bool is_drawn; /* its tables are drawn as charts */
} parts[] = {
    [GCT_PAGE_INFO] = {"info", 40 * KB, false},
    [GCT_PAGE_REPORT] = {"report", 600 * KB, false},
    [GCT_PAGE_PAUSES] = {"pauses", 140 * KB, false},
    [GCT_PAGE_HEAP] = {"heap", 120 * KB, false},
    [GCT_PAGE_WHY] = {"why", 200 * KB, false},
    [GCT_PAGE_LEAKS] = {"leaks", 80 * KB, false},
    [GCT_PAGE_CHECK] = {"check", 80 * KB, false},
    [GCT_PAGE_SURVIVORS] = {"survivors", 120 * KB, false},
    [GCT_PAGE_TIMELINE] = {"timeline", SIZE_MAX, true}, /* it stays under 1.6 MB */
    [GCT_PAGE_FLAMES] = {"flames", 320 * KB, true},     /* for each graph */
    [GCT_PAGE_ADVICE] = {"advice", 0, false},
    [GCT_PAGE_SELECTION] = {"selection", 0, false},
};

struct encoder {
    GString *out;
    gct_page_texts *texts;
    size_t listed_pauses; /* the rows of the table of the longest pauses */
};

static size_t bytes_used(const struct encoder *encoder)
{
    return encoder->out->len + encoder->texts->list->len;
}

/* Returns the number of rows that there was room for. */
static size_t append_table(struct encoder *encoder, const struct gct_table *table, size_t max_rows,
                           size_t max_bytes)
{
    GString *out = encoder->out;
    size_t start = bytes_used(encoder);
    enum gct_cell_type *types = gct_encode_table_head(out, table);
    size_t row_limit = MIN(gct_table_row_count(table), max_rows);
    size_t row = 0;
    for (; row < row_limit && bytes_used(encoder) - start < max_bytes; row++) {
        g_string_append(out, row ? ",[" : "[");
        for (size_t i = 0; i < table->column_count; i++) {
            g_string_append(out, i ? "," : "");
            gct_encode_cell(out, encoder->texts,
                            types[i] ? gct_table_row(table, row)[i] : GCT_NO_CELL, types[i]);
        }
        g_string_append_c(out, ']');
    }
    g_free(types);
    g_string_append_printf(out, "],\"omitted\":%zu}",
                           table->omitted + gct_table_row_count(table) - row);
    return row;
}

/* A table's share of the budget grows with its rows, but only within limits, so that a long table
 * cannot crowd out a short one. */
static size_t weight_of(const struct gct_table *table)
{
    return MIN(gct_table_row_count(table), MAX_WEIGHED_ROWS) + BASE_WEIGHT;
}

/* Each table gets its share of the bytes that the earlier tables have left. Returns the number of
 * rows of the first table. */
static size_t append_tables(struct encoder *encoder, const GPtrArray *tables, size_t max_rows,
                            size_t bytes)
{
    size_t first_rows = 0;
    size_t weights = 0;
    for (guint i = 0; i < tables->len; i++)
        weights += weight_of(tables->pdata[i]);
    for (guint i = 0; i < tables->len; i++) {
        const struct gct_table *table = tables->pdata[i];
        /* As in the text output, --top shortens rankings but not distributions. */
        bool is_ranking = i == 0 || table->worst_key || table->text_rows;
        size_t start = bytes_used(encoder);
        g_string_append(encoder->out, i ? ",\n" : "\n");
        size_t rows = append_table(encoder, table, is_ranking ? max_rows : SIZE_MAX,
                                   bytes / weights * weight_of(table));
        first_rows = i == 0 ? rows : first_rows;
        weights -= weight_of(table);
        bytes -= MIN(bytes, bytes_used(encoder) - start);
    }
    return first_rows;
}

static void append_part(struct encoder *encoder, const struct gct_page *page,
                        enum gct_page_part part, size_t max_rows, size_t max_bytes)
{
    const struct gct_result *result = page->parts[part];
    GString *out = encoder->out;
    g_string_append_printf(out, "\n\"%s\":{\"facts\":[", parts[part].key);
    for (guint i = 0; i < result->summary->len; i++) {
        const struct gct_fact *fact = &g_array_index(result->summary, struct gct_fact, i);
        gct_encode_name(g_string_append(out, i ? "," : ""), fact->column);
        g_string_append(out, ",\"cell\":");
        gct_encode_cell(out, encoder->texts, fact->cell, GCT_CELL_NONE);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\"notices\":[");
    for (guint i = 0; i < MIN(result->notices->len, MAX_NOTICES); i++)
        gct_encode_string(g_string_append(out, i ? "," : ""), gct_notice_at(result, i)->text);
    g_string_append(out, "],\"tables\":[");
    size_t rows = append_tables(encoder, result->tables, parts[part].is_drawn ? SIZE_MAX : max_rows,
                                max_bytes);
    if (part == GCT_PAGE_PAUSES)
        encoder->listed_pauses = rows;
    g_string_append(out, "]}");
}

void gct_append_page_data(GString *out, const struct gct_page *page, size_t max_rows)
{
    g_auto(gct_page_texts) texts = gct_page_texts_new();
    struct encoder encoder = {out, &texts, 0};
    size_t taken = strlen(gct_html_script);
    g_string_append(out, "{\"parts\":{");
    for (enum gct_page_part part = 0; part < G_N_ELEMENTS(parts); part++) {
        size_t start = bytes_used(&encoder);
        g_string_append(out, part ? "," : "");
        size_t bytes = parts[part].bytes;
        if (part == GCT_PAGE_FLAMES)
            bytes = MIN(bytes * MAX(page->parts[part]->tables->len, MIN_GRAPH_SHARES),
                        MAX_PAGE_BYTES - MIN(taken + start + MIN_SLICES_BYTES, MAX_PAGE_BYTES));
        append_part(&encoder, page, part, max_rows, bytes);
    }
    taken += bytes_used(&encoder);
    gct_encode_slices(g_string_append(out, "},\n\"slices\":"), &texts, &page->slices,
                      encoder.listed_pauses, MAX_PAGE_BYTES - MIN(taken, MAX_PAGE_BYTES));
    g_string_append_printf(out, ",\n\"texts\":[%s]}", texts.list->str);
}
