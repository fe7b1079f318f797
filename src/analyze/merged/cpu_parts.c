/* Walks the weights of a trace's samples, and adds each to its parts. */
#include "analyze/merged/cpu_parts.h"

#include "base/arithmetic.h"

static void add_time(struct gct_sampled_time *sum, struct gct_sampled_time added)
{
    sum->samples += added.samples;
    sum->time_ns = gct_capped_sum(sum->time_ns, added.time_ns);
}

static void add_part(void *data, const void *added_data)
{
    struct gct_cpu_part *sum = data;
    const struct gct_cpu_part *added = added_data;
    add_time(&sum->self, added->self);
    add_time(&sum->total, added->total);
    sum->collector_samples += added->collector_samples;
    sum->jit_samples += added->jit_samples;
}

const struct gct_sum_type gct_cpu_part_type = {sizeof(struct gct_cpu_part), add_part, g_free};

/* What is known of one frame of the trace. */
struct frame {
    const struct gct_pooled_name *line; /* these two are NULL until they are needed */
    const struct gct_pooled_name *function;
    /* If this frame stands for its function: the function's frames in the current stack. */
    const struct gct_pooled_name *own;
    const struct gct_pooled_name *generated;
};

struct reduction {
    const struct gct_cpu_samples *samples;
    gct_name_pool *pool;
    gct_named_sums *parts;
    struct gct_method **functions; /* by the index of a frame */
    struct frame *frames;          /* likewise */
};

static struct gct_location location_of(const struct gct_method *frame)
{
    return frame->location
               ? *frame->location
               : (struct gct_location){.name = frame->name,
                                       .function = frame->name,
                                       .role = frame->rank == GCT_SITE_OWN ? GCT_ROLE_PROGRAM
                                                                           : GCT_ROLE_LIBRARY};
}

static const struct gct_pooled_name *pool_line(struct reduction *reduction,
                                               const struct gct_method *method)
{
    struct frame *frame = &reduction->frames[method->index];
    if (!frame->line) {
        struct gct_location line = location_of(method);
        frame->line = gct_pool_location(reduction->pool, &line);
    }
    return frame->line;
}

static const struct gct_pooled_name *pool_function(struct reduction *reduction,
                                                   const struct gct_method *method)
{
    struct frame *frame = &reduction->frames[method->index];
    if (frame->function)
        return frame->function;
    struct gct_location function = location_of(method);
    struct gct_location whole = location_of(reduction->functions[method->index]);
    function.name = function.function;
    function.line = 0;
    function.file = whole.file;
    function.short_file = whole.short_file;
    if (!function.is_generated)
        function.start_line = whole.is_generated ? 0 : whole.start_line;
    return frame->function = gct_pool_location(reduction->pool, &function);
}

static void add_to(struct reduction *reduction, struct gct_sum_key key, struct gct_cpu_part added)
{
    add_part(gct_named_sum(reduction->parts, key), &added);
}

static void add_to_functions(struct reduction *reduction, const struct gct_stack *stack,
                             struct gct_sum_key key, struct gct_sampled_time time)
{
    key.stack = gct_pool_stack(reduction->pool, NULL, pool_function(reduction, stack->method));
    add_to(reduction, key, (struct gct_cpu_part){.self = time});
    for (const struct gct_stack *at = stack; at->method; at = at->caller) {
        struct frame *whole = &reduction->frames[reduction->functions[at->method->index]->index];
        const struct gct_pooled_name *function = pool_function(reduction, at->method);
        *(function->location.is_generated ? &whole->generated : &whole->own) = function;
    }
    /* Each function is cleared as it is added, so recursion counts only once. */
    for (const struct gct_stack *at = stack; at->method; at = at->caller) {
        struct frame *whole = &reduction->frames[reduction->functions[at->method->index]->index];
        key.stack = whole->own ? gct_pool_stack(reduction->pool, NULL, whole->own) : NULL;
        if (whole->generated)
            key.stack = gct_pool_stack(reduction->pool, key.stack, whole->generated);
        if (key.stack)
            add_to(reduction, key, (struct gct_cpu_part){.total = time});
        whole->own = whole->generated = NULL;
    }
}

static void add_to_site(struct reduction *reduction, const struct gct_stack *stack,
                        struct gct_sampled_time time)
{
    struct gct_cpu_site site = gct_cpu_site_of(reduction->samples, stack, time.samples);
    struct gct_sum_key key = {
        .site = pool_line(reduction, site.line),
        .stack = gct_pool_stack(reduction->pool, NULL, pool_function(reduction, site.line))};
    add_to(reduction, key,
           (struct gct_cpu_part){.self = time,
                                 .collector_samples = site.collector_samples,
                                 .jit_samples = site.jit_samples});
}

static void add_to_stack(struct reduction *reduction, const struct gct_stack *stack, bool as_tree,
                         struct gct_sum_key key, struct gct_sampled_time time)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_sized_new(stack->depth);
    for (; stack->method; stack = stack->caller)
        g_ptr_array_add(frames, stack->method);
    for (guint i = frames->len; i-- > 0;)
        key.stack =
            gct_pool_stack(reduction->pool, key.stack,
                           (as_tree ? pool_function : pool_line)(reduction, frames->pdata[i]));
    add_to(reduction, key, (struct gct_cpu_part){.self = time, .total = time});
}

void gct_find_cpu_parts(const struct gct_cpu_samples *samples, const struct gct_cpu_view *view,
                        gct_name_pool *pool, gct_named_sums *parts, gct_named_sums *threads)
{
    const gct_stack_tree *tree = samples->tree;
    g_autofree struct gct_method **functions = gct_cpu_functions_of_frames(tree->methods);
    struct frame *frames = g_new0(struct frame, tree->methods->all->len);
    struct reduction reduction = {samples, pool, parts, functions, frames};
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        struct gct_sampled_time time = {weight->count, weight->amount};
        const char *name =
            gct_names_find(samples->context->names, GCT_NAMES_THREAD, weight->thread, UINT64_MAX)
                .text;
        struct gct_sum_key thread = {.thread_name = gct_pool_text(pool, name),
                                     .thread = weight->thread};
        add_part(gct_named_sum(threads, thread), &(struct gct_cpu_part){.total = time});
        struct gct_sum_key key = view->by == GCT_CPU_BY_THREAD ? thread : (struct gct_sum_key){0};
        if (view->as_tree || view->by == GCT_CPU_BY_STACK)
            add_to_stack(&reduction, weight->stack, view->as_tree, key, time);
        else if (gct_is_by_site_or_line(view))
            add_to_site(&reduction, weight->stack, time);
        else
            add_to_functions(&reduction, weight->stack, key, time);
    }
    g_free(frames);
}
