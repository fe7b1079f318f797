/* What a tail says about the range of entries that it has just handed out; see read/tail.h. */
#ifndef GCT_EVENT_INSTALMENT_H
#define GCT_EVENT_INSTALMENT_H

#include <stdbool.h>
#include <stdint.h>

struct gct_instalment {
    uint64_t first_entry;
    uint64_t end_entry; /* one past the last; UINT64_MAX if this is a whole finished trace */
    /* The gap. A size limit removed this many events before the tail got them. All of them come
     * before the reader's `first_entry`, where only names remain. No event is flagged for it. */
    uint64_t missed_events;
    /* Further events that the limit removed, all of which are the contents of heap snapshots. */
    uint64_t missed_snapshot_events;
    /* The limit has removed events by now, whether the tail got them first or not. An empty
     * instalment does not tell. */
    bool has_removals;
    bool has_backlog; /* more is committed already, so advance again without waiting */
    bool is_last;
};

/* Whether a pass would find nothing, so that none need be made. */
static inline bool gct_instalment_is_empty(const struct gct_instalment *instalment)
{
    return instalment->first_entry == instalment->end_entry;
}

#endif
