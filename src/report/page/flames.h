/* The page's flame graphs of CPU samples and allocations. */
#ifndef GCT_REPORT_PAGE_FLAMES_H
#define GCT_REPORT_PAGE_FLAMES_H

#include "analyze/profile/profile.h"
#include "report/table.h"

/* Adds up to four tables in the form that flame_graph.h describes, and the notices about them.
 * `cpu` goes from the outermost frame to the running code, and `allocations` from the outermost
 * frame to the allocated type. `cpu_inverted` and `allocations_inverted` go the other way. If the
 * allocations have no stacks, only `allocations_inverted` shows them, and it has only types.
 *
 * The profile must be that of a summary which was collected for the page. */
void gct_report_flames(const struct gct_context *context, const gct_profile *profile,
                       struct gct_result *result);

/* Adds the graphs of a tree that has bytes as its weights, and a type as each innermost frame. */
void gct_add_graphs_of_types(const gct_stack_tree *tree, bool has_stacks, const char *key,
                             const char *inverted_key, struct gct_result *result);

/* These return a new array with the name of each frame's box, by the index of the frame. Each line
 * that allocates has its own box, but the samples of a function share one. Functions that have the
 * same name are told apart by where they begin. */
GPtrArray *gct_label_cpu_frames(const struct gct_methods *frames);
GPtrArray *gct_label_allocating_frames(const struct gct_methods *frames);

/* Adds a table with a row for each frame, from which the page builds the graphs of a selection. */
struct gct_table *gct_add_frame_table(const struct gct_methods *frames, const GPtrArray *labels,
                                      struct gct_column name, struct gct_result *result);

#endif
