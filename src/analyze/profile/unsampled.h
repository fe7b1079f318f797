/* The CPU time that no sample stands for, by thread. `cpu`, `report` and `info` all show it. */
#ifndef GCT_ANALYZE_PROFILE_UNSAMPLED_H
#define GCT_ANALYZE_PROFILE_UNSAMPLED_H

#include "analyze/scan.h"
#include "analyze/table.h"

typedef struct gct_unsampled gct_unsampled;

gct_unsampled *gct_unsampled_new(void);
void gct_unsampled_free(gct_unsampled *unsampled);

/* Takes a `cpu_unsampled` event. */
void gct_unsampled_add(gct_unsampled *unsampled, const struct gct_event *event);

uint64_t gct_unsampled_total_ns(const gct_unsampled *unsampled);

/* Adds the fact `unsampled_ns`, the table `unsampled`, and notices if the time is enough to matter
 * beside that of the `samples`. */
void gct_unsampled_report(const gct_unsampled *unsampled, const struct gct_subject *subject,
                          uint64_t samples, struct gct_result *result);

/* The CPU time that one sample stands for; 0 if the trace does not say. */
uint64_t gct_sample_period_ns(const struct gct_subject *subject);

#endif
