/* Writes texts, cells and the heads of tables as JSON that is safe inside a script element. */
#ifndef GCT_OUTPUT_HTML_ENCODER_H
#define GCT_OUTPUT_HTML_ENCODER_H

#include "report/table.h"

/* Names repeat all over the page. So each text is stored once, in a list, and a cell holds its
 * index. */
typedef struct {
    GString *list;
    GHashTable *numbers;
} gct_page_texts;

gct_page_texts gct_page_texts_new(void);
void gct_page_texts_clear(gct_page_texts *texts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_page_texts, gct_page_texts_clear)

/* Goes back to when the list had `count` texts in `length` bytes. */
void gct_forget_later_texts(gct_page_texts *texts, guint count, size_t length);

/* Returns a name as the page shows it, which the caller frees. Control characters are escaped, and
 * the middle of a very long name is left out. */
char *gct_page_text(const char *text);

/* `text` may be NULL. */
void gct_encode_string(GString *out, const char *text);

/* `usual` is the type of the cell's column. A cell of another type is written with its words. */
void gct_encode_cell(GString *out, gct_page_texts *texts, struct gct_cell cell,
                     enum gct_cell_type usual);

/* Opens an object, and writes its `key` and `label`. */
void gct_encode_name(GString *out, struct gct_column name);

/* Opens a table's object, and then its array of rows. Returns the type of each column, in an array
 * that the caller frees. The page does not show a column of the type GCT_CELL_NONE. */
enum gct_cell_type *gct_encode_table_head(GString *out, const struct gct_table *table);

#endif
