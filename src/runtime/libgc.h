/* What gctrail knows about libgc, the Boehm-Demers-Weiser collector. */
#ifndef GCT_RUNTIME_LIBGC_H
#define GCT_RUNTIME_LIBGC_H

#include "trace/traits.h"

/* Sets the traits of libgc, and of any other collector whose trace has sites in place of types. */
void gct_add_libgc_traits(const gct_reader *reader, struct gct_traits *traits);

#endif
