/* A source place is one frame of native code: a function, and the line that it has reached. One
 * instruction has several places if its function was inlined. */
#ifndef GCT_SYMBOLS_SOURCE_PLACE_H
#define GCT_SYMBOLS_SOURCE_PLACE_H

#include <elfutils/libdw.h>
#include <gctrail/role.h>
#include <stdbool.h>

struct gct_source_place {
    const char *symbol;   /* the function as the binary names it, or NULL if it does not */
    const char *function; /* the name that users see */
    const char *file;     /* the full path, or NULL */
    int line;             /* 0 if unknown */
    int start_line;       /* where the function begins in `file`, or 0 */
    Dwarf_Die die;        /* of the function or its inlined copy; its `addr` is NULL without one */
    enum gct_role role;
    bool is_inlined;
    bool returns_untyped_memory; /* it is declared to return `void *` or `char *` */
};

#endif
