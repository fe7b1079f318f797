/* The spaces of a heap, which give each range of addresses its generation. Spaces may nest, and an
 * address belongs to the innermost space around it.
 *
 * The spaces are kept in layers. Those of one layer do not overlap, and a space lies in a higher
 * layer than every space inside it. A look-up therefore takes the first layer that has a match. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_SPACES_H
#define GCT_ANALYZE_REPLAY_MODEL_SPACES_H

#include "analyze/replay/model/ranges.h"

#define GCT_MAX_SPACE_DEPTH 16U

struct gct_space {
    struct gct_address_range extent;
    uint8_t generation;
    bool moving;
    bool has_blocks; /* the replay has seen a block in this space */
    guint name_hash;
};

/* All zeros is an empty set. */
struct gct_spaces {
    size_t layer_count;
    struct gct_range_set layers[GCT_MAX_SPACE_DEPTH];
    bool is_too_deep; /* an outermost space was dropped for want of a layer */
};

void gct_spaces_clear(struct gct_spaces *spaces);

/* Adds a space. It replaces any space that it overlaps without one lying inside the other. It also
 * replaces a space that it resizes, which is one with the same name and the same start or end. */
void gct_spaces_add(struct gct_spaces *spaces, struct gct_space space);

/* Removes the spaces that overlap the range, apart from those that strictly enclose it. */
void gct_spaces_remove(struct gct_spaces *spaces, struct gct_address_range range);

/* Appends every space to an array of struct gct_space. */
void gct_spaces_list(const struct gct_spaces *spaces, GArray *list);

/* Returns the innermost space that contains the address, or NULL. */
static inline struct gct_space *gct_spaces_find(const struct gct_spaces *spaces, uint64_t address)
{
    for (size_t i = 0; i < spaces->layer_count; i++) {
        struct gct_space *space = gct_range_set_find(&spaces->layers[i], address);
        if (space)
            return space;
    }
    return NULL;
}

#endif
