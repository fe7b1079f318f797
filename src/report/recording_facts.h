/* The facts that say how a trace was recorded. For several traces, a fact is shown only if they all
 * agree on it, except for the start and the duration. */
#ifndef GCT_REPORT_RECORDING_FACTS_H
#define GCT_REPORT_RECORDING_FACTS_H

#include "report/table.h"
#include "trace/context.h"

typedef struct gct_recording_facts gct_recording_facts;

/* The result does not refer to the trace. Call it after the last pass. */
gct_recording_facts *gct_recording_facts_of(const struct gct_context *context);
void gct_recording_facts_free(gct_recording_facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_recording_facts, gct_recording_facts_free)

/* Keeps the earlier start, and forgets every other fact in which `other` differs. */
void gct_keep_common_facts(gct_recording_facts *facts, const gct_recording_facts *other);

void gct_add_recording_facts(const gct_recording_facts *facts, struct gct_cell duration,
                             struct gct_result *result);

#endif
