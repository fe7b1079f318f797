/* Finds the pauses that a busy machine may have stretched, so that they do not dilute the share of
 * the survivors. An *outlier* takes several times as long as pauses on both sides of it, and its
 * survivors explain under half of it. A lasting rise is the program's doing, and has no outliers.
 */
#ifndef GCT_ANALYZE_CULPRITS_OUTLIERS_H
#define GCT_ANALYZE_CULPRITS_OUTLIERS_H

#include "analyze/culprits/culprit.h"

/* Returns whether the survivors explain most of the median pause of the culprit's class. If so, and
 * if outliers have a notable part of the time, it takes them out of the culprit's figures. */
bool gct_set_outliers_aside(const gct_pause_costs *costs, struct gct_culprit *culprit);

#endif
