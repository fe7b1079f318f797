/* What Mono's numbers for roots mean. An MLPD capture has no root_source events to say so. */
#ifndef GCT_ANALYZE_SNAPSHOT_MONO_ROOTS_H
#define GCT_ANALYZE_SNAPSHOT_MONO_ROOTS_H

#include "analyze/snapshot/legend.h"

struct gct_root_source {
    const char *kind;
    enum gct_hold hold;
    bool pins;
};

#define GCT_UNKNOWN_ROOT_SOURCE ((struct gct_root_source){"unknown", GCT_HOLD_STRONG, false})

/* The kind that a static has up to data version 13. */
#define GCT_MONO_OTHER_ROOT "other"

/* Up to data version 14, by a root's `root_kind`. */
struct gct_root_source gct_mono_root_of_kind(uint64_t root_kind);

/* From version 15, by the `source` and `name` of its range. */
struct gct_root_source gct_mono_root_of_source(uint64_t source, const char *name);

#endif
