#ifndef GCT_ANALYZE_NOTICES_H
#define GCT_ANALYZE_NOTICES_H

#include "analyze/table.h"

/* Keeps the notices of an analysis whose other results have been used, and frees it. */
static inline void gct_result_take_notices(struct gct_result *result, struct gct_result *part)
{
    for (guint i = 0; i < part->notices->len; i++)
        gct_result_add_notice(result, "%s", (const char *)part->notices->pdata[i]);
    gct_result_free(part);
}

#endif
