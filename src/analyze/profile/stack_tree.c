/* Stores stacks and their weights, truncates stacks, and builds those that a trace defines. */
#include "analyze/profile/stack_tree.h"

#include <assert.h>
#include <stdlib.h>

#define STACKS_PER_BLOCK 1024U
#define CACHE_LINE_BYTES 64U
#define OMITTED_FRAMES "..."

static_assert(sizeof(struct gct_stack) <= CACHE_LINE_BYTES, "a stack must fit in a cache line");

static guint hash_weight(const void *data)
{
    const struct gct_weight *weight = data;
    return (guint)(((uintptr_t)weight->stack + weight->thread) * 0x9e3779b97f4a7c15U >> 32);
}

static gboolean is_same_weight(const void *left, const void *right)
{
    const struct gct_weight *a = left;
    const struct gct_weight *b = right;
    return a->stack == b->stack && a->thread == b->thread;
}

static struct gct_stack *add_stack(gct_stack_tree *tree, struct gct_stack stack)
{
    stack.index = tree->stacks->len;
    if (stack.index % STACKS_PER_BLOCK == 0)
        g_ptr_array_add(tree->blocks,
                        aligned_alloc(CACHE_LINE_BYTES, STACKS_PER_BLOCK * sizeof stack));
    struct gct_stack *block = tree->blocks->pdata[stack.index / STACKS_PER_BLOCK];
    struct gct_stack *added = &block[stack.index % STACKS_PER_BLOCK];
    *added = stack;
    g_ptr_array_add(tree->stacks, added);
    return added;
}

gct_stack_tree *gct_stack_tree_sharing(struct gct_methods *methods, size_t max_frames)
{
    gct_stack_tree *tree = g_new(gct_stack_tree, 1);
    *tree = (gct_stack_tree){
        .methods = methods,
        .max_frames = max_frames,
        .stacks = g_ptr_array_new(),
        .weights = g_ptr_array_new_with_free_func(g_free),
        .slots = g_new0(struct gct_stack *, STACKS_PER_BLOCK),
        .slot_count = STACKS_PER_BLOCK,
        .blocks = g_ptr_array_new_with_free_func(free),
        .weight_set = g_hash_table_new(hash_weight, is_same_weight),
        .by_id = g_hash_table_new(NULL, NULL),
    };
    tree->empty = add_stack(tree, (struct gct_stack){0});
    return tree;
}

gct_stack_tree *gct_stack_tree_new(const gct_names *names)
{
    gct_stack_tree *tree = gct_stack_tree_sharing(gct_methods_new(names, false), GCT_ALL_FRAMES);
    tree->owns_methods = true;
    return tree;
}

void gct_stack_tree_free(gct_stack_tree *tree)
{
    if (tree->owns_methods)
        gct_methods_free(tree->methods);
    g_hash_table_unref(tree->by_id);
    g_hash_table_unref(tree->weight_set);
    g_ptr_array_unref(tree->blocks);
    g_free((void *)tree->slots);
    g_ptr_array_unref(tree->weights);
    g_ptr_array_unref(tree->stacks);
    g_free(tree);
}

/* Returns the slot that holds this stack, or the empty slot where it belongs. */
static inline struct gct_stack **find_slot(const gct_stack_tree *tree,
                                           const struct gct_stack *caller,
                                           const struct gct_method *method)
{
    uint64_t hash =
        (uintptr_t)caller * 0x9e3779b97f4a7c15U + (uintptr_t)method * 0xbf58476d1ce4e5b9U;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        struct gct_stack **slot = &tree->slots[at & (tree->slot_count - 1)];
        if (!*slot || ((*slot)->caller == caller && (*slot)->method == method))
            return slot;
    }
}

