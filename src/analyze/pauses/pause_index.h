/* Finds a pause by its first entry while the list of pauses is still being built. What explains a
 * pause may come in it, or long after it. */
#ifndef GCT_ANALYZE_PAUSES_PAUSE_INDEX_H
#define GCT_ANALYZE_PAUSES_PAUSE_INDEX_H

#include "analyze/pauses/pause.h"
#include "base/sorted.h"

struct gct_pause_index {
    GArray *ended;           /* of struct gct_pause: those in scope, in trace order */
    struct gct_pause latest; /* the latest pause that began, in scope or not */
    bool is_latest_open;     /* it is in scope, and has not ended */
    /* Events of pauses may be missing just before the current event, so what came earlier must not
     * be connected with what follows. */
    bool follows_loss;
    bool may_lose_more; /* the same holds just after it */
};

/* Returns NULL if no pause of the list begins at this entry. */
static inline struct gct_pause *gct_find_listed_pause(const GArray *list, uint64_t entry)
{
    size_t count = gct_count_keys_up_to(list->data, list->len, sizeof(struct gct_pause), entry);
    struct gct_pause *pause = count > 0 ? &g_array_index(list, struct gct_pause, count - 1) : NULL;
    return pause && pause->entry == entry ? pause : NULL;
}

/* Returns NULL if the pause is out of scope or has lost its end. */
static inline struct gct_pause *gct_find_pause(struct gct_pause_index *index, uint64_t entry)
{
    return index->is_latest_open && index->latest.entry == entry
               ? &index->latest
               : gct_find_listed_pause(index->ended, entry);
}

#endif
