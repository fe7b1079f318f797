/* Turns CPU samples into stacks, leaves the idle ones out, and sums the rest. */
#include "analyze/profile/cpu_samples.h"

/* The samples at an instruction are idle if at least this many of them, and at least half, are
 * repeats. */
#define MIN_IDLE_REPEATS 3

/* Where a sample was taken. If samples may be idle, each instruction outside managed code is a
 * location. All other code has one location for each kind. */
struct location {
    uint64_t key;
    enum gct_code_kind kind;
    uint64_t samples;
    uint64_t repeats; /* the samples whose thread was also here at its previous sample */
};

void gct_cpu_samples_init(struct gct_cpu_samples *samples, const struct gct_context *context,
                          struct gct_methods *methods)
{
    *samples = (struct gct_cpu_samples){
        .is_known =
            context->traits.sample_period_ns > 0 || gct_trace_has(context, GCT_EV_cpu_sample),
        .tree = gct_stack_tree_sharing(methods, GCT_ALL_FRAMES),
        .traits = &context->traits,
        .locations = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .last_locations = gct_keyed_array_new(sizeof(struct location *)),
    };
    gct_counts_init(&samples->unfiltered);
}

void gct_cpu_samples_clear(struct gct_cpu_samples *samples)
{
    gct_counts_clear(&samples->unfiltered);
    gct_keyed_array_clear(&samples->last_locations);
    g_hash_table_unref(samples->locations);
    gct_stack_tree_free(samples->tree);
}

static bool may_be_idle(const struct gct_cpu_samples *samples, enum gct_code_kind kind)
{
    return samples->traits->samples_idle_threads && kind != GCT_CODE_MANAGED;
}

static struct location *count_location(struct gct_cpu_samples *samples, uint64_t thread,
                                       uint64_t address, enum gct_code_kind kind)
{
    uint64_t key = may_be_idle(samples, kind) ? address * GCT_CODE_KINDS + kind : kind;
    struct location *location = g_hash_table_lookup(samples->locations, &key);
    if (!location) {
        location = g_memdup2(&(struct location){.key = key, .kind = kind}, sizeof *location);
        g_hash_table_insert(samples->locations, &location->key, location);
    }
    location->samples++;
    struct location **last = gct_keyed_item(&samples->last_locations, thread);
    location->repeats += *last == location;
    *last = location;
    return location;
}

static struct gct_stack *push_name(gct_stack_tree *tree, struct gct_stack *stack, const char *name)
{
    return gct_push_frame(tree, stack, gct_method_named(tree->methods, name));
}

/* A sample lists managed methods and native addresses, each innermost first. Its stack has the
 * managed frames outermost. The first address is the instruction that was running. */
void gct_cpu_samples_add(struct gct_cpu_samples *samples, const gct_code_map *code_map,
                         const struct gct_event *event)
{
    const struct gct_u64_list *addresses = event->as.cpu_sample.addresses.list;
    const struct gct_u64_list *ids = event->as.cpu_sample.methods.list;
    gct_stack_tree *tree = samples->tree;
    struct gct_stack *stack = tree->empty;
    for (size_t i = ids->count; i-- > 0;)
        stack = push_name(tree, stack,
                          gct_find_method(tree->methods, ids->items[i], event->entry)->name);
    for (size_t i = addresses->count; i-- > 1;)
        stack =
            push_name(tree, stack, gct_code_at(code_map, addresses->items[i], event->time_ns).name);

    uint64_t address = addresses->count > 0 ? addresses->items[0] : 0;
    struct gct_code running = gct_code_at(code_map, address, event->time_ns);
    if (addresses->count == 0 && stack->method)
        running = (struct gct_code){GCT_CODE_MANAGED, stack->method->name};
    /* If the runtime could tell which method was running, that is the innermost frame already. */
    if (running.kind != GCT_CODE_MANAGED ||
        stack->method != gct_method_named(tree->methods, running.name))
        stack = push_name(tree, stack, running.name);
    struct location *location = count_location(samples, event->thread, address, running.kind);
    gct_counts_add(&samples->unfiltered, (struct gct_count){location, stack, event->thread, 1});
}

void gct_cpu_samples_finish(struct gct_cpu_samples *samples)
{
    for (guint i = 0; i < samples->unfiltered.all->len; i++) {
        const struct gct_count *count = gct_count_at(&samples->unfiltered, i);
        const struct location *location = count->what;
        if (may_be_idle(samples, location->kind) && location->repeats >= MIN_IDLE_REPEATS &&
            2 * location->repeats >= location->samples) {
            samples->idle += count->amount;
            continue;
        }
        samples->count += count->amount;
        samples->by_kind[location->kind] += count->amount;
        struct gct_weight *weight =
            gct_stack_weight(samples->tree, (struct gct_stack *)count->where, count->which);
        weight->count += count->amount;
        weight->amount += count->amount * samples->traits->sample_period_ns;
    }
}

