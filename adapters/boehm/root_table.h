/* A copy of libgc's table of static roots: the libraries' data, the ranges that the program has
 * registered, and the parts of both that it has excluded. libgc has no call that lists them, so the
 * copy follows the calls that change them. libgc's lock guards it. */
#ifndef GCT_BOEHM_ROOT_TABLE_H
#define GCT_BOEHM_ROOT_TABLE_H

#include "libgc.h"

void gct_boehm_watch_root_table(gct_boehm_function *targets);

/* During a marking, visits each range that libgc takes from its table. Returns false if memory ran
 * out at some time, so that the copy is not whole. */
bool gct_boehm_visit_root_table(gct_boehm_range_visitor *visit);

/* False if libgc scans the libraries' data but has not said where that is. */
bool gct_boehm_knows_library_data(void);

/* At the end of every marking, since libgc looks the libraries up again for the next. */
void gct_boehm_forget_library_data(void);

#endif
