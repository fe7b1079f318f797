/* Decides which of the modules' data segments libgc scans as roots. libgc asks one callback, which
 * we share with the program.
 *
 * The adapter's own segment is left out. Its tables are larger than all the static data of a small
 * program, so scanning them would lengthen every pause, and libgc would also collect less often. */
#ifndef GCT_BOEHM_DATA_SEGMENTS_H
#define GCT_BOEHM_DATA_SEGMENTS_H

#include "libgc.h"

/* Before each marking, this is called under libgc's lock for every writable segment. */
typedef void gct_boehm_segment_listener(void *start, size_t size, bool is_scanned);

void gct_boehm_watch_data_segments(gct_boehm_function *targets);

/* There can be one listener. Set it before libgc first collects. */
void gct_boehm_listen_to_segments(gct_boehm_segment_listener *listener);

#endif
