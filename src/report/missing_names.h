/* Tells the user how to get the names that a result lacks. */
#ifndef GCT_REPORT_MISSING_NAMES_H
#define GCT_REPORT_MISSING_NAMES_H

#include "report/table.h"
#include "trace/context.h"

/* Adds at most one notice, and only if names or lines are missing from a noticeable part of one of
 * the result's tables. Call it when the tables are complete. */
void gct_add_missing_names_notice(const struct gct_context *context, struct gct_result *result);

/* Adds a notice for each binary from which no names could be taken. */
void gct_add_unusable_file_notices(const gct_names *names, struct gct_result *result);

/* Adds a notice for each pattern of --skip-frame that has matched nothing. */
void gct_add_unmatched_skip_notices(const struct gct_context *context, struct gct_result *result);

/* Returns the program's language with its version, as in "Guile 3.0.8", or NULL if the trace names
 * none. The caller frees it. */
char *gct_language_text(const struct gct_context *context);

#endif
