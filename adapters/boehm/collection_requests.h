/* Collection requests. A snapshot can only be taken during a full collection, so the adapter runs
 * one when the user asks for a snapshot, when the schedule wants one, and when the program
 * ends. */
#ifndef GCT_BOEHM_COLLECTION_REQUESTS_H
#define GCT_BOEHM_COLLECTION_REQUESTS_H

#include <gctrail/record.h>

void gct_boehm_watch_collection_requests(const struct gct_config *config);

/* Prepares libgc for collections from the recorder's thread, if the settings need them. Call it on
 * the thread that has just initialised libgc. */
void gct_boehm_allow_background_collections(void);

/* Collects if a request is pending. Call it at the start of an allocation, where the program must
 * already expect a collection. */
void gct_boehm_collect_if_requested(void);

/* Asks for a snapshot, and makes the program's next allocation collect for it. This may be called
 * with the world stopped. */
void gct_boehm_request_collection(void);

#endif