static void double_slots(gct_stack_tree *tree)
{
    g_free((void *)tree->slots);
    tree->slot_count *= 2;
    tree->slots = g_new0(struct gct_stack *, tree->slot_count);
    for (guint i = 1; i < tree->stacks->len; i++) {
        struct gct_stack *stack = tree->stacks->pdata[i];
        *find_slot(tree, stack->caller, stack->method) = stack;
    }
}

struct gct_stack *gct_push_frame(gct_stack_tree *tree, struct gct_stack *caller,
                                 struct gct_method *method)
{
    struct gct_stack **slot = find_slot(tree, caller, method);
    if (*slot)
        return *slot;
    assert(tree->stacks->pdata[caller->index] == caller);
    assert(tree->methods->all->pdata[method->index] == method);
    struct gct_stack *stack = *slot = add_stack(
        tree, (struct gct_stack){.caller = caller, .method = method, .depth = caller->depth + 1});
    if (2 * (size_t)tree->stacks->len > tree->slot_count)
        double_slots(tree);
    return stack;
}

struct gct_stack *gct_push_exported_frame(gct_stack_tree *tree, struct gct_stack *caller,
                                          struct gct_method *method)
{
    if (caller->depth >= GCT_MAX_EXPORTED_FRAMES)
        caller = gct_push_frame(tree, caller->caller->caller,
                                gct_method_at(tree->methods, OMITTED_FRAMES));
    return gct_push_frame(tree, caller, method);
}

static struct gct_stack *stack_of_frames(gct_stack_tree *tree, const GPtrArray *innermost_first)
{
    struct gct_stack *stack = tree->empty;
    for (guint i = innermost_first->len; i-- > 0;)
        stack = gct_push_frame(tree, stack, innermost_first->pdata[i]);
    return stack;
}

struct gct_stack *gct_truncate_stack(gct_stack_tree *tree, struct gct_stack *stack)
{
    if (stack->depth <= tree->max_frames)
        return stack;
    if (!stack->truncated) {
        g_autoptr(GPtrArray) frames = g_ptr_array_new();
        for (const struct gct_stack *frame = stack; frames->len < tree->max_frames;
             frame = frame->caller)
            g_ptr_array_add(frames, frame->method);
        stack->truncated = stack_of_frames(tree, frames);
    }
    return stack->truncated;
}

static struct gct_method *method_of(gct_stack_tree *tree, struct gct_frame frame)
{
    return gct_method_at(tree->methods, frame.method ? frame.method : GCT_UNKNOWN_SITE);
}

/* Whole stacks share their callers, so this visits each frame of the trace only once. */
static struct gct_stack *whole_stack_of_id(gct_stack_tree *tree, uint64_t id)
{
    struct new_frame {
        uint64_t id;
        struct gct_method *method;
    };
    g_autoptr(GArray) new_frames = g_array_new(FALSE, FALSE, sizeof(struct new_frame));
    struct gct_stack *stack = NULL;
    for (struct gct_frame frame; !stack && gct_names_frame(tree->methods->names, id, &frame);) {
        struct gct_method *method = frame.location
                                        ? gct_method_of_location(tree->methods, frame.location)
                                        : method_of(tree, frame);
        g_array_append_vals(new_frames, &(struct new_frame){id, method}, 1);
        id = frame.caller;
        stack = g_hash_table_lookup(tree->by_id, GSIZE_TO_POINTER(id));
    }
    stack = stack ? stack : tree->empty;
    for (guint i = new_frames->len; i-- > 0;) {
        const struct new_frame *frame = &g_array_index(new_frames, struct new_frame, i);
        stack = gct_push_frame(tree, stack, frame->method);
        g_hash_table_insert(tree->by_id, GSIZE_TO_POINTER(frame->id), stack);
    }
    return stack;
}

