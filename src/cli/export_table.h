/* The part of the `export` command that --table selects. */
#ifndef GCT_CLI_EXPORT_TABLE_H
#define GCT_CLI_EXPORT_TABLE_H

#include "cli/analysis.h"

/* The options as the user gave them. A text is NULL if its option is missing. */
struct gct_table_request {
    const char *table;
    char **by;
    const char *deployment;
    const char *host;
    const char *output; /* NULL for standard output */
    bool is_csv;
    bool follows_objects;
    bool with_arguments;
};

/* The analysis must be parsed, and not yet open. Returns the exit status. */
int gct_export_table(gct_analysis *analysis, const struct gct_table_request *request);

#endif
