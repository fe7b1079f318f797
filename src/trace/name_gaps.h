/* What a trace says about the names that it lacks: which files had no symbols or lines, and whether
 * the program's language could be read. */
#ifndef GCT_TRACE_NAME_GAPS_H
#define GCT_TRACE_NAME_GAPS_H

#include "trace/context.h"

#include <gctrail/missing_names.h>

/* The texts are NULL if the trace does not have them. */
struct gct_program_language {
    char *name;
    char *version;
    char *problem;
};

/* Free the result with gct_program_language_clear. */
struct gct_program_language gct_language_of(const struct gct_context *context);
void gct_program_language_clear(struct gct_program_language *language);

/* A `missing_names` event. */
struct gct_incomplete_file {
    enum gct_missing_names cause;
    char *path;
    char *package; /* may be empty */
};

typedef struct gct_name_gaps gct_name_gaps;

gct_name_gaps *gct_name_gaps_load(const struct gct_context *context);
void gct_name_gaps_free(gct_name_gaps *gaps);

/* Takes the name or the function of a native frame. Returns the file that should have supplied more
 * of it, or NULL if nothing is known to be missing. */
const struct gct_incomplete_file *gct_gap_of_frame(const gct_name_gaps *gaps, const char *frame);

/* Returns the first assembly without lines, or NULL. A trace does not say which assembly a method
 * is from. */
const struct gct_incomplete_file *gct_assembly_without_lines(const gct_name_gaps *gaps);
size_t gct_count_assemblies_without_lines(const gct_name_gaps *gaps);

#endif
