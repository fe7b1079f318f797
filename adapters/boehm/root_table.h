/* A copy of libgc's table of static roots. It holds the libraries' data segments, the ranges that
 * the program has registered, and the parts of both that the program has excluded. libgc has no
 * function that lists them, so we watch the calls that change them. libgc's lock guards the
 * copy. */
#ifndef GCT_BOEHM_ROOT_TABLE_H
#define GCT_BOEHM_ROOT_TABLE_H

#include "libgc.h"

void gct_boehm_watch_root_table(gct_boehm_function *targets);

/* Visits each range that libgc scans from its table. Call it during a marking. Returns false if the
 * copy is incomplete because memory once ran out. */
bool gct_boehm_visit_root_table(gct_boehm_range_visitor *visit);

/* Returns false if libgc scans the libraries' data segments but has not told us where they are. */
bool gct_boehm_knows_library_data(void);

/* Call this at the end of every marking, because libgc looks the libraries up again for the
 * next. */
void gct_boehm_forget_library_data(void);

#endif
