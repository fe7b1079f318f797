/* The rule gray-scanned: the collector's work list loses no object. Each object that is put on the
 * list must be taken off before tracing ends, and a thread must scan the object that it took before
 * it takes another. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_WORK_LIST_H
#define GCT_ANALYZE_REPLAY_CHECK_WORK_LIST_H

#include "analyze/replay/check/findings.h"

struct gct_work_list {
    struct gct_findings *findings;
    /* The enqueues and dequeues that have not been matched yet. The newest enqueues are in `stack`,
     * where matching them is fast if the collector uses its list as a stack. The rest are in
     * `counted`, by address. */
    GArray *stack;
    GHashTable *counted;
    GArray *taken; /* for each thread, the object that it has dequeued and not begun to scan */
};

void gct_work_list_init(struct gct_work_list *list, struct gct_findings *findings);
void gct_work_list_clear(struct gct_work_list *list);
void gct_work_list_forget(struct gct_work_list *list);

void gct_work_list_begin_collection(struct gct_work_list *list);
void gct_work_list_enqueue(struct gct_work_list *list, const struct gct_event *event);
void gct_work_list_dequeue(struct gct_work_list *list, const struct gct_event *event);
void gct_work_list_begin_scan(struct gct_work_list *list, const struct gct_event *event);
void gct_work_list_end_tracing(struct gct_work_list *list);

#endif
