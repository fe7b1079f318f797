/* Lists the process's threads, for the drain: without a lock or malloc. The folder stays open, so
 * that the host does not see low descriptors come and go. */
#ifndef GCT_RECORD_THREAD_LIST_H
#define GCT_RECORD_THREAD_LIST_H

#include "record/os.h"

/* All zeros is a closed list. */
struct gct_thread_list {
    struct gct_descriptor folder;
};

/* Far cheaper than a visit. 0 if it is not known. */
size_t gct_thread_list_count(const struct gct_thread_list *list);

/* Visits none if /proc is not there. A thread may be missed while others start or end. */
void gct_thread_list_visit(struct gct_thread_list *list, void (*visit)(uint32_t thread, void *data),
                           void *data);

void gct_thread_list_close(struct gct_thread_list *list);

#endif