static struct gct_stack *truncated_stack_of_id(gct_stack_tree *tree, uint64_t id)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    guint wrappers = 0; /* how many of the innermost frames the runtime generated */
    for (struct gct_frame frame = {.caller = id};
         frames->len - wrappers < tree->max_frames &&
         gct_names_frame(tree->methods->names, frame.caller, &frame);) {
        struct gct_method *method = method_of(tree, frame);
        if (frames->len == wrappers && wrappers < GCT_MAX_INNER_WRAPPERS &&
            method->rank == GCT_SITE_WRAPPER)
            wrappers++;
        g_ptr_array_add(frames, method);
    }
    if (frames->len > tree->max_frames)
        g_ptr_array_remove_range(frames, 0, frames->len - (guint)tree->max_frames);
    struct gct_stack *stack = stack_of_frames(tree, frames);
    g_hash_table_insert(tree->by_id, GSIZE_TO_POINTER(id), stack);
    return stack;
}

struct gct_stack *gct_stack_of_id(gct_stack_tree *tree, uint64_t id)
{
    struct gct_stack *stack = g_hash_table_lookup(tree->by_id, GSIZE_TO_POINTER(id));
    if (stack)
        return stack;
    return tree->max_frames == GCT_ALL_FRAMES ? whole_stack_of_id(tree, id)
                                              : truncated_stack_of_id(tree, id);
}

/* Most stacks have a weight on one thread only. So a weight enters `weight_set` only when a weight
 * of another thread takes its place as the stack's `last_weight`. */
struct gct_weight *gct_stack_weight(gct_stack_tree *tree, struct gct_stack *stack, uint64_t thread)
{
    struct gct_weight key = {.stack = stack, .thread = thread};
    struct gct_weight *weight = stack->last_weight;
    if (weight && weight->thread != thread) {
        g_hash_table_add(tree->weight_set, weight);
        weight = g_hash_table_lookup(tree->weight_set, &key);
    }
    if (!weight) {
        weight = g_memdup2(&key, sizeof key);
        g_ptr_array_add(tree->weights, weight);
    }
    return stack->last_weight = weight;
}

gct_stack_copier gct_stack_copier_new(const gct_stack_tree *source, struct gct_stack *root,
                                      gct_push_copy *push, void *target)
{
    gct_stack_copier copier = {push, target, g_new0(struct gct_stack *, source->stacks->len)};
    copier.copies[source->empty->index] = root;
    return copier;
}

struct gct_stack *gct_copy_stack(gct_stack_copier *copier, const struct gct_stack *stack)
{
    g_autoptr(GPtrArray) uncopied = g_ptr_array_new();
    for (; !copier->copies[stack->index]; stack = stack->caller)
        g_ptr_array_add(uncopied, (void *)stack);
    struct gct_stack *copy = copier->copies[stack->index];
    for (guint i = uncopied->len; i-- > 0;) {
        stack = uncopied->pdata[i];
        copy = copier->copies[stack->index] = copier->push(copier->target, copy, stack->method);
    }
    return copy;
}

struct relabelling {
    gct_stack_tree *tree;
    gct_frame_label *label;
};

static struct gct_stack *push_label(void *target, struct gct_stack *caller,
                                    struct gct_method *method)
{
    const struct relabelling *copy = target;
    return gct_push_frame(copy->tree, caller,
                          gct_method_at(copy->tree->methods, copy->label(method)));
}

gct_stack_tree *gct_relabel_stacks(const gct_stack_tree *source, gct_frame_label *label)
{
    struct relabelling copy = {gct_stack_tree_new(NULL), label};
    gct_stack_copier copier = gct_stack_copier_new(source, copy.tree->empty, push_label, &copy);
    for (guint i = 0; i < source->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(source, i);
        struct gct_weight *sum =
            gct_stack_weight(copy.tree, gct_copy_stack(&copier, weight->stack), 0);
        sum->count += weight->count;
        sum->amount += weight->amount;
    }
    gct_stack_copier_clear(&copier);
    return copy.tree;
}

void gct_stack_copier_clear(gct_stack_copier *copier)
{
    g_free((void *)copier->copies);
}
