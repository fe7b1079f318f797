/* A line for each event, as JSON or CSV. It has the cells that `grep` gives, and before them those
 * that tell this trace from others. */
#include "present/export/export.h"
#include "present/present.h"

#include <string.h>

enum origin_key { HOST, PID, TRACE_ID, UNIX_NS, ORIGIN_KEYS };
static const char *const origin_keys[] = {"host", "pid", "trace_id", "unix_ns", NULL};

/* Every event is a hit, so that key is left out. */
#define PLACE_KEYS GCT_PLACE_HIT
#define FIRST_FACT_COLUMN (ORIGIN_KEYS + PLACE_KEYS)

struct column {
    size_t number;
    char *key;
    GHashTable *names; /* by address, as they are written: escaping is most of the cost of a line */
};

struct writer {
    bool is_csv;
    GPtrArray *columns;
    GHashTable *by_fact_key;
    bool has_own_text[GCT_KIND_LIMIT]; /* whose address, unlike a name's, is reused */
};

static void free_column(void *data)
{
    struct column *column = data;
    g_hash_table_unref(column->names);
    g_free(column->key);
    g_free(column);
}

static struct column *add_column(const struct writer *writer, const char *prefix, const char *key)
{
    struct column column = {writer->columns->len, g_strconcat(prefix, key, NULL),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_ptr_array_add(writer->columns, g_memdup2(&column, sizeof column));
    return writer->columns->pdata[column.number];
}

static void add_columns(struct writer *writer, const gct_reader *reader, const gct_row_maker *rows,
                        const GArray *kinds)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < (kinds->len > 0 ? kinds->len : GCT_KIND_LIMIT); i++) {
        unsigned kind = kinds->len > 0 ? g_array_index(kinds, unsigned, i) : i;
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        gct_list_fact_keys(rows, kind, keys);
        for (unsigned k = 0; type && k < type->field_count; k++)
            writer->has_own_text[kind] |= type->fields[k].type == GCT_FIELD_TEXT;
    }
    for (size_t i = 0; i < ORIGIN_KEYS; i++)
        add_column(writer, "", origin_keys[i]);
    for (size_t i = 0; i < PLACE_KEYS; i++)
        add_column(writer, "", gct_place_keys[i]);
    /* A program may declare a field such as `pid`, but none with a dot in its name. */
    for (guint i = 0; i < keys->len; i++)
        g_hash_table_insert(writer->by_fact_key, keys->pdata[i],
                            add_column(writer,
                                       g_strv_contains(origin_keys, keys->pdata[i]) ? "field." : "",
                                       keys->pdata[i]));
}

static void append(const struct writer *writer, GString *out, const struct column *column,
                   struct gct_cell cell, bool is_name)
{
    const char *known = is_name ? g_hash_table_lookup(column->names, cell.value.text) : NULL;
    size_t start = out->len;
    if (known)
        g_string_append(out, known);
    else if (writer->is_csv)
        gct_append_csv_cell(out, column->number, cell);
    else
        gct_append_json_member(out, column->key, cell);
    if (is_name && !known)
        g_hash_table_insert(column->names, (void *)cell.value.text, g_strdup(out->str + start));
}

static void append_empty_cells(GString *out, size_t count)
{
    size_t start = out->len;
    memset(g_string_set_size(out, start + count)->str + start, ',', count);
}

struct placed_cell {
    const struct column *column;
    struct gct_cell cell;
};

static void append_facts(const struct writer *writer, GString *out, unsigned kind,
                         const struct gct_event_row *row)
{
    struct placed_cell cells[G_N_ELEMENTS(row->facts)];
    size_t count = 0;
    for (const struct gct_fact *fact = row->facts; fact < row->facts + row->fact_count; fact++) {
        const struct column *column = g_hash_table_lookup(writer->by_fact_key, fact->column.key);
        if (!column) /* a field that the trace's own description denies */
            continue;
        size_t at = count++;
        for (; writer->is_csv && at > 0 && cells[at - 1].column->number > column->number; at--)
            cells[at] = cells[at - 1];
        cells[at] = (struct placed_cell){column, fact->cell};
    }
    size_t next = FIRST_FACT_COLUMN;
    for (const struct placed_cell *at = cells; at < cells + count; at++) {
        if (writer->is_csv)
            append_empty_cells(out, at->column->number - next);
        append(writer, out, at->column, at->cell,
               at->cell.type == GCT_CELL_TEXT && !writer->has_own_text[kind]);
        next = at->column->number + 1;
    }
    if (writer->is_csv)
        append_empty_cells(out, writer->columns->len - next);
    else
        g_string_append_c(out, '}');
}

static GString *start_of_lines(const struct writer *writer, const struct gct_trace_origin *origin)
{
    const struct gct_cell cells[] = {[HOST] = gct_text_cell(origin->host),
                                     [PID] =
                                         origin->pid ? GCT_CELL(ID, u, origin->pid) : GCT_NO_CELL,
                                     [TRACE_ID] = gct_text_cell(origin->id)};
    GString *start = g_string_new(writer->is_csv ? "" : "{");
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        append(writer, start, writer->columns->pdata[i], cells[i], false);
    return start;
}

static void write_events(const struct gct_export *export, const GArray *kinds, bool is_csv)
{
    const struct gct_subject *subject = export->subject;
    g_autofree gct_row_maker *rows = gct_row_maker_new(subject);
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(free_column);
    g_autoptr(GHashTable) by_fact_key = g_hash_table_new(NULL, NULL);
    struct writer writer = {.is_csv = is_csv, .columns = columns, .by_fact_key = by_fact_key};
    add_columns(&writer, subject->reader, rows, kinds);
    g_autoptr(GString) start = start_of_lines(&writer, &export->origin);
    g_autoptr(GString) line = g_string_new(NULL);
    struct gct_output output = {.file = export->file, .pending = line};
    for (guint i = 0; is_csv && i < columns->len; i++)
        gct_append_csv_cell(line, i, gct_text_cell(((struct column *)columns->pdata[i])->key));
    bool is_written = !is_csv || gct_output_end_line(&output);

    gct_filter *filter = gct_scope_filter(&subject->scope);
    for (guint i = 0; i < kinds->len; i++)
        gct_filter_add_kind(filter, g_array_index(kinds, unsigned, i));
    uint64_t started_ns = export->origin.started_unix_ns;
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; is_written && (event = gct_scan_next(&scan));) {
        struct gct_event_row row;
        gct_make_row(rows, event, true, &row);
        g_string_append_len(line, start->str, (gssize)start->len);
        append(&writer, line, columns->pdata[UNIX_NS],
               started_ns ? GCT_CELL(ID, u, started_ns + event->time_ns) : GCT_NO_CELL, false);
        for (size_t i = 0; i < PLACE_KEYS; i++)
            append(&writer, line, columns->pdata[ORIGIN_KEYS + i], row.place[i],
                   i == GCT_PLACE_EVENT);
        append_facts(&writer, line, event->kind, &row);
        is_written = gct_output_end_line(&output);
    }
    gct_scan_end(&scan);
}

void gct_export_jsonl(const struct gct_export *export, const GArray *kinds)
{
    write_events(export, kinds, false);
}

void gct_export_csv(const struct gct_export *export, const GArray *kinds)
{
    write_events(export, kinds, true);
}
