#ifndef GCT_ANALYZE_COMPLETENESS_H
#define GCT_ANALYZE_COMPLETENESS_H

#include "analyze/table.h"

#include <gctrail/read.h>

/* Adds what every result must say about what its trace lacks. Call it after the analysis, when the
 * damage is known. */
void gct_add_completeness(const gct_reader *reader, struct gct_result *result);

#endif
