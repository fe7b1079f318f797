/* Follows one object forwards, from its first stay to its end, and writes its history. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_FOLLOW_H
#define GCT_ANALYZE_REPLAY_LIFE_FOLLOW_H

#include "analyze/replay/life/history.h"

/* An entry that the trace does not show is GCT_NO_ENTRY. */
struct gct_life_summary {
    GArray *addresses;      /* of uint64_t: each address that the object has had, in order */
    GArray *arrivals;       /* of uint64_t: the entry from which it had each of them */
    struct gct_object last; /* its last stay */
    uint64_t allocated_at;
    uint64_t thread;         /* that allocated it, or 0 */
    uint64_t stack;          /* of its allocation, or 0 */
    uint64_t unreachable_at; /* when a collection found it unreachable */
    enum gct_departure departure;
    uint64_t left_at;  /* unless the departure is GCT_STAYED */
    bool is_in_gap;    /* one of its stays began where events are missing */
    bool is_doomed;    /* it was still there when the whole heap began to be destroyed */
    bool is_uncertain; /* the order of events leaves open whether it is still there */
};

/* The caller clears the result, here and for gct_follow_object. */
static inline struct gct_life_summary gct_empty_life_summary(void)
{
    return (struct gct_life_summary){.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                     .arrivals = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                     .last.flags = GCT_OBJECT_UNSIZED,
                                     .allocated_at = GCT_NO_ENTRY,
                                     .unreachable_at = GCT_NO_ENTRY};
}

static inline void gct_life_summary_clear(struct gct_life_summary *summary)
{
    g_array_unref(summary->addresses);
    g_array_unref(summary->arrivals);
}

/* Returns the first entry that shows the object to be dead, or GCT_NO_ENTRY. */
static inline uint64_t gct_entry_of_death(const struct gct_life_summary *summary)
{
    bool is_gone = summary->departure == GCT_WAS_FREED || summary->departure == GCT_WAS_REPLACED ||
                   summary->departure == GCT_MISSING_FROM_SNAPSHOT;
    return MIN(summary->unreachable_at, is_gone ? summary->left_at : GCT_NO_ENTRY);
}

struct gct_life_summary gct_follow_object(const struct gct_context *context,
                                          const struct gct_guarantees *guarantees,
                                          struct gct_object first_stay,
                                          struct gct_history *history);

#endif
