/* Exports the rows of a command as a table for a database.
 *
 * A command's columns depend on its options, and its summary says what the rows rest on. A table
 * has the same columns whatever the trace and the options, and each row stands alone: it names its
 * process, its time of day, and how complete the trace is. */
#ifndef GCT_OUTPUT_EXPORT_TABLES_H
#define GCT_OUTPUT_EXPORT_TABLES_H

#include "analyze/pauses/pauses.h"
#include "output/export/export.h"

enum gct_exported_table {
    GCT_TABLE_PAUSES,
    GCT_TABLE_ALLOCATIONS,
    GCT_TABLE_CPU,
    GCT_TABLE_SURVIVORS,
    GCT_TABLE_LEAKS,
    GCT_TABLE_TRACES,
    GCT_EXPORTED_TABLES
};

struct gct_table_format {
    enum gct_exported_table table;
    bool is_csv;
    const char *deployment; /* or NULL */
    const char *grouping;   /* the word for what a row stands for, or NULL */
};

struct gct_table_source {
    struct gct_result *result; /* of the command; its deferred rows are used up */
    const gct_pauses *pauses;  /* for GCT_TABLE_PAUSES, whose rows must be all of its list */
    struct gct_completeness completeness;
    unsigned families; /* of the events that the rows rest on */
    bool has_gaps;     /* the analysis itself found that part of the scope is missing */
};

/* Writes the line of keys that begins a CSV file. JSON Lines have none. */
void gct_export_table_header(FILE *file, const struct gct_table_format *format);

void gct_export_table_rows(const struct gct_export *export, const struct gct_table_format *format,
                           const struct gct_table_source *source);

#endif
