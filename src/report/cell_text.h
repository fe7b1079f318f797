/* Writes single cells as text. Every name from a trace reaches the output through these functions,
 * which escape the characters that could control a terminal. */
#ifndef GCT_REPORT_CELL_TEXT_H
#define GCT_REPORT_CELL_TEXT_H

#include "report/table.h"

/* Appends `text` as valid UTF-8, with \uXXXX for each character that a terminal would obey rather
 * than show. */
void gct_append_inert(GString *out, const char *text);

/* Appends one character as \uXXXX, or as two of those. */
void gct_append_escape(GString *out, gunichar character);

/* Appends the cell for a program to read: in full precision and without a unit. An empty cell adds
 * nothing. */
void gct_append_exact(GString *out, struct gct_cell cell);

/* Appends the cell for a person to read: rounded, and with its unit. */
void gct_append_readable(GString *out, struct gct_cell cell);

#endif
