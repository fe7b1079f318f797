/* The presenter for people: an aligned summary, tables with titles, and one line for each streamed
 * event. Widths are measured in terminal cells, and not in bytes. */
#include "output/present.h"
#include "report/cell_text.h"

#include <string.h>

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define CYAN "\033[36m"
#define BOLD_YELLOW "\033[1;33m"
#define PLAIN "\033[0m"

#define BAR_WIDTH 40
/* A wider value sticks out of its column, so that one long name does not widen every row. */
#define MAX_COLUMN_WIDTH 60
#define GAP "  "
#define NOTE_INDENT GAP GAP GAP
#define NOTE_WIDTH 100
#define PROSE_LABEL_WIDTH 8

static void set_style(struct gct_output *output, const char *style)
{
    if (output->colour)
        g_string_append(output->pending, style);
}

static void append_styled(struct gct_output *output, const char *style, const char *text)
{
    set_style(output, style);
    g_string_append(output->pending, text);
    set_style(output, PLAIN);
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character < 0x80 || !g_unichar_iszerowidth(character))
            width += character >= 0x80 && g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

/* Pads the text from the byte `start` to the end of the line with spaces. */
static void pad(GString *line, size_t start, size_t width, bool aligns_left)
{
    for (size_t filled = width_of(line->str + start); filled < width; filled++)
        g_string_insert_c(line, aligns_left ? -1 : (gssize)start, ' ');
}

static void append_padded(GString *line, struct gct_cell cell, size_t width, bool aligns_left)
{
    size_t start = line->len;
    gct_append_readable(line, cell);
    pad(line, start, width, aligns_left);
}

static bool is_shown(const struct gct_fact *fact)
{
    return fact->column.label && fact->cell.type != GCT_CELL_NONE;
}

static void show_summary(struct gct_output *output, const GArray *summary)
{
    const struct gct_fact *facts = (const void *)summary->data;
    size_t width = 0;
    for (guint i = 0; i < summary->len; i++)
        if (is_shown(&facts[i]))
            width = MAX(width, width_of(facts[i].column.label));
    for (guint i = 0; i < summary->len; i++) {
        if (!is_shown(&facts[i]))
            continue;
        append_padded(output->pending, gct_text_cell(facts[i].column.label), width, true);
        g_string_append(output->pending, GAP);
        gct_append_readable(output->pending, facts[i].cell);
        gct_output_end_line(output);
    }
}

struct column_shape {
    size_t width;
    bool aligns_left;
    bool is_shown;
};

static struct column_shape shape_of(const struct gct_table *table, size_t column)
{
    const char *label = table->columns[column].label;
    if (!label || gct_is_column_hidden(table, column))
        return (struct column_shape){0};
    struct column_shape shape = {width_of(label), false, !table->hides_empty_columns};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < gct_table_row_count(table); row++) {
        struct gct_cell cell = gct_table_row(table, row)[column];
        gct_append_readable(g_string_truncate(text, 0), cell);
        shape.width = MAX(shape.width, MIN(width_of(text->str), MAX_COLUMN_WIDTH));
        shape.aligns_left |= cell.type == GCT_CELL_TEXT;
        shape.is_shown |= cell.type != GCT_CELL_NONE;
    }
    if (shape.aligns_left && column == table->column_count - 1)
        shape.width = 0;
    return shape;
}

static void append_bar(struct gct_output *output, const struct gct_table *table, size_t row)
{
    size_t column = gct_table_column(table, table->bar_key);
    uint64_t largest = 1;
    for (size_t i = 0; i < gct_table_row_count(table); i++)
        largest = MAX(largest, gct_table_row(table, i)[column].value.u);
    uint64_t value = gct_table_row(table, row)[column].value.u;
    if (value == 0)
        return;
    g_string_append(output->pending, GAP);
    set_style(output, CYAN);
    for (uint64_t i = MAX(value * BAR_WIDTH / largest, 1); i > 0; i--)
        g_string_append(output->pending, "█");
    set_style(output, PLAIN);
}

static void drop_padding(GString *line)
{
    while (line->len > 0 && line->str[line->len - 1] == ' ')
        g_string_truncate(line, line->len - 1);
}

/* Ends a row of a table, and drops the padding of its last column. */
static void end_row(struct gct_output *output)
{
    drop_padding(output->pending);
    gct_output_end_line(output);
}

static void show_title(struct gct_output *output, const struct gct_table *table)
{
    size_t rows = gct_table_row_count(table);
    gct_output_end_line(output);
    append_styled(output, BOLD, table->name.label);
    if (table->omitted > 0)
        g_string_append_printf(output->pending, " (top %zu of %zu; --top all shows the rest)", rows,
                               rows + table->omitted);
    gct_output_end_line(output);
}

/* Continues the line, and indents further lines as far. It wraps only at spaces, so that addresses
 * and entries can be copied whole. */
static void show_wrapped(struct gct_output *output, struct gct_cell paragraph)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gct_append_readable(text, paragraph);
    /* A name stays with its duration. The text has no line breaks, because those are escaped. */
    bool is_list = paragraph.type == GCT_CELL_NAMED_DURATIONS;
    g_string_replace(text, is_list ? ", " : " ", is_list ? ",\n" : "\n", 0);
    g_auto(GStrv) words = g_strsplit(text->str, "\n", 0);
    GString *line = output->pending;
    size_t indent = width_of(line->str);
    for (char **word = words; *word; word++) {
        if (word > words && width_of(line->str) + 1 + width_of(*word) > NOTE_WIDTH) {
            gct_output_end_line(output);
            pad(line, 0, indent, true);
        } else if (word > words) {
            g_string_append_c(line, ' ');
        }
        g_string_append(line, *word);
    }
    gct_output_end_line(output);
}

