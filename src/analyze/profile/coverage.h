/* Code coverage. This module keeps a copy of the fields of every coverage event. */
#ifndef GCT_ANALYZE_PROFILE_COVERAGE_H
#define GCT_ANALYZE_PROFILE_COVERAGE_H

#include <gctrail/read.h>
#include <glib.h>

struct gct_coverage {
    GArray *assemblies; /* of struct gct_coverage_assembly_fields */
    GArray *classes;    /* of struct gct_coverage_class_fields */
    GArray *methods;    /* of struct gct_coverage_method_fields */
    /* From a method's id to a GArray of struct gct_coverage_statement_fields. */
    GHashTable *statements;
    GStringChunk *texts;
};

void gct_coverage_init(struct gct_coverage *coverage);
void gct_coverage_clear(struct gct_coverage *coverage);

static inline bool gct_is_coverage_event(const struct gct_event *event)
{
    return event->kind == GCT_EV_coverage_assembly || event->kind == GCT_EV_coverage_class ||
           event->kind == GCT_EV_coverage_method || event->kind == GCT_EV_coverage_statement;
}

void gct_coverage_add(struct gct_coverage *coverage, const gct_reader *reader,
                      const struct gct_event *event);

#endif
