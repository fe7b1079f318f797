/* Groups the objects of a snapshot by the pattern of their path. A pattern consists of the path's
 * root, and the field and type of each step. Objects with the same pattern form a group.
 *
 * Patterns form a tree, in which a pattern's parent is the same pattern without its last step. Two
 * rules fold recursive structures, so that a list or a tree of any size has only a few patterns:
 *   - A step to an object of the same type stays in the same pattern.
 *   - If the last three types already occur in that order, the step leads back to that pattern.
 * When a pattern gets too long, or there are too many, a gap replaces the middle of the path. */
#ifndef GCT_ANALYZE_HEAP_PATTERNS_H
#define GCT_ANALYZE_HEAP_PATTERNS_H

#include "analyze/heap/paths.h"
#include "analyze/heap/route.h"

/* Patterns are numbered, and each has a higher number than its parent. A pattern without steps
 * stands for a root, and has no parent, type or objects. */
struct gct_pattern {
    uint32_t parent;
    uint32_t type;     /* of the last step */
    const char *field; /* of the last step */
    const char *root;  /* this and `root_kind` are NULL for objects that no root reaches */
    const char *root_kind;
    uint16_t steps;
    bool follows_gap; /* a gap lies between the parent and the last step */
    /* The root or the last step's type is the runtime's own; see trace/root_catalogue.h. */
    bool is_bookkeeping;
    bool has_bookkeeping_root;
};

/* The patterns seen so far. Snapshots of one set can share them, and then number them alike. */
typedef struct gct_patterns gct_patterns;

gct_patterns *gct_patterns_new(const gct_snapshot_metadata *metadata);
void gct_patterns_free(gct_patterns *patterns);

const struct gct_pattern *gct_pattern_at(const gct_patterns *patterns, uint32_t pattern);

/* A number of objects, and their total size. */
struct gct_object_total {
    uint64_t count;
    uint64_t bytes;
};

static inline void gct_add_objects(struct gct_object_total *total, uint64_t count, uint64_t bytes)
{
    total->count += count;
    total->bytes += bytes;
}

struct gct_group {
    uint64_t bytes;
    uint32_t count;
    uint32_t example; /* the member with the shortest path */
    uint32_t example_depth;
    uint32_t depth; /* the number of objects on the longest path of any member */
    bool repeats;   /* folding has led some path back to this pattern */
};

/* The objects of one snapshot, grouped by pattern. */
typedef struct gct_grouping {
    const gct_patterns *patterns;
    uint32_t *pattern_of; /* by object */
    GArray *groups;       /* of struct gct_group, by pattern */
    /* By pattern, the members that are held ambiguously. NULL if nothing is ambiguous. */
    struct gct_object_total *ambiguous;
} gct_grouping;

gct_grouping *gct_group_by_pattern(gct_patterns *patterns, const gct_graph *graph,
                                   const gct_paths *paths);
void gct_grouping_free(gct_grouping *grouping);

static inline struct gct_group *gct_group_at(const gct_grouping *grouping, uint32_t pattern)
{
    return &g_array_index(grouping->groups, struct gct_group, pattern);
}

static inline struct gct_object_total gct_ambiguous_members(const gct_grouping *grouping,
                                                            uint32_t pattern)
{
    return grouping->ambiguous ? grouping->ambiguous[pattern] : (struct gct_object_total){0};
}

/* These return the route of a whole group, and of one member. The caller clears the route. */
struct gct_route gct_group_route(const gct_grouping *grouping, uint32_t pattern);
struct gct_route gct_member_route(const gct_grouping *grouping, uint32_t object);

#endif
