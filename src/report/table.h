/* A command's result in the form in which it is shown, whatever the output format.
 *
 * A cell is one value with its type, so that each format can write it in its own way. A fact is a
 * named cell. A result has a summary, which is a list of facts, and then tables and notices.
 *
 * Only src/report builds results, from the structs that the analyses return. Code that needs one of
 * the numbers takes it from those structs, and never looks it up here by its key. */
#ifndef GCT_REPORT_TABLE_H
#define GCT_REPORT_TABLE_H

#include <gctrail/event.h>
#include <glib.h>

enum gct_cell_type {
    GCT_CELL_NONE, /* the value is unknown, or does not apply */
    GCT_CELL_COUNT,
    GCT_CELL_ID, /* a number that identifies something, so it is shown without commas */
    GCT_CELL_INT,
    GCT_CELL_BYTES,
    GCT_CELL_DURATION, /* in nanoseconds */
    GCT_CELL_TIME,     /* in nanoseconds since the recording began */
    GCT_CELL_FRACTION,
    GCT_CELL_FLOAT,
    GCT_CELL_ADDRESS,
    GCT_CELL_BOOL,
    GCT_CELL_TEXT,
    GCT_CELL_ADDRESS_LIST,
    GCT_CELL_ID_LIST,
    GCT_CELL_TEXT_LIST, /* each item of the list is a pointer to a string */
    /* The items of the list come in pairs: a pointer to a name, and then nanoseconds. */
    GCT_CELL_NAMED_DURATIONS
};

struct gct_cell {
    enum gct_cell_type type;
    gct_value value;
};

#define GCT_CELL(type, member, from) ((struct gct_cell){GCT_CELL_##type, {.member = (from)}})
#define GCT_NO_CELL ((struct gct_cell){GCT_CELL_NONE, {0}})

static inline struct gct_cell gct_text_cell(const char *text)
{
    return text ? GCT_CELL(TEXT, text, text) : GCT_NO_CELL;
}

static inline bool gct_is_list(struct gct_cell cell)
{
    return cell.type == GCT_CELL_ADDRESS_LIST || cell.type == GCT_CELL_ID_LIST ||
           cell.type == GCT_CELL_TEXT_LIST || cell.type == GCT_CELL_NAMED_DURATIONS;
}

/* Whether this item of a cell's list is a pointer to a string. */
static inline bool gct_lists_text_at(struct gct_cell cell, size_t index)
{
    return cell.type == GCT_CELL_TEXT_LIST ||
           (cell.type == GCT_CELL_NAMED_DURATIONS && index % 2 == 0);
}

static inline const char *gct_listed_text(const struct gct_u64_list *list, size_t index)
{
    return (const char *)(uintptr_t)list->items[index];
}

/* The name of a column, a fact or a table. JSON and CSV use `key`, and the text output uses
 * `label`. If one of the two is NULL, the formats that use it leave the item out. */
struct gct_column {
    const char *key;
    const char *label;
};

struct gct_fact {
    struct gct_column column;
    struct gct_cell cell;
};

#define GCT_MAX_NOTES 4U

struct gct_table {
    struct gct_column name;
    const struct gct_column *columns;
    size_t column_count;
    GArray *cells;            /* row after row */
    const char *bar_key;      /* the text output draws this column as bars */
    const char *worst_key;    /* --top keeps the rows that are highest in this column */
    bool is_whole;            /* the text output shows every row by default */
    size_t text_rows;         /* if not 0, the rows that the text output shows by default */
    bool hides_empty_columns; /* in the text output */
    size_t omitted;           /* rows removed by gct_table_keep_top */
    uint64_t hidden_columns;  /* a set of indexes; see gct_table_hide_column */
    /* The text output and the page put these columns below their row, each after its label if it
     * has one. An unused note has no key. */
    struct gct_column notes[GCT_MAX_NOTES];
    /* If this is not NULL, the text output shows each row as prose: its first cell as a label, its
     * other texts as paragraphs, and this column on one line, so that it can be copied. */
    const char *command_key;
    struct gct_result *owner;
    /* These are private. */
    struct gct_deferred_rows *deferred;
    struct gct_cell *leading_cells;
    size_t leading_count;
};

struct gct_result {
    GArray *summary;    /* of struct gct_fact */
    GPtrArray *tables;  /* of struct gct_table; the first holds the command's rows */
    GPtrArray *notices; /* of struct gct_notice; see notice.h */
    GStringChunk *texts;
    GPtrArray *lists;
    bool omits_stacks; /* the tables serve only the notices, so wording stacks would be wasted */
};

/* A result copies every text and list that is added to it. It does not copy keys, labels and arrays
 * of columns, so those must outlive it. */
struct gct_result *gct_result_new(void);
void gct_result_free(struct gct_result *result);
typedef struct gct_result gct_result;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_result, gct_result_free)

void gct_result_add_fact(struct gct_result *result, const char *key, const char *label,
                         struct gct_cell cell);
struct gct_table *gct_result_add_table(struct gct_result *result, struct gct_column name,
                                       const struct gct_column *columns, size_t column_count);

void gct_table_add_row(struct gct_table *table, const struct gct_cell *cells);

/* Puts more columns before those of a table that has no rows yet. gct_table_add_row still takes the
 * cells of the other columns, and fills these from the last gct_table_set_leading_cells. The texts
 * of those cells must last until the rows have been added. */
void gct_table_add_leading_columns(struct gct_table *table, const struct gct_column *columns,
                                   size_t count);
void gct_table_set_leading_cells(struct gct_table *table, const struct gct_cell *cells);

/* For a table that may have millions of rows, and is written as JSON or CSV. The table gets only
 * its first rows now, and the presenter asks for the others with gct_table_next_rows. `add_row`
 * adds the row that has this index. `state` must outlive the table. */
void gct_table_defer_rows(struct gct_table *table, size_t count,
                          void (*add_row)(struct gct_table *table, size_t index, const void *state),
                          const void *state);

/* Replaces the table's rows with the next deferred ones. Returns false if there are none. */
bool gct_table_next_rows(struct gct_table *table);

static inline size_t gct_table_row_count(const struct gct_table *table)
{
    return table->cells->len / table->column_count;
}

static inline const struct gct_cell *gct_table_row(const struct gct_table *table, size_t row)
{
    return &g_array_index(table->cells, struct gct_cell, row * table->column_count);
}

/* The index of the column with this key, which must exist. */
size_t gct_table_column(const struct gct_table *table, const char *key);

/* Leaves a column out of the text output and the page. JSON and CSV still have it. */
void gct_table_hide_column(struct gct_table *table, const char *key);

static inline bool gct_is_column_hidden(const struct gct_table *table, size_t column)
{
    return column < 64 && (table->hidden_columns >> column & 1);
}

/* Sorts the rows by a column of unsigned numbers, highest first. Equal rows keep their order. */
void gct_table_sort(struct gct_table *table, const char *key);

/* Removes all but `count` rows. It keeps the first ones, unless the table has a `worst_key`. */
void gct_table_keep_top(struct gct_table *table, size_t count);

#endif
