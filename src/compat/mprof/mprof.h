/* Prints a trace in the layout of Mono's mprof-report. Scripts read that layout, so its wording and
 * its column widths must not change.
 *
 * A report is a list of sections, which the user can choose and order. This header has what the
 * sections share. options.c has their list. */
#ifndef GCT_COMPAT_MPROF_MPROF_H
#define GCT_COMPAT_MPROF_MPROF_H

#include "analyze/heap/snapshots.h"
#include "analyze/pauses/pauses.h"
#include "analyze/profile/profile.h"

#include <stdio.h>

struct gct_mprof_options {
    bool traces;       /* print stacks */
    size_t max_frames; /* of a stack; 0 without `traces` */
    bool verbose;
    bool allocs_by_count;
    bool counters_by_category;
    enum gct_method_order method_order;
};

struct gct_mprof {
    FILE *file;
    GString *coverage_xml; /* NULL unless the user asked for it */
    struct gct_mprof_options options;
    const struct gct_context *context;
    uint64_t zero_ns; /* the time that is printed as 0 */

    /* The results that the sections print. Each may be NULL if no chosen section needs it. */
    const gct_profile *profile;
    const gct_pauses *pauses;
    gct_snapshot_set *snapshots; /* of the whole trace, whatever the scope is */

    /* The rest is for the functions below. */
    GHashTable *escaped_texts; /* by the address of the original */
    GString *scratch;
};

/* Returns a text from the trace in a form that is safe to print, or "" for NULL. The text must
 * outlive `mprof`. */
const char *gct_mprof_text(struct gct_mprof *mprof, const char *text);

/* Returns the value as glibc prints it for %p. The result is in `scratch`. */
const char *gct_mprof_pointer(struct gct_mprof *mprof, uint64_t value);

double gct_mprof_seconds(const struct gct_mprof *mprof, uint64_t time_ns);

/* Prints a line for each frame, outermost first. */
void gct_mprof_print_frames(struct gct_mprof *mprof, const struct gct_stack *stack,
                            const char *indent);

/* With --traces, prints a heading such as "3 calls from:", and then the frames. */
void gct_mprof_print_stack(struct gct_mprof *mprof, uint64_t weight, const char *unit,
                           const struct gct_stack *stack);

/* Calls gct_mprof_print_stack for each struct gct_count, whose `where` is a stack. `counts` may be
 * NULL. */
void gct_mprof_print_stacks(struct gct_mprof *mprof, const GPtrArray *counts, const char *unit);

/* Each of these prints one section. */
void gct_mprof_header(struct gct_mprof *mprof);
void gct_mprof_jit(struct gct_mprof *mprof);
void gct_mprof_metadata(struct gct_mprof *mprof);
void gct_mprof_threads(struct gct_mprof *mprof);
void gct_mprof_domains(struct gct_mprof *mprof);
void gct_mprof_contexts(struct gct_mprof *mprof);
void gct_mprof_gc(struct gct_mprof *mprof);
void gct_mprof_exceptions(struct gct_mprof *mprof);
void gct_mprof_monitors(struct gct_mprof *mprof);
void gct_mprof_samples(struct gct_mprof *mprof);
void gct_mprof_allocations(struct gct_mprof *mprof);
void gct_mprof_calls(struct gct_mprof *mprof);
void gct_mprof_heap_shots(struct gct_mprof *mprof);
void gct_mprof_counters(struct gct_mprof *mprof);
void gct_mprof_coverage(struct gct_mprof *mprof);
void gct_mprof_statistics(struct gct_mprof *mprof);

#endif
