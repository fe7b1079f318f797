/* Exports events as JSON Lines or CSV, with one line for each. A line begins with the identity of
 * the trace and the event's time of day, and goes on with the cells that `grep` would give. */
#include "output/export/export.h"
#include "output/present.h"
#include "trace/driver.h"

#include <string.h>

enum identity_key { HOST, PID, TRACE_ID, UNIX_NS, IDENTITY_KEYS };
static const char *const identity_keys[] = {"host", "pid", "trace_id", "unix_ns", NULL};

/* The last key of a place is `hit`, which is left out because it would always be true. */
#define PLACE_KEYS GCT_PLACE_HIT
#define FIRST_FACT_COLUMN (IDENTITY_KEYS + PLACE_KEYS)

struct column {
    size_t number;
    char *key;
    /* Maps the address of a name to its escaped form. Escaping is most of the cost of a line. */
    GHashTable *escaped_names;
};

struct writer {
    bool is_csv;
    struct gct_output output;
    const gct_row_maker *rows;
    GPtrArray *columns;
    GHashTable *by_fact_key; /* the column of each fact */
    const GString *line_start;
    uint64_t started_unix_ns;
    /* Whether a kind has a text field. The reader reuses the memory of such texts, so they cannot
     * be remembered by their address as names are. */
    bool has_own_text[GCT_KIND_LIMIT];
};

static void free_column(void *data)
{
    struct column *column = data;
    g_hash_table_unref(column->escaped_names);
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

static void add_columns(struct writer *writer, const gct_reader *reader, const GArray *kinds)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < (kinds->len > 0 ? kinds->len : GCT_KIND_LIMIT); i++) {
        unsigned kind = kinds->len > 0 ? g_array_index(kinds, unsigned, i) : i;
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        gct_list_fact_keys(writer->rows, kind, keys);
        for (unsigned k = 0; type && k < type->field_count; k++)
            writer->has_own_text[kind] |= type->fields[k].type == GCT_FIELD_TEXT;
    }
    for (size_t i = 0; i < IDENTITY_KEYS; i++)
        add_column(writer, "", identity_keys[i]);
    for (size_t i = 0; i < PLACE_KEYS; i++)
        add_column(writer, "", gct_place_keys[i]);
    /* A program may declare a field such as `pid`, which would clash with our own column. That
     * field becomes `field.pid`, which is safe because no field has a dot in its name. */
    for (guint i = 0; i < keys->len; i++)
        g_hash_table_insert(
            writer->by_fact_key, keys->pdata[i],
            add_column(writer, g_strv_contains(identity_keys, keys->pdata[i]) ? "field." : "",
                       keys->pdata[i]));
}

static void append(const struct writer *writer, GString *out, const struct column *column,
                   struct gct_cell cell, bool is_name)
{
    const char *known =
        is_name ? g_hash_table_lookup(column->escaped_names, cell.value.text) : NULL;
    size_t start = out->len;
    if (known)
        g_string_append(out, known);
    else if (writer->is_csv)
        gct_append_csv_cell(out, column->number, cell);
    else
        gct_append_json_member(out, column->key, cell);
    if (is_name && !known)
        g_hash_table_insert(column->escaped_names, (void *)cell.value.text,
                            g_strdup(out->str + start));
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

/* Appends the facts and ends the row. CSV needs them in the order of their columns, with an empty
 * cell for each column that the event does not have. */
static void append_facts(const struct writer *writer, GString *out, unsigned kind,
                         const struct gct_event_row *row)
{
    struct placed_cell cells[G_N_ELEMENTS(row->facts)];
    size_t count = 0;
    for (const struct gct_fact *fact = row->facts; fact < row->facts + row->fact_count; fact++) {
        const struct column *column = g_hash_table_lookup(writer->by_fact_key, fact->column.key);
        if (!column) /* the trace's header says that no such event has this field */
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

/* Returns the cells that are the same on every line. */
static GString *start_of_lines(const struct writer *writer, const struct gct_identity *identity)
{
    const struct gct_cell cells[] = {[HOST] = gct_text_cell(identity->host),
                                     [PID] = identity->pid ? GCT_CELL(ID, u, identity->pid)
                                                           : GCT_NO_CELL,
                                     [TRACE_ID] = gct_text_cell(identity->id)};
    GString *start = g_string_new(writer->is_csv ? "" : "{");
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        append(writer, start, writer->columns->pdata[i], cells[i], false);
    return start;
}

static bool write_lines(void *state, const struct gct_event *events, size_t count)
{
    struct writer *writer = state;
    GString *line = writer->output.pending;
    uint64_t started_ns = writer->started_unix_ns;
    for (const struct gct_event *event = events; event < events + count; event++) {
        struct gct_event_row row;
        gct_make_row(writer->rows, event, true, &row);
        g_string_append_len(line, writer->line_start->str, (gssize)writer->line_start->len);
        append(writer, line, writer->columns->pdata[UNIX_NS],
               started_ns ? GCT_CELL(ID, u, started_ns + event->time_ns) : GCT_NO_CELL, false);
        for (size_t i = 0; i < PLACE_KEYS; i++)
            append(writer, line, writer->columns->pdata[IDENTITY_KEYS + i], row.place[i],
                   i == GCT_PLACE_EVENT);
        append_facts(writer, line, event->kind, &row);
        if (!gct_output_end_line(&writer->output))
            return false;
    }
    return true;
}

static bool write_csv_header(struct writer *writer)
{
    for (guint i = 0; i < writer->columns->len; i++) {
        const struct column *column = writer->columns->pdata[i];
        gct_append_csv_cell(writer->output.pending, i, gct_text_cell(column->key));
    }
    return gct_output_end_line(&writer->output);
}

static void write_events(const struct gct_export *export, const GArray *kinds, bool is_csv)
{
    const struct gct_context *context = export->context;
    g_autofree gct_row_maker *rows = gct_row_maker_new(context);
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(free_column);
    g_autoptr(GHashTable) by_fact_key = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    struct writer writer = {.is_csv = is_csv,
                            .output = {.file = export->file, .pending = line},
                            .rows = rows,
                            .columns = columns,
                            .by_fact_key = by_fact_key,
                            .started_unix_ns = export->identity.started_unix_ns};
    add_columns(&writer, context->reader, kinds);
    g_autoptr(GString) line_start = start_of_lines(&writer, &export->identity);
    writer.line_start = line_start;
    if (is_csv && !write_csv_header(&writer))
        return;

    gct_filter *filter = gct_scope_filter(&context->scope);
    for (guint i = 0; i < kinds->len; i++)
        gct_filter_add_kind(filter, g_array_index(kinds, unsigned, i));
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = write_lines, .state = &writer});
}

void gct_export_jsonl(const struct gct_export *export, const GArray *kinds)
{
    write_events(export, kinds, false);
}

void gct_export_csv(const struct gct_export *export, const GArray *kinds)
{
    write_events(export, kinds, true);
}
