/* Writes a trace in the formats of other tools. None of these functions reports a failed write; the
 * caller must check the file's error flag. */
#ifndef GCT_OUTPUT_EXPORT_EXPORT_H
#define GCT_OUTPUT_EXPORT_EXPORT_H

#include "analyze/profile/stack_tree.h"
#include "report/table.h"
#include "trace/identity.h"

#include <stdio.h>

struct gct_export {
    const struct gct_context *context;
    struct gct_identity identity;
    FILE *file;
    struct gct_result *result; /* only its notices are used */
};

/* What the count and the amount of each weight measure. The totals, and those of each innermost
 * frame, are the same as the commands `allocs`, `cpu`, `calls` and `heap` give. */
enum gct_measure {
    GCT_MEASURE_ALLOCS,     /* objects and bytes, by stack and then type */
    GCT_MEASURE_CPU,        /* samples, and their nanoseconds if the sampling period is known */
    GCT_MEASURE_CALLS,      /* calls, and nanoseconds in the method itself */
    GCT_MEASURE_HEAP,       /* live objects and bytes, by their path from a root */
    GCT_MEASURE_HEAP_SITES, /* live objects and bytes, by allocation stack and then type */
    GCT_MEASURES
};

/* The stacks of allocations may have more than GCT_MAX_EXPORTED_FRAMES frames, because only whole
 * stacks share their callers in memory. The exports write the innermost frames of such a stack. */
struct gct_measured_stacks {
    enum gct_measure measure;
    const gct_stack_tree *tree;
};

void gct_export_perfetto(const struct gct_export *export);

/* Writes one profile with sample types for each of `stacks`. pprof shows the first by default. */
void gct_export_pprof(const struct gct_export *export, const struct gct_measured_stacks *stacks,
                      size_t count);

void gct_export_folded(const struct gct_export *export, struct gct_measured_stacks stacks);

/* `kinds` holds the kinds of event to write, as unsigned. If it is empty, all are written. */
void gct_export_jsonl(const struct gct_export *export, const GArray *kinds);
void gct_export_csv(const struct gct_export *export, const GArray *kinds);

#endif
