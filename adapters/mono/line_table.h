/* A line table says which line of the source each part of a method's machine code belongs to. It
 * joins the JIT's sequence points with the statements from the symbol file. */
#ifndef GCT_MONO_LINE_TABLE_H
#define GCT_MONO_LINE_TABLE_H

#include "symbol_file.h"

#include <mono/metadata/object.h>

/* What a frame is doing. The JIT's table is coarse, and this helps to find the line within it. */
enum gct_mono_activity {
    GCT_MONO_RUNNING, /* or throwing */
    GCT_MONO_CALLING,
    GCT_MONO_CREATING_OBJECT,
    GCT_MONO_CREATING_ARRAY,
    GCT_MONO_ACTIVITIES
};

struct gct_mono_line {
    const char *file; /* owned by the symbols */
    uint32_t number;
    uint32_t start;     /* the method's first line, or 0 if that is in another file */
    uint32_t il_offset; /* these two are those of its first and its last statement */
    uint32_t last_il_offset;
    uint64_t id; /* for the table's owner; it begins as 0 */
};

struct gct_mono_line_table {
    struct gct_mono_line *lines; /* by IL offset */
    struct gct_mono_code_range *ranges;
    size_t line_count;
    size_t range_count;
};

/* The table has no ranges if the code has no lines. */
void gct_mono_build_line_table(struct gct_mono_line_table *table, gct_mono_symbols *symbols,
                               MonoJitInfo *code);
void gct_mono_clear_line_table(struct gct_mono_line_table *table);

/* Returns the line of the instruction at this offset in the code, or NULL if that is not certain. A
 * signal handler may call this. */
struct gct_mono_line *gct_mono_find_line(const struct gct_mono_line_table *table, uint32_t offset,
                                         enum gct_mono_activity activity);

/* Whether two tables of the same method give the same answers. */
bool gct_mono_same_lines(const struct gct_mono_line_table *a, const struct gct_mono_line_table *b);

#endif