/* The functions below sum the samples in a second tree. In that tree, a weight's count is the self
 * samples, and its amount is the total samples. */
static gct_stack_tree *new_sum_tree(const struct gct_cpu_samples *samples)
{
    return gct_stack_tree_sharing(samples->tree->methods, GCT_ALL_FRAMES);
}

static void sort_by_total(gct_stack_tree *sums)
{
    gct_sort_highest_first(sums->weights, offsetof(struct gct_weight, amount));
}

static GArray *list_sums(const GPtrArray *weights)
{
    GArray *sums = g_array_sized_new(FALSE, FALSE, sizeof(struct gct_cpu_sum), weights->len);
    for (guint i = 0; i < weights->len; i++) {
        const struct gct_weight *weight = weights->pdata[i];
        const struct gct_stack *stack = weight->stack;
        struct gct_cpu_sum sum = {stack->method ? stack->method->name : NULL, weight->thread,
                                  weight->count, weight->amount, MAX(stack->depth, 1) - 1};
        g_array_append_val(sums, sum);
    }
    return sums;
}

GArray *gct_cpu_functions(const struct gct_cpu_samples *samples, bool by_thread)
{
    g_autoptr(gct_stack_tree) sums = new_sum_tree(samples); /* of stacks that have one frame */
    /* This holds the last weight that added to each method, so that recursion counts only once. */
    const void **last_added = g_new0(const void *, sums->methods->all->len);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        for (const struct gct_stack *frame = weight->stack; frame->method; frame = frame->caller) {
            if (last_added[frame->method->index] == weight)
                continue;
            last_added[frame->method->index] = weight;
            struct gct_weight *sum =
                gct_stack_weight(sums, gct_push_frame(sums, sums->empty, frame->method),
                                 by_thread ? weight->thread : 0);
            sum->count += frame == weight->stack ? weight->count : 0;
            sum->amount += weight->count;
        }
    }
    g_free((void *)last_added);
    sort_by_total(sums); /* which breaks the ties of the next sort */
    gct_sort_highest_first(sums->weights, offsetof(struct gct_weight, count));
    return list_sums(sums->weights);
}

static struct gct_stack *push_same_frame(void *tree, struct gct_stack *caller,
                                         struct gct_method *method)
{
    return gct_push_frame(tree, caller, method);
}

static GArray *list_depth_first(gct_stack_tree *sums)
{
    /* Siblings are listed lightest first, so that the heaviest is the first to leave `pending`. */
    sort_by_total(sums);
    g_autoptr(GHashTable) callees = gct_multimap_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = sums->weights->len; i-- > 0;) {
        struct gct_weight *sum = gct_weight_at(sums, i);
        if (sum->stack->depth == 1)
            g_ptr_array_add(pending, sum);
        else
            gct_multimap_add(callees, gct_stack_weight(sums, sum->stack->caller, sum->thread), sum);
    }
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    while (pending->len > 0) {
        struct gct_weight *sum = g_ptr_array_steal_index(pending, pending->len - 1);
        g_ptr_array_add(listed, sum);
        GPtrArray *below = g_hash_table_lookup(callees, sum);
        if (below)
            g_ptr_array_extend(pending, below, NULL, NULL);
    }
    return list_sums(listed);
}

GArray *gct_cpu_call_tree(const struct gct_cpu_samples *samples, bool by_thread)
{
    g_autoptr(gct_stack_tree) sums = new_sum_tree(samples);
    g_auto(gct_stack_copier) copier =
        gct_stack_copier_new(samples->tree, sums->empty, push_same_frame, sums);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        uint64_t thread = by_thread ? weight->thread : 0;
        struct gct_stack *stack = gct_copy_stack(&copier, weight->stack);
        gct_stack_weight(sums, stack, thread)->count += weight->count;
        for (; stack->method; stack = stack->caller)
            gct_stack_weight(sums, stack, thread)->amount += weight->count;
    }
    return list_depth_first(sums);
}

GArray *gct_cpu_threads(const struct gct_cpu_samples *samples)
{
    g_autoptr(gct_stack_tree) sums = new_sum_tree(samples);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        gct_stack_weight(sums, sums->empty, weight->thread)->amount += weight->count;
    }
    sort_by_total(sums);
    return list_sums(sums->weights);
}

static struct gct_stack *push_for_export(void *tree, struct gct_stack *caller,
                                         struct gct_method *method)
{
    return gct_push_exported_name(tree, caller, method->name);
}

gct_stack_tree *gct_cpu_stacks_for_export(const struct gct_cpu_samples *samples)
{
    gct_stack_tree *tree = gct_stack_tree_new(NULL);
    g_auto(gct_stack_copier) copier =
        gct_stack_copier_new(samples->tree, tree->empty, push_for_export, tree);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        struct gct_weight *copy =
            gct_stack_weight(tree, gct_copy_stack(&copier, weight->stack), weight->thread);
        copy->count += weight->count;
        copy->amount += weight->amount;
    }
    return tree;
}
