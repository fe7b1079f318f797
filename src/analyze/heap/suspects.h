/* Gathers the patterns that grow into suspects, so that one leak is one suspect.
 *
 * Patterns belong together if they lie below one another or in the same container, or if the
 * objects of one also hold those of another. They are the suspect's members, and a pattern belongs
 * to at most one suspect. */
#ifndef GCT_ANALYZE_HEAP_SUSPECTS_H
#define GCT_ANALYZE_HEAP_SUSPECTS_H

#include "analyze/heap/growth.h"

struct gct_suspect {
    enum gct_trend trend;
    bool rests_on_samples; /* the sizes alone do not show that trend */
    int64_t growth;        /* of its members' bytes */
    uint32_t pattern;      /* the member after which the suspect is named */
    GArray *members;       /* of uint32_t */
};

typedef struct gct_suspects {
    GArray *list;         /* of struct gct_suspect */
    uint32_t *suspect_of; /* by pattern, or GCT_NONE */
} gct_suspects;

/* The growth must have been judged. `graph` is its last snapshot, and must have its references. */
gct_suspects *gct_suspects_find(const gct_growth *growth, const gct_graph *graph,
                                const gct_grouping *grouping);
void gct_suspects_free(gct_suspects *suspects);

static inline struct gct_suspect *gct_suspect_at(const gct_suspects *suspects, guint index)
{
    return &g_array_index(suspects->list, struct gct_suspect, index);
}

#endif
