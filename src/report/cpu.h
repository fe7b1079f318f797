/* Turns the CPU samples of a profile into facts, tables and notices. */
#ifndef GCT_REPORT_CPU_H
#define GCT_REPORT_CPU_H

#include "analyze/profile/cpu_sums.h"
#include "analyze/profile/cpu_time.h"
#include "analyze/profile/profile.h"
#include "report/table.h"

enum gct_cpu_by {
    GCT_CPU_BY_METHOD,
    GCT_CPU_BY_THREAD,
    GCT_CPU_BY_SITE,
    GCT_CPU_BY_LINE,
    GCT_CPU_BY_STACK
};

struct gct_cpu_view {
    enum gct_cpu_by by;
    bool as_tree;     /* only by method or by thread */
    double min_share; /* a branch of the tree with a smaller share of the samples is left out */
};

/* Adds everything that the `cpu` command shows. */
void gct_report_cpu(const struct gct_context *context, const gct_profile *profile,
                    const struct gct_cpu_view *view, struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `cpu`. */

/* Adds a table of `functions`, which come from gct_cpu_functions with the same `by_thread`. */
struct gct_table *gct_add_function_table(const struct gct_context *context,
                                         const struct gct_cpu_samples *samples,
                                         const GArray *functions, bool by_thread,
                                         struct gct_column name, struct gct_result *result);

/* Adds a table of the sites or the lines that have samples. */
struct gct_table *gct_add_cpu_site_table(const struct gct_cpu_samples *samples, bool by_line,
                                         struct gct_column name, struct gct_result *result);

/* Adds the table of roles. If the CPU was sampled, it also adds the fact `gc_cpu_share`, and
 * notices about what the trace cannot tell apart. */
void gct_report_cpu_roles(const struct gct_cpu_samples *samples, const struct gct_cpu_time *time,
                          struct gct_column name, struct gct_result *result);

/* Returns the word that the table of roles has for a role. */
const char *gct_word_role(enum gct_role role);

struct gct_cell gct_cpu_share(const struct gct_cpu_samples *samples, uint64_t count);

/* Adds the notices that the `cpu` command gives, without its facts and tables. */
void gct_add_cpu_notices(const struct gct_context *context, const gct_profile *profile,
                         struct gct_result *result);

/* Adds the fact `unsampled_ns` and the table `unsampled`. It adds notices if the unsampled time is
 * significant compared with the time that `sample_count` samples stand for. */
void gct_report_unsampled(const struct gct_context *context, const gct_unsampled *unsampled,
                          uint64_t sample_count, struct gct_result *result);

#endif
