/* A trace in the formats of other tools. A failed write shows in the file's error flag. */
#ifndef GCT_PRESENT_EXPORT_EXPORT_H
#define GCT_PRESENT_EXPORT_EXPORT_H

#include "analyze/trace_origin.h"
#include "analyze/weights/weights.h"

#include <stdio.h>

struct gct_export {
    const struct gct_subject *subject;
    struct gct_trace_origin origin;
    FILE *file;
    struct gct_result *result; /* for notices */
};

void gct_export_perfetto(const struct gct_export *export);

/* `profiles` holds gct_weights, and the first is the one that pprof shows unasked. */
void gct_export_pprof(const struct gct_export *export, const GPtrArray *profiles);

void gct_export_folded(const struct gct_export *export, const gct_weights *weights);

/* `kinds`, of unsigned, selects the events; empty means all. */
void gct_export_jsonl(const struct gct_export *export, const GArray *kinds);
void gct_export_csv(const struct gct_export *export, const GArray *kinds);

#endif
