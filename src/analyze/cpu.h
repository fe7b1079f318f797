#ifndef GCT_ANALYZE_CPU_H
#define GCT_ANALYZE_CPU_H

#include "analyze/profile/profile.h"

struct gct_cpu_options {
    bool by_thread;
    bool as_tree;
    double least_share; /* of a branch of the tree */
};

/* A row for each function, by falling samples in itself. */
struct gct_table *gct_add_cpu_table(const struct gct_profile *profile,
                                    const struct gct_subject *subject, bool by_thread,
                                    struct gct_column name, struct gct_result *result);

void gct_analyze_cpu(const struct gct_subject *subject, const struct gct_cpu_options *options,
                     struct gct_result *result);

#endif
