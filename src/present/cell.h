/* Single values as text. Nothing from a trace gets into any output except through here. */
#ifndef GCT_PRESENT_CELL_H
#define GCT_PRESENT_CELL_H

#include "analyze/table.h"

/* Appends `text` as valid UTF-8, with \uXXXX for each character that a terminal would obey rather
 * than show. */
void gct_append_inert(GString *out, const char *text);

/* For programs: full precision, no unit, and nothing for an empty cell. */
void gct_append_exact(GString *out, struct gct_cell cell);

/* For people: rounded, with a unit. */
void gct_append_readable(GString *out, struct gct_cell cell);

#endif
