/* What an analysis gives and a presenter shows: typed values, in a summary and in tables. */
#ifndef GCT_ANALYZE_TABLE_H
#define GCT_ANALYZE_TABLE_H

#include <gctrail/event.h>
#include <glib.h>

enum gct_cell_type {
    GCT_CELL_NONE, /* unknown, or does not apply */
    GCT_CELL_COUNT,
    GCT_CELL_ID, /* a number that is copied rather than read, such as an entry */
    GCT_CELL_INT,
    GCT_CELL_BYTES,
    GCT_CELL_DURATION, /* in nanoseconds, like the next */
    GCT_CELL_TIME,
    GCT_CELL_FRACTION,
    GCT_CELL_FLOAT,
    GCT_CELL_ADDRESS,
    GCT_CELL_BOOL,
    GCT_CELL_TEXT,
    GCT_CELL_ADDRESS_LIST,
    GCT_CELL_ID_LIST,
    GCT_CELL_TEXT_LIST /* its items are the addresses of texts */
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
           cell.type == GCT_CELL_TEXT_LIST;
}

static inline const char *gct_listed_text(const struct gct_u64_list *list, size_t index)
{
    return (const char *)(uintptr_t)list->items[index];
}

/* `key` is for JSON and CSV, `label` for people; without a label it is left out of the text, and
 * without a key it is for the text alone. */
struct gct_column {
    const char *key;
    const char *label;
};

struct gct_fact {
    struct gct_column column;
    struct gct_cell cell;
};

struct gct_table {
    struct gct_column name;
    const struct gct_column *columns;
    size_t column_count;
    GArray *cells;            /* row after row */
    const char *bar_key;      /* the text draws this column's values as bars */
    const char *worst_key;    /* when only some rows are shown, those highest in this column */
    const char *note_key;     /* the text puts this column's value below its row */
    bool is_whole;            /* the text shows every row, unless told otherwise */
    size_t text_rows;         /* how many the text shows by default, if it is not 0 */
    bool hides_empty_columns; /* in the text */
    size_t omitted;           /* rows removed by gct_table_keep_top */
    struct gct_result *owner;
};

struct gct_result {
    GArray *summary;    /* of struct gct_fact */
    GPtrArray *tables;  /* of struct gct_table; the first holds the command's rows */
    GPtrArray *notices; /* sentences on what the numbers cannot show */
    GStringChunk *texts;
    GPtrArray *lists;
};

/* A result keeps its own copy of every text and list; keys, labels and columns must outlive it. */
struct gct_result *gct_result_new(void);
void gct_result_free(struct gct_result *result);

void gct_result_add_fact(struct gct_result *result, const char *key, const char *label,
                         struct gct_cell cell);
void gct_result_add_notice(struct gct_result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);
struct gct_table *gct_result_add_table(struct gct_result *result, struct gct_column name,
                                       const struct gct_column *columns, size_t column_count);

/* Adds a copy of another result's table. */
struct gct_table *gct_result_copy_table(struct gct_result *result, struct gct_column name,
                                        const struct gct_table *table);

/* The table with this key, which must exist. */
struct gct_table *gct_result_table(const struct gct_result *result, const char *key);

/* The cell of the fact with this key; GCT_NO_CELL if there is none. */
struct gct_cell gct_result_fact(const struct gct_result *result, const char *key);

void gct_table_add_row(struct gct_table *table, const struct gct_cell *cells);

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

/* Sorts by a column of unsigned numbers, highest first; equal rows keep their order. */
void gct_table_sort(struct gct_table *table, const char *key);

/* Leaves the first `count` rows, or the worst. */
void gct_table_keep_top(struct gct_table *table, size_t count);

#endif
