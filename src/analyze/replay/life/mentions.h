/* Recognises the mentions of an object: events that refer to it without moving it or ending it. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_MENTIONS_H
#define GCT_ANALYZE_REPLAY_LIFE_MENTIONS_H

#include "analyze/replay/life/history.h"

struct gct_mentions {
    const gct_reader *reader;

    /* The caller keeps these three up to date. */
    struct gct_address_range object;
    /* The address that the object has just left, while slots may still hold it. At other times this
     * is the object's present address. */
    uint64_t old_address;
    bool may_be_compacting; /* so a weak link may get the new address before the object moves */

    GHashTable *links;   /* the set of the weak links that point to the object */
    GHashTable *handles; /* the set of its handles */
};

void gct_mentions_init(struct gct_mentions *mentions, const gct_reader *reader,
                       struct gct_address_range object);
void gct_mentions_clear(struct gct_mentions *mentions);

/* Returns whether the event mentions the object. If it does, this fills in all of `mention` but its
 * position, and has a holder only if the event names one. */
bool gct_recognise_mention(struct gct_mentions *mentions, const struct gct_event *event,
                           struct gct_life_event *mention);

#endif
