/* Joins a trace's `method_name` and `source_line` events into definitions that have locations. */
#ifndef GCT_TRACE_METHOD_NAMES_H
#define GCT_TRACE_METHOD_NAMES_H

#include "trace/definitions.h"

#include <gctrail/read.h>

typedef struct gct_method_names gct_method_names;

gct_method_names *gct_method_names_new(GStringChunk *texts);
void gct_method_names_add(gct_method_names *methods, const struct gct_event *event);
bool gct_method_names_have(const gct_method_names *methods, uint64_t id);

/* Frees `methods`, and returns the sorted array of struct gct_definition. */
GArray *gct_method_names_finish(gct_method_names *methods, gct_locations *locations);

#endif
