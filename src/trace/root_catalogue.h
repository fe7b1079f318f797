/* The kinds of root that a heap snapshot can have.
 *
 * A trace normally describes its kinds of root with `root_source` events. Some formats have only
 * the runtime's own numbers, and then `traits.roots` supplies a catalogue that explains those. */
#ifndef GCT_TRACE_ROOT_CATALOGUE_H
#define GCT_TRACE_ROOT_CATALOGUE_H

#include <stdbool.h>
#include <stdint.h>

enum gct_root_strength {
    GCT_ROOT_STRONG,
    GCT_ROOT_CONDITIONAL, /* counts as the holder only of objects that no strong root reaches */
    GCT_ROOT_WEAK         /* keeps nothing alive */
};

struct gct_root_kind {
    const char *name; /* such as "static" */
    enum gct_root_strength strength;
    bool pins;
};

#define GCT_UNKNOWN_ROOT_KIND ((struct gct_root_kind){"unknown", GCT_ROOT_STRONG, false})

struct gct_root_catalogue {
    /* Explains the `root_kind` field of a `snapshot_root` event that has one. */
    struct gct_root_kind (*kind_of_root)(uint64_t root_kind);
    /* Explains the `source` and `name` fields of a `root_register` event. */
    struct gct_root_kind (*kind_of_range)(uint64_t source, const char *name);
    /* The name of the kind for roots that must be guessed; see analyze/heap/stale_roots.h. */
    const char *guessed_kind;
};

#endif
