/* Words for the events that refer to an object without moving or ending it. */
#ifndef GCT_ANALYZE_LIFE_MENTIONS_H
#define GCT_ANALYZE_LIFE_MENTIONS_H

#include "analyze/life/chronicle.h"

struct gct_mentions {
    const gct_reader *reader;
    struct gct_extent object;
    uint64_t old_address;   /* that it has left and the collector may still meet; else its own */
    bool may_be_compacting; /* so that a link may get an address before its object does */
    GHashTable *links;      /* the weak links that have it */
    GHashTable *handles;
    GString *what;
};

void gct_mentions_init(struct gct_mentions *mentions, const gct_reader *reader);
void gct_mentions_clear(struct gct_mentions *mentions);

/* Fills in the episode's slot and words. False if the event is no part of the story. */
bool gct_describe_mention(struct gct_mentions *mentions, struct gct_episode *episode);

#endif
