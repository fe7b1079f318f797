/* gray-scanned: the work list loses nothing. */
#ifndef GCT_ANALYZE_CHECK_GRAY_H
#define GCT_ANALYZE_CHECK_GRAY_H

#include "analyze/check/findings.h"

struct gct_gray {
    struct gct_findings *findings;
    /* Entries that nothing has cancelled yet. The newest are in `stack`, which is all that a list
     * used as a stack ever needs; the rest are in `counted`, by address. */
    GArray *stack;
    GHashTable *counted;
    GArray *taken; /* what each thread has dequeued and not yet begun to scan */
};

void gct_gray_init(struct gct_gray *gray, struct gct_findings *findings);
void gct_gray_clear(struct gct_gray *gray);
void gct_gray_forget(struct gct_gray *gray);

void gct_gray_begin_collection(struct gct_gray *gray);
void gct_gray_enqueue(struct gct_gray *gray, const struct gct_event *event);
void gct_gray_dequeue(struct gct_gray *gray, const struct gct_event *event);
void gct_gray_begin_scan(struct gct_gray *gray, const struct gct_event *event);
void gct_gray_end_tracing(struct gct_gray *gray);

#endif
