/* The pauses together with all that other analyses add to them: the code that triggered each, and
 * the bytes that survived it. Whatever lists pauses as the `pauses` command does starts here. */
#ifndef GCT_ANALYZE_SURVIVORS_EXPLAINED_PAUSES_H
#define GCT_ANALYZE_SURVIVORS_EXPLAINED_PAUSES_H

#include "analyze/pauses/pauses.h"
#include "analyze/survivors/survivors.h"

typedef struct {
    gct_pauses *pauses;
    gct_survivors *survivors; /* by site, or NULL if no objects or samples were followed */
    /* Some pause lacks its survivors only because following every object would have been slow. */
    bool skips_survivors;

    gct_survival_evidence *evidence; /* private */
    gct_survivors *by_type;          /* private */
} gct_explained_pauses;

/* Runs the driver. With `follows_objects`, survivors are counted even where that is slow. */
gct_explained_pauses *gct_find_explained_pauses(gct_driver *driver, bool follows_objects);
void gct_explained_pauses_free(gct_explained_pauses *explained);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_explained_pauses, gct_explained_pauses_free)

#endif
