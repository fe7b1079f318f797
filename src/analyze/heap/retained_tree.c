/* Walks the dominator tree in preorder, and adds each object's size to the stack that stands for
 * it. */
#include "analyze/heap/retained_tree.h"

#define MAX_DEPTH 128U

struct builder {
    gct_retained_tree *tree;
    const gct_graph *graph;
    struct gct_method **frames; /* by type; NULL until it is first needed */
    GHashTable *repeating;      /* the set of stacks that the marker GCT_MARKER_REPEATS replaces */
};

/* An object whose subtree contains the current position. */
struct ancestor {
    uint32_t end;
    struct gct_stack *stack;
};

enum gct_retained_marker gct_marker_of(const gct_retained_tree *tree, const struct gct_stack *stack)
{
    enum gct_retained_marker marker = 0;
    while (marker < GCT_MARKERS && stack->method != tree->markers[marker])
        marker++;
    return marker;
}

static struct gct_stack *push_marker(gct_retained_tree *tree, struct gct_stack *above,
                                     enum gct_retained_marker marker)
{
    return gct_push_frame(tree->stacks, above, tree->markers[marker]);
}

static bool is_cut_short(const gct_retained_tree *tree, const struct gct_stack *stack)
{
    return stack->method == tree->markers[GCT_MARKER_REPEATS] ||
           stack->method == tree->markers[GCT_MARKER_TOO_DEEP];
}

static struct gct_method *frame_of(struct builder *builder, uint32_t object)
{
    struct gct_method **frame = &builder->frames[gct_type_of(builder->graph, object)];
    if (!*frame)
        *frame = gct_method_named(builder->tree->stacks->methods,
                                  gct_type_name_of(builder->graph, object));
    return *frame;
}

/* Whether the stack's last step, from one type to another, already occurs twice earlier in it. */
static bool repeats(const struct gct_stack *stack)
{
    unsigned count = 0;
    for (const struct gct_stack *step = stack; step->depth > 1; step = step->caller)
        count += step->method == stack->method && step->caller->method == stack->caller->method;
    return count > 2;
}

/* Returns the stack for what an object of this type dominates, given the stack of its dominator. A
 * list or a tree of one type stays in one stack. */
static struct gct_stack *descend(struct builder *builder, struct gct_stack *above,
                                 struct gct_method *type)
{
    gct_retained_tree *tree = builder->tree;
    if (is_cut_short(tree, above) || (above->method == type && above->depth > 1))
        return above;
    if (above->depth >= MAX_DEPTH)
        return push_marker(tree, above, GCT_MARKER_TOO_DEEP);
    guint known = tree->stacks->stacks->len;
    struct gct_stack *stack = gct_push_frame(tree->stacks, above, type);
    if (stack->index == known && repeats(stack))
        g_hash_table_add(builder->repeating, stack);
    return g_hash_table_contains(builder->repeating, stack)
               ? push_marker(tree, above, GCT_MARKER_REPEATS)
               : stack;
}

/* Returns the stack above an object that no other object dominates. */
static struct gct_stack *push_root(const struct builder *builder, const gct_paths *paths,
                                   uint32_t object)
{
    gct_stack_tree *stacks = builder->tree->stacks;
    const struct gct_root *root = gct_paths_root(paths, object);
    if (!root)
        return push_marker(builder->tree, stacks->empty, GCT_MARKER_SEVERAL_ROOTS);
    return gct_push_frame(stacks, stacks->empty, gct_method_named(stacks->methods, root->name));
}

static void add_object(struct builder *builder, struct gct_stack *stack, uint32_t object)
{
    struct gct_weight *weight = gct_stack_weight(builder->tree->stacks, stack, 0);
    weight->count++;
    weight->amount += builder->graph->sizes[object];
}

static void add_reached(struct builder *builder, const gct_paths *paths,
                        const gct_dominators *dominators)
{
    /* An object is pushed only if its stack is deeper than that of the one before. */
    struct ancestor ancestors[MAX_DEPTH + 1];
    size_t height = 0;
    for (uint32_t position = 0; position < dominators->count; position++) {
        while (height > 0 && ancestors[height - 1].end <= position)
            height--;
        uint32_t object = dominators->objects[position];
        struct gct_method *type = frame_of(builder, object);
        struct gct_stack *above =
            height > 0 ? ancestors[height - 1].stack : push_root(builder, paths, object);
        struct gct_stack *stack = descend(builder, above, type);
        if (stack != above)
            ancestors[height++] = (struct ancestor){dominators->ends[position], stack};
        if (is_cut_short(builder->tree, stack))
            stack = gct_push_frame(builder->tree->stacks, stack, type);
        add_object(builder, stack, object);
    }
}

static void add_unreached(struct builder *builder, const gct_grouping *grouping)
{
    gct_stack_tree *stacks = builder->tree->stacks;
    struct gct_stack *no_root = push_marker(builder->tree, stacks->empty, GCT_MARKER_NO_ROOT);
    for (uint32_t object = 0; object < builder->graph->count; object++)
        if (!gct_pattern_at(grouping->patterns, grouping->pattern_of[object])->root)
            add_object(builder, gct_push_frame(stacks, no_root, frame_of(builder, object)), object);
}

gct_retained_tree *gct_retained_tree_of(const gct_graph *graph, const gct_paths *paths,
                                        const gct_grouping *grouping,
                                        const gct_dominators *dominators)
{
    gct_retained_tree *tree = g_new0(gct_retained_tree, 1);
    tree->stacks = gct_stack_tree_new(NULL);
    /* The newline keeps a marker's name apart from the names of types and roots. */
    for (unsigned marker = 0; marker < GCT_MARKERS; marker++)
        tree->markers[marker] =
            gct_method_named(tree->stacks->methods, (char[]){'\n', (char)('0' + marker), '\0'});
    g_autofree struct gct_method **frames =
        GCT_NEW_ARRAY0(struct gct_method *, gct_metadata_type_count(graph->metadata));
    g_autoptr(GHashTable) repeating = g_hash_table_new(NULL, NULL);
    struct builder builder = {tree, graph, frames, repeating};
    add_reached(&builder, paths, dominators);
    if (dominators->count < graph->count)
        add_unreached(&builder, grouping);
    return tree;
}

void gct_retained_tree_free(gct_retained_tree *tree)
{
    gct_stack_tree_free(tree->stacks);
    g_free(tree);
}
