/* Interns stacks in a tree, and cuts them to their innermost frames. */
#include "analyze/profile/stacks.h"

#include <stdlib.h>

#define BLOCK_STACKS 1024U
#define CACHE_LINE_BYTES 64U /* which a stack fills */

struct gct_stack_tree *gct_stack_tree_new(struct gct_methods *methods, size_t max_frames)
{
    struct gct_stack_tree *stacks = g_new(struct gct_stack_tree, 1);
    *stacks = (struct gct_stack_tree){
        .methods = methods,
        .max_frames = max_frames,
        .all = g_ptr_array_new(),
        .places = g_new0(struct gct_stack *, BLOCK_STACKS),
        .capacity = BLOCK_STACKS,
        .blocks = g_ptr_array_new_with_free_func(free),
        .by_id = g_hash_table_new(NULL, NULL),
    };
    return stacks;
}

void gct_stack_tree_free(struct gct_stack_tree *stacks)
{
    g_hash_table_unref(stacks->by_id);
    g_ptr_array_unref(stacks->blocks);
    g_free((void *)stacks->places);
    g_ptr_array_unref(stacks->all);
    g_free(stacks);
}

static inline struct gct_stack **place_of(const struct gct_stack_tree *stacks,
                                          const struct gct_stack *caller,
                                          const struct gct_method *method)
{
    uint64_t hash =
        (uintptr_t)caller * 0x9e3779b97f4a7c15U + (uintptr_t)method * 0xbf58476d1ce4e5b9U;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        struct gct_stack **place = &stacks->places[at & (stacks->capacity - 1)];
        if (!*place || ((*place)->caller == caller && (*place)->method == method))
            return place;
    }
}

static void grow(struct gct_stack_tree *stacks)
{
    g_free((void *)stacks->places);
    stacks->capacity *= 2;
    stacks->places = g_new0(struct gct_stack *, stacks->capacity);
    for (guint i = 0; i < stacks->all->len; i++) {
        struct gct_stack *stack = stacks->all->pdata[i];
        *place_of(stacks, stack->caller, stack->method) = stack;
    }
}

static struct gct_stack *new_block(void)
{
    return aligned_alloc(CACHE_LINE_BYTES, BLOCK_STACKS * sizeof(struct gct_stack));
}

struct gct_stack *gct_push_frame(struct gct_stack_tree *stacks, struct gct_stack *caller,
                                 struct gct_method *method)
{
    struct gct_stack **place = place_of(stacks, caller, method);
    if (*place)
        return *place;
    guint index = stacks->all->len;
    if (index % BLOCK_STACKS == 0)
        g_ptr_array_add(stacks->blocks, new_block());
    struct gct_stack *stack =
        (struct gct_stack *)stacks->blocks->pdata[index / BLOCK_STACKS] + index % BLOCK_STACKS;
    *stack = (struct gct_stack){.caller = caller, .method = method, .depth = caller->depth + 1};
    *place = stack;
    g_ptr_array_add(stacks->all, stack);
    if (2 * (size_t)stacks->all->len > stacks->capacity)
        grow(stacks);
    return stack;
}

static struct gct_stack *stack_of(struct gct_stack_tree *stacks, const GPtrArray *innermost_first)
{
    struct gct_stack *stack = &stacks->empty;
    for (guint i = innermost_first->len; i-- > 0;)
        stack = gct_push_frame(stacks, stack, innermost_first->pdata[i]);
    return stack;
}

struct gct_stack *gct_cut_stack(struct gct_stack_tree *stacks, struct gct_stack *stack)
{
    stack->kept = stack;
    if (stack->depth > stacks->max_frames) {
        g_autoptr(GPtrArray) frames = g_ptr_array_new();
        for (const struct gct_stack *frame = stack; frames->len < stacks->max_frames;
             frame = frame->caller)
            g_ptr_array_add(frames, frame->method);
        stack->kept = stack_of(stacks, frames);
    }
    return stack->kept;
}

static struct gct_method *method_of(struct gct_stack_tree *stacks, struct gct_frame frame)
{
    return gct_method_named(stacks->methods, frame.method ? frame.method : GCT_UNKNOWN_SITE);
}

/* Whole stacks share their callers, so each frame of the trace is visited only once. */
static struct gct_stack *whole_stack_of_id(struct gct_stack_tree *stacks, uint64_t id)
{
    struct new_frame {
        uint64_t id;
        struct gct_method *method;
    };
    g_autoptr(GArray) new_frames = g_array_new(FALSE, FALSE, sizeof(struct new_frame));
    struct gct_stack *stack = NULL;
    for (struct gct_frame frame; !stack && gct_names_frame(stacks->methods->names, id, &frame);) {
        g_array_append_vals(new_frames, &(struct new_frame){id, method_of(stacks, frame)}, 1);
        id = frame.caller;
        stack = g_hash_table_lookup(stacks->by_id, GSIZE_TO_POINTER(id));
    }
    stack = stack ? stack : &stacks->empty;
    for (guint i = new_frames->len; i-- > 0;) {
        const struct new_frame *frame = &g_array_index(new_frames, struct new_frame, i);
        stack = gct_push_frame(stacks, stack, frame->method);
        g_hash_table_insert(stacks->by_id, GSIZE_TO_POINTER(frame->id), stack);
    }
    return stack;
}

struct gct_stack *gct_stack_of_id(struct gct_stack_tree *stacks, uint64_t id)
{
    struct gct_stack *stack = g_hash_table_lookup(stacks->by_id, GSIZE_TO_POINTER(id));
    if (stack)
        return stack;
    if (stacks->max_frames == SIZE_MAX)
        return whole_stack_of_id(stacks, id);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    guint wrappers = 0; /* how many of the innermost frames the runtime generated */
    for (struct gct_frame frame = {id, NULL};
         frames->len - wrappers < stacks->max_frames &&
         gct_names_frame(stacks->methods->names, frame.caller, &frame);) {
        struct gct_method *method = method_of(stacks, frame);
        if (frames->len == wrappers && wrappers < GCT_MAX_INNER_WRAPPERS &&
            method->rank == GCT_SITE_WRAPPER)
            wrappers++;
        g_ptr_array_add(frames, method);
    }
    if (frames->len > stacks->max_frames)
        g_ptr_array_remove_range(frames, 0, frames->len - (guint)stacks->max_frames);
    stack = stack_of(stacks, frames);
    g_hash_table_insert(stacks->by_id, GSIZE_TO_POINTER(id), stack);
    return stack;
}
