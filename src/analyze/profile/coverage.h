/* Code coverage, as the events give it. */
#ifndef GCT_ANALYZE_PROFILE_COVERAGE_H
#define GCT_ANALYZE_PROFILE_COVERAGE_H

#include <gctrail/read.h>
#include <glib.h>

struct gct_coverage {
    GArray *assemblies;     /* of struct gct_coverage_assembly_fields */
    GArray *classes;        /* of struct gct_coverage_class_fields */
    GArray *methods;        /* of struct gct_coverage_method_fields */
    GHashTable *statements; /* a method's id to a GArray of struct gct_coverage_statement_fields */
    GStringChunk *texts;
};

void gct_coverage_init(struct gct_coverage *coverage);
void gct_coverage_clear(struct gct_coverage *coverage);

/* For the four coverage events. */
void gct_coverage_add(struct gct_coverage *coverage, const gct_reader *reader,
                      const struct gct_event *event);

#endif
