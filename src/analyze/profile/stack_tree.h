/* A weighted tree of stacks. CPU samples, calls, allocations and heap snapshots are all put in this
 * form for call trees, flame graphs and the pprof and folded exports.
 *
 * A stack is a node of the tree: one innermost frame, and the stack of that frame's caller. The
 * root is the empty stack. Each stack is stored once, so stacks can be compared by address. A frame
 * is a struct gct_method, even where it stands for something else, such as a type or a root.
 *
 * A weight says how much of something one stack accounts for on one thread. It covers that stack
 * alone, and not the longer stacks that begin with it.
 *
 * Stacks and weights stay at their addresses until the tree is freed. */
#ifndef GCT_ANALYZE_PROFILE_STACK_TREE_H
#define GCT_ANALYZE_PROFILE_STACK_TREE_H

#include "analyze/profile/methods.h"

/* The value of `max_frames` for a tree that never truncates a stack. */
#define GCT_ALL_FRAMES SIZE_MAX

/* An export shows at most this many frames of a stack. Otherwise a deep recursion would make it
 * grow with the square of the depth. */
#define GCT_MAX_EXPORTED_FRAMES 512U

struct gct_weight {
    struct gct_stack *stack;
    uint64_t thread; /* 0 if the tree does not tell threads apart */
    uint64_t count;  /* of objects, samples or calls */
    uint64_t amount; /* in bytes or nanoseconds */
};

struct gct_stack {
    struct gct_stack *caller;  /* NULL for the empty stack */
    struct gct_method *method; /* the innermost frame; NULL for the empty stack */
    uint32_t depth;            /* the number of frames */
    uint32_t index;            /* in the tree's `stacks` */
    /* The results of the last gct_stack_weight and gct_truncate_stack, or NULL. */
    struct gct_weight *last_weight;
    struct gct_stack *truncated;

    /* The call tracker keeps these in the node, so that a call touches only one cache line. */
    uint64_t calls;                 /* how often `method` was called from `caller` */
    struct gct_stack *first_callee; /* the first call inside this one, when it last ran */
    struct gct_stack *next_call;    /* the call that followed this one, when it last ran */
};

typedef struct gct_stack_tree {
    struct gct_methods *methods; /* the frames */
    size_t max_frames;           /* may be changed while the tree is empty */
    struct gct_stack *empty;
    GPtrArray *stacks;  /* from the empty stack on; a caller comes before its callees */
    GPtrArray *weights; /* in the order in which they were first asked for */

    /* The rest is private. With a hash table and blocks of our own, calls are counted twice as fast
     * as with GLib's. */
    struct gct_stack **slots;
    size_t slot_count; /* a power of two */
    GPtrArray *blocks;
    GHashTable *weight_set;
    GHashTable *by_id; /* the stacks that the trace defines */
    bool owns_methods;
} gct_stack_tree;

/* Returns a tree of whole stacks that has a table of methods to itself. `names` may be NULL if
 * gct_stack_of_id will not be called. */
gct_stack_tree *gct_stack_tree_new(const gct_names *names);

/* Returns a tree whose frames come from `methods`, which must outlive it. */
gct_stack_tree *gct_stack_tree_sharing(struct gct_methods *methods, size_t max_frames);

void gct_stack_tree_free(gct_stack_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_stack_tree, gct_stack_tree_free)

/* Returns the stack in which `caller` has called `method`, and adds it if it is new. */
struct gct_stack *gct_push_frame(gct_stack_tree *tree, struct gct_stack *caller,
                                 struct gct_method *method);

/* Pushes a frame without letting the stack grow beyond GCT_MAX_EXPORTED_FRAMES. At that depth, a
 * frame "..." and the new frame replace the two innermost frames. */
struct gct_stack *gct_push_exported_frame(gct_stack_tree *tree, struct gct_stack *caller,
                                          struct gct_method *method);

/* Calls gct_push_exported_frame with the frame that has this name. The name is copied. */
static inline struct gct_stack *gct_push_exported_name(gct_stack_tree *tree,
                                                       struct gct_stack *caller, const char *name)
{
    return gct_push_exported_frame(tree, caller, gct_method_named(tree->methods, name));
}

/* Returns the stack that consists of the innermost `max_frames` frames of `stack`. */
struct gct_stack *gct_truncate_stack(gct_stack_tree *tree, struct gct_stack *stack);

/* Returns the stack that the trace defines under `id`, with at most `max_frames` frames. A stack
 * that is too deep first loses the runtime's wrappers at its inner end, and then outer frames.
 * In a tree of whole stacks, each line of a method is a frame of its own. */
struct gct_stack *gct_stack_of_id(gct_stack_tree *tree, uint64_t id);

/* Returns the weight of a stack on a thread, for the caller to add to. A new weight is zero. */
struct gct_weight *gct_stack_weight(gct_stack_tree *tree, struct gct_stack *stack, uint64_t thread);

/* Returns the amount of a stack's weight, or 0, in a tree that does not tell threads apart. */
static inline uint64_t gct_stack_amount(const struct gct_stack *stack)
{
    return stack->last_weight ? stack->last_weight->amount : 0;
}

static inline struct gct_weight *gct_weight_at(const gct_stack_tree *tree, size_t index)
{
    return tree->weights->pdata[index];
}

/* Pushes a frame of one tree on a stack of another, the target. */
typedef struct gct_stack *gct_push_copy(void *target, struct gct_stack *caller,
                                        struct gct_method *method);

/* Copies stacks from one tree to another, and visits the callers that they share only once. */
typedef struct {
    gct_push_copy *push;
    void *target;
    struct gct_stack **copies; /* by the index of a stack in the source tree */
} gct_stack_copier;

/* `root` is the stack of the target that stands for the empty stack. The source must not grow while
 * the copier is in use. */
gct_stack_copier gct_stack_copier_new(const gct_stack_tree *source, struct gct_stack *root,
                                      gct_push_copy *push, void *target);
struct gct_stack *gct_copy_stack(gct_stack_copier *copier, const struct gct_stack *stack);
void gct_stack_copier_clear(gct_stack_copier *copier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_stack_copier, gct_stack_copier_clear)

/* Returns a text for a frame, such as gct_function_name does. */
typedef const char *gct_frame_label(const struct gct_method *frame);

/* Returns a new tree whose frames are the labels of those in `source`. Stacks that have the same
 * labels become one, and so do the threads. */
gct_stack_tree *gct_relabel_stacks(const gct_stack_tree *source, gct_frame_label *label);

#endif
