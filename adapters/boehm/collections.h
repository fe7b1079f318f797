/* Records libgc's collections, their pauses and the heap's size. */
#ifndef GCT_BOEHM_COLLECTIONS_H
#define GCT_BOEHM_COLLECTIONS_H

#include "libgc.h"

#include <gctrail/record.h>

void gct_boehm_watch_collections(gct_boehm_function *targets, const struct gct_config *config);

/* Also logs the cause of each pause. Call it once gct_boehm_watch_code has succeeded. */
void gct_boehm_explain_pauses(gct_boehm_function *targets);

#endif
