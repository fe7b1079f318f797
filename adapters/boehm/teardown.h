/* Records the moment at which the program begins to exit. */
#ifndef GCT_BOEHM_TEARDOWN_H
#define GCT_BOEHM_TEARDOWN_H

/* Exit handlers run in reverse order, so call this after the adapter has registered its others. */
void gct_boehm_watch_teardown(void);

#endif
