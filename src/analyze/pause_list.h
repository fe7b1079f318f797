/* Finds the pauses of a trace. A pause lasts from world_stopping to world_restarted, whatever
 * collections begin or end in it; so the time between the pauses of a concurrent collection is the
 * program's. */
#ifndef GCT_ANALYZE_PAUSE_LIST_H
#define GCT_ANALYZE_PAUSE_LIST_H

#include "analyze/scan.h"

enum gct_pause_work {
    GCT_WORK_MINOR = 1,
    GCT_WORK_MAJOR = 2,
    GCT_WORK_CONCURRENT_START = 4,
    GCT_WORK_CONCURRENT_UPDATE = 8,
    GCT_WORK_CONCURRENT_FINISH = 16,
    GCT_WORK_CONCURRENT_UPDATE_OR_FINISH = 32
};

#define GCT_UNKNOWN_DURATION UINT64_MAX

struct gct_pause {
    uint64_t entry;
    uint64_t start_ns;
    uint64_t duration_ns;
    uint64_t stop_ns;          /* until all threads had stopped, or GCT_UNKNOWN_DURATION */
    uint64_t recorder_wait_ns; /* how much of it some thread spent waiting for the recorder */
    uint64_t snapshot_ns;      /* how much of it went into writing a heap snapshot */
    int64_t generation;
    unsigned work; /* enum gct_pause_work */
};

struct gct_pause_list {
    GArray *pauses; /* of struct gct_pause, in the trace's order */
    /* The span of time that the scope covers, widened to hold its pauses whole. */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t collections;
    uint64_t concurrent_collections;
    uint64_t recorder_waits;
    uint64_t recorder_wait_ns;
    uint64_t incomplete;  /* pauses whose end is missing, other than the last */
    bool clock_goes_back; /* so pauses cannot be placed in time, as when traces were joined */
    bool ends_in_pause;
    uint64_t open_pause_entry;
};

/* The caller frees `pauses`. */
struct gct_pause_list gct_find_pauses(const struct gct_subject *subject);

#endif
