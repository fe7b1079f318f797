/* The `info` analysis: how many events are in scope, by kind and by thread. It asks for every
 * event, so its pass also finds any damage in the scope. */
#ifndef GCT_ANALYZE_SEARCH_INFO_H
#define GCT_ANALYZE_SEARCH_INFO_H

#include "trace/completeness.h"
#include "trace/driver.h"

struct gct_thread_events {
    uint64_t thread;
    uint64_t events;
    uint64_t last_entry;
};

typedef struct gct_info {
    uint64_t events;
    uint64_t events_by_kind[GCT_KIND_LIMIT];
    uint64_t late_events;                      /* those with the flag GCT_EVENT_LATE */
    uint64_t lost_by_family[GCT_FAMILY_LIMIT]; /* the events that the recorder dropped */
    uint64_t peak_heap_bytes;                  /* the largest size in any `heap_size` event */
    GPtrArray *threads; /* of struct gct_thread_events, in the order of their first events */
    struct gct_completeness completeness;
} gct_info;

gct_info *gct_info_collect(gct_driver *driver);
void gct_info_free(gct_info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_info, gct_info_free)

#endif
