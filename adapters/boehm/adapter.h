/* The Boehm adapter: libgc's public functions and callbacks, turned into recorder calls. Each part
 * puts its own functions into `targets`.
 *
 * libgc takes this library's variables for roots, so none of them may hold an object's address. */
#ifndef GCT_BOEHM_ADAPTER_H
#define GCT_BOEHM_ADAPTER_H

#include "libgc.h"

#include <gctrail/record.h>

/* The events that the adapter declares, by their index in gct_config.events. */
enum {
    GCT_BOEHM_DOUBTFUL_REFERENCE,
    GCT_BOEHM_DOUBTFUL_ROOT,
    GCT_BOEHM_PASSING_REGISTER,
    GCT_BOEHM_PASSING_UNREGISTER
};

void gct_boehm_watch_allocations(gct_boehm_function *targets, const struct gct_config *config);
void gct_boehm_watch_collections(gct_boehm_function *targets, const struct gct_config *config);

/* Whether the calling thread is in an allocation or a collection, and so may hold libgc's lock.
 * The first is known only if snapshots are wanted. */
bool gct_boehm_is_allocating(void);
bool gct_boehm_is_collecting(void);

/* The last collection began in this process, and not in its parent. */
bool gct_boehm_has_collected_here(void);

#endif