/* Writes the note below a row. */
static void show_note(struct gct_output *output, const char *label, struct gct_cell note)
{
    if (note.type == GCT_CELL_NONE)
        return;
    g_string_append_printf(output->pending, NOTE_INDENT "%s%s", label ? label : "",
                           label ? " " : "");
    show_wrapped(output, note);
}

static void append_column(GString *line, struct column_shape shape, struct gct_cell cell)
{
    if (shape.is_shown)
        append_padded(g_string_append(line, GAP), cell, shape.width, shape.aligns_left);
}

static void show_table(struct gct_output *output, const struct gct_table *table)
{
    show_title(output, table);
    struct column_shape *shapes = g_new(struct column_shape, table->column_count);
    set_style(output, DIM);
    for (size_t i = 0; i < table->column_count; i++) {
        shapes[i] = shape_of(table, i);
        append_column(output->pending, shapes[i], gct_text_cell(table->columns[i].label));
    }
    drop_padding(output->pending);
    set_style(output, PLAIN);
    end_row(output);
    for (size_t row = 0; row < gct_table_row_count(table); row++) {
        for (size_t i = 0; i < table->column_count; i++)
            append_column(output->pending, shapes[i], gct_table_row(table, row)[i]);
        if (table->bar_key)
            append_bar(output, table, row);
        end_row(output);
        for (size_t i = 0; i < GCT_MAX_NOTES && table->notes[i].key; i++)
            show_note(output, table->notes[i].label,
                      gct_table_row(table, row)[gct_table_column(table, table->notes[i].key)]);
    }
    g_free(shapes);
}

static void show_prose(struct gct_output *output, const struct gct_table *table)
{
    show_title(output, table);
    size_t command = gct_table_column(table, table->command_key);
    for (size_t row = 0; row < gct_table_row_count(table); row++) {
        const struct gct_cell *cells = gct_table_row(table, row);
        if (row > 0)
            gct_output_end_line(output);
        for (size_t i = 1; i < table->column_count; i++) {
            if (cells[i].type != GCT_CELL_TEXT)
                continue;
            append_padded(g_string_append(output->pending, GAP),
                          i == 1 ? cells[0] : gct_text_cell(""), PROSE_LABEL_WIDTH, true);
            if (i != command) {
                show_wrapped(output, cells[i]);
                continue;
            }
            set_style(output, CYAN);
            gct_append_readable(g_string_append(output->pending, GAP), cells[i]);
            set_style(output, PLAIN);
            gct_output_end_line(output);
        }
    }
}

static void show(struct gct_output *output, const struct gct_result *result)
{
    if (output->keys)
        return;
    show_summary(output, result->summary);
    for (guint i = 0; i < result->tables->len; i++) {
        const struct gct_table *table = result->tables->pdata[i];
        if (table->name.label && gct_table_row_count(table) > 0)
            (table->command_key ? show_prose : show_table)(output, table);
    }
}

static void begin_rows(void *state, GPtrArray *keys)
{
    ((struct gct_output *)state)->keys = g_ptr_array_ref(keys);
}

static void append_place(GString *line, const struct gct_cell *place)
{
    append_padded(line, place[GCT_PLACE_ENTRY], 10, false);
    if (place[GCT_PLACE_TIME].type != GCT_CELL_NONE)
        append_padded(g_string_append_c(line, ' '), place[GCT_PLACE_TIME], 11, false);
    if (place[GCT_PLACE_THREAD].type != GCT_CELL_NONE)
        append_padded(g_string_append_c(line, ' '), place[GCT_PLACE_THREAD], 7, false);
    size_t start = line->len;
    if (place[GCT_PLACE_WORKER].value.u != 0)
        gct_append_exact(g_string_append(line, " w"), place[GCT_PLACE_WORKER]);
    pad(line, start, 3, true);
    g_string_append_c(line, ' ');
}

/* Texts are quoted and escaped. Otherwise a name in a trace could pass for further fields. */
static void append_field(GString *line, const struct gct_fact *fact)
{
    g_string_append(g_string_append_c(line, ' '), fact->column.key);
    g_string_append_c(line, '=');
    if (fact->cell.type != GCT_CELL_TEXT) {
        gct_append_exact(line, fact->cell);
        return;
    }
    g_autoptr(GString) text = g_string_new(fact->cell.value.text);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    gct_append_inert(g_string_append_c(line, '"'), text->str);
    g_string_append_c(line, '"');
}

static bool add_row(void *state, const struct gct_event_row *row)
{
    struct gct_output *output = state;
    GString *line = output->pending;
    bool marked = output->marks_hits && row->place[GCT_PLACE_HIT].value.u;
    const char *style = marked ? BOLD_YELLOW : row->is_landmark ? DIM : NULL;
    if (style)
        set_style(output, style);
    g_string_append_c(line, marked ? '*' : ' ');
    append_place(line, row->place);
    if (row->is_landmark)
        g_string_append(line, "-- ");
    if (style)
        g_string_append(line, row->place[GCT_PLACE_EVENT].value.text);
    else
        append_styled(output, CYAN, row->place[GCT_PLACE_EVENT].value.text);
    for (size_t i = 0; i < row->fact_count; i++)
        append_field(line, &row->facts[i]);
    if (row->place[GCT_PLACE_LATE].value.u)
        g_string_append(line, " (late)");
    if (style)
        set_style(output, PLAIN);
    return gct_output_end_line(output);
}

const struct gct_presenter gct_text_presenter = {begin_rows, add_row, true, show};
