/* Marks an adapter's work as gctrail's own in CPU samples. A sample in the adapter's code is known
 * by its address. So this is needed only around calls into the runtime or the C library that take a
 * noticeable time, and it should stay off the path that every allocation takes. */
#ifndef GCT_ADAPTERS_OWN_WORK_H
#define GCT_ADAPTERS_OWN_WORK_H

#include <gctrail/record.h>

static inline void gct_end_own_work(const enum gct_role *role_before)
{
    gct_set_role(*role_before);
}

/* The rest of the enclosing block is our own work. */
#define GCT_OWN_WORK                                                                              \
    const enum gct_role role_before_own_work __attribute__((cleanup(gct_end_own_work), unused)) = \
        gct_set_role(GCT_ROLE_RECORDER)

#endif
