/* The report of the `top` command, when it prints summaries and draws no screen. */
#ifndef GCT_REPORT_LIVE_H
#define GCT_REPORT_LIVE_H

#include "analyze/live/view.h"
#include "report/table.h"
#include "trace/context.h"

/* Adds the view's figures, its rows and its latest pauses. */
void gct_report_live(const gct_live_view *view, struct gct_result *result);

/* Returns the type as people see it beside the row's site, or NULL. */
const char *gct_live_type_label(const struct gct_live_row *row);

/* Adds a notice for each thing that the view's figures leave out. The view on a terminal shows
 * these too. */
void gct_add_live_notices(const struct gct_context *context, const gct_live_view *view,
                          struct gct_result *result);

#endif
