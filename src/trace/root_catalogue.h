/* The kinds of root that a heap snapshot can have.
 *
 * A trace normally describes its kinds of root with `root_source` events. Some formats have only
 * the runtime's own numbers, and then `traits.roots` supplies a catalogue that explains those. The
 * catalogue also adds what is known about a runtime but stands in no trace.
 *
 * Bookkeeping is what a runtime keeps for its own purposes, such as a collector's tables or a pool
 * of string literals. It grows as the program warms up, and the program cannot free it. Anything
 * that the program fills, such as a table of handles or a queue of finalizers, is not
 * bookkeeping. */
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

/* What is known about a runtime, whichever tool recorded it. Each member may be NULL. */
struct gct_root_knowledge {
    /* Whether the range with this name holds only bookkeeping. */
    bool (*is_bookkeeping_range)(const char *name);
    /* Whether the objects of this type are bookkeeping, whatever holds them. */
    bool (*is_bookkeeping_type)(const char *name);
    /* Whether the variable with this name may hold an address that is not meant as a reference. */
    bool (*is_ambiguous_variable)(const char *name);
    /* Returns what to call a range in place of the runtime's own name for it, or that name. */
    const char *(*explain_range)(const char *name);
    /* The kind of the roots that are often, but not always, the stacks of coroutines. */
    const char *kind_like_stack;
    /* The name that the runtime gives to the thread on which the program starts. */
    const char *main_thread_name;
};

/* All members but the last are NULL if the trace describes its own kinds of root. */
struct gct_root_catalogue {
    /* Explains the `root_kind` field of a `snapshot_root` event that has one. */
    struct gct_root_kind (*kind_of_root)(uint64_t root_kind);
    /* Explains the `source` and `name` fields of a `root_register` event. */
    struct gct_root_kind (*kind_of_range)(uint64_t source, const char *name);
    /* The name of the kind for roots that must be guessed; see analyze/heap/stale_roots.h. */
    const char *guessed_kind;
    const struct gct_root_knowledge *known; /* may be NULL */
};

#endif
