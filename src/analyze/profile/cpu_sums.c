/* Groups the lines of the samples' tree into functions, and sums the samples. */
#include "analyze/profile/cpu_sums.h"

/* Returns the first frame that was given this key, which may be `frame` itself. */
static struct gct_method *first_with_key(GHashTable *firsts, struct gct_method *frame,
                                         const char *file, uint32_t start_line)
{
    char *key =
        g_strdup_printf("%p %u %s", (const void *)file, start_line, gct_function_name(frame));
    struct gct_method *first = g_hash_table_lookup(firsts, key);
    g_hash_table_insert(firsts, key, first ? first : frame);
    return first ? first : frame;
}

/* Functions of the same name differ in their file or their first line. A frame that lacks those
 * joins the first function that it could belong to, so the frames that say the most are taken
 * first. */
struct gct_method **gct_cpu_functions_of_frames(const struct gct_methods *frames)
{
    enum { NAME_ONLY, WITH_FILE, WITH_START_LINE };
    struct gct_method **functions = g_new0(struct gct_method *, frames->all->len);
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int detail = WITH_START_LINE; detail >= NAME_ONLY; detail--) {
        for (guint i = 0; i < frames->all->len; i++) {
            struct gct_method *frame = frames->all->pdata[i];
            const struct gct_location *location = frame->location;
            const char *file = location && detail >= WITH_FILE ? location->file : NULL;
            uint32_t start_line = file && detail == WITH_START_LINE && !location->is_generated
                                      ? location->start_line
                                      : 0;
            if (detail != (file != NULL) + (start_line != 0))
                continue;
            struct gct_method *first =
                first_with_key(firsts, functions[i] ? functions[i] : frame, file, start_line);
            functions[i] = functions[i] ? functions[i] : first;
        }
    }
    return functions;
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

static double share_of(const struct gct_cpu_samples *samples, uint64_t count)
{
    return (double)count / (double)MAX(samples->count, 1);
}

static GArray *list_sums(const struct gct_cpu_samples *samples, const GPtrArray *weights)
{
    GArray *sums = g_array_sized_new(FALSE, FALSE, sizeof(struct gct_cpu_sum), weights->len);
    for (guint i = 0; i < weights->len; i++) {
        const struct gct_weight *weight = weights->pdata[i];
        const struct gct_stack *stack = weight->stack;
        struct gct_cpu_sum sum = {.name = stack->method ? gct_function_name(stack->method) : NULL,
                                  .location = stack->method ? stack->method->location : NULL,
                                  .thread = weight->thread,
                                  .thread_name =
                                      gct_names_find(samples->context->names, GCT_NAMES_THREAD,
                                                     weight->thread, UINT64_MAX)
                                          .text,
                                  .self = weight->count,
                                  .total = weight->amount,
                                  .self_share = share_of(samples, weight->count),
                                  .total_share = share_of(samples, weight->amount),
                                  .depth = MAX(stack->depth, 1) - 1,
                                  .function = stack->method};
        g_array_append_val(sums, sum);
    }
    return sums;
}

GArray *gct_cpu_functions(const struct gct_cpu_samples *samples, bool by_thread)
{
    g_autoptr(gct_stack_tree) sums = new_sum_tree(samples); /* of stacks that have one frame */
    g_autofree struct gct_method **functions = gct_cpu_functions_of_frames(sums->methods);
    /* This holds the last weight that added to each function, so that recursion counts only once.
     */
    const void **last_added = g_new0(const void *, sums->methods->all->len);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        for (const struct gct_stack *frame = weight->stack; frame->method; frame = frame->caller) {
            struct gct_method *function = functions[frame->method->index];
            if (last_added[function->index] == weight)
                continue;
            last_added[function->index] = weight;
            struct gct_weight *sum = gct_stack_weight(
                sums, gct_push_frame(sums, sums->empty, function), by_thread ? weight->thread : 0);
            sum->count += frame == weight->stack ? weight->count : 0;
            sum->amount += weight->count;
        }
    }
    g_free((void *)last_added);
    sort_by_total(sums); /* which breaks the ties of the next sort */
    gct_sort_highest_first(sums->weights, offsetof(struct gct_weight, count));
    return list_sums(samples, sums->weights);
}

struct function_tree {
    gct_stack_tree *tree;
    struct gct_method **functions;
};

static struct gct_stack *push_function(void *target, struct gct_stack *caller,
                                       struct gct_method *frame)
{
    const struct function_tree *sums = target;
    return gct_push_frame(sums->tree, caller, sums->functions[frame->index]);
}

GPtrArray *gct_list_depth_first(gct_stack_tree *tree)
{
    /* Siblings are listed lightest first, so that the heaviest is the first to leave `pending`. */
    sort_by_total(tree);
    g_autoptr(GHashTable) callees = gct_multimap_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = tree->weights->len; i-- > 0;) {
        struct gct_weight *sum = gct_weight_at(tree, i);
        if (sum->stack->depth == 1)
            g_ptr_array_add(pending, sum);
        else
            gct_multimap_add(callees, gct_stack_weight(tree, sum->stack->caller, sum->thread), sum);
    }
    GPtrArray *listed = g_ptr_array_new();
    while (pending->len > 0) {
        struct gct_weight *sum = g_ptr_array_steal_index(pending, pending->len - 1);
        g_ptr_array_add(listed, sum);
        GPtrArray *below = g_hash_table_lookup(callees, sum);
        if (below)
            g_ptr_array_extend(pending, below, NULL, NULL);
    }
    return listed;
}

GArray *gct_cpu_call_tree(const struct gct_cpu_samples *samples, bool by_thread)
{
    g_autoptr(gct_stack_tree) sums = new_sum_tree(samples);
    g_autofree struct gct_method **functions = gct_cpu_functions_of_frames(sums->methods);
    struct function_tree target = {sums, functions};
    g_auto(gct_stack_copier) copier =
        gct_stack_copier_new(samples->tree, sums->empty, push_function, &target);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        uint64_t thread = by_thread ? weight->thread : 0;
        struct gct_stack *stack = gct_copy_stack(&copier, weight->stack);
        gct_stack_weight(sums, stack, thread)->count += weight->count;
        for (; stack->method; stack = stack->caller)
            gct_stack_weight(sums, stack, thread)->amount += weight->count;
    }
    g_autoptr(GPtrArray) listed = gct_list_depth_first(sums);
    return list_sums(samples, listed);
}

GArray *gct_cpu_threads(const struct gct_cpu_samples *samples)
{
    g_autoptr(gct_stack_tree) sums = new_sum_tree(samples);
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        gct_stack_weight(sums, sums->empty, weight->thread)->amount += weight->count;
    }
    sort_by_total(sums);
    return list_sums(samples, sums->weights);
}

/* Returns the stack's site, and the role of its samples. A sample's stack is never empty. */
static const struct gct_method *find_site(const struct gct_traits *traits,
                                          const struct gct_stack *stack, enum gct_role *role)
{
    static const enum gct_role roles[] = {GCT_ROLE_COLLECTOR, GCT_ROLE_JIT, GCT_ROLE_RECORDER};
    const struct gct_method *site = stack->method;
    *role = GCT_ROLE_PROGRAM;
    do {
        const struct gct_method *frame = stack->method;
        if (frame->rank > site->rank)
            site = frame;
        for (size_t i = 0; !frame->location && i < G_N_ELEMENTS(roles); i++) {
            if (g_str_equal(frame->name, gct_role_frame(traits, roles[i]))) {
                *role = roles[i];
                site = frame;
            }
        }
        stack = stack->caller;
    } while (stack->method && *role != GCT_ROLE_RECORDER);
    return site;
}

struct gct_cpu_site gct_cpu_site_of(const struct gct_cpu_samples *samples,
                                    const struct gct_stack *stack, uint64_t count)
{
    enum gct_role role = GCT_ROLE_PROGRAM;
    const struct gct_method *site = find_site(&samples->context->traits, stack, &role);
    return (struct gct_cpu_site){.line = site,
                                 .samples = count,
                                 .collector_samples = role == GCT_ROLE_COLLECTOR ? count : 0,
                                 .jit_samples = role == GCT_ROLE_JIT ? count : 0};
}

static int compare_sites(const void *left, const void *right)
{
    return gct_order(((const struct gct_cpu_site *)right)->samples,
                     ((const struct gct_cpu_site *)left)->samples);
}

/* The first line that is added to a group stands for it. */
static void add_to_group(gct_keyed_array *groups, uint64_t key, struct gct_cpu_site more)
{
    struct gct_cpu_site *group = gct_keyed_item(groups, key);
    group->line = group->line ? group->line : more.line;
    group->samples += more.samples;
    group->collector_samples += more.collector_samples;
    group->jit_samples += more.jit_samples;
    group->lines = MAX(group->lines + more.lines, 1);
}

static GArray *sorted_groups(const struct gct_cpu_samples *samples, const gct_keyed_array *groups)
{
    GArray *sorted = g_array_copy(groups->items);
    g_array_sort(sorted, compare_sites);
    for (guint i = 0; i < sorted->len; i++) {
        struct gct_cpu_site *site = &g_array_index(sorted, struct gct_cpu_site, i);
        site->share = share_of(samples, site->samples);
    }
    return sorted;
}

GArray *gct_cpu_sites(const struct gct_cpu_samples *samples, bool by_line)
{
    g_autofree struct gct_method **functions = gct_cpu_functions_of_frames(samples->tree->methods);
    g_auto(gct_keyed_array) lines = gct_keyed_array_new(sizeof(struct gct_cpu_site));
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        struct gct_cpu_site site = gct_cpu_site_of(samples, weight->stack, weight->count);
        add_to_group(&lines, gct_cpu_line_key(functions, site.line), site);
    }
    g_autoptr(GArray) sorted = sorted_groups(samples, &lines);
    if (by_line)
        return g_steal_pointer(&sorted);
    g_auto(gct_keyed_array) sites = gct_keyed_array_new(sizeof(struct gct_cpu_site));
    for (guint i = 0; i < sorted->len; i++) {
        struct gct_cpu_site line = g_array_index(sorted, struct gct_cpu_site, i);
        add_to_group(&sites, functions[line.line->index]->index, line);
    }
    return sorted_groups(samples, &sites);
}

bool gct_cpu_has_lines(const struct gct_cpu_samples *samples)
{
    const GPtrArray *frames = samples->tree->methods->all;
    for (guint i = 0; i < frames->len; i++) {
        const struct gct_method *frame = frames->pdata[i];
        if (frame->location && frame->location->line > 0 && frame->rank == GCT_SITE_OWN)
            return true;
    }
    return false;
}

static int compare_self(const void *left, const void *right)
{
    return gct_order(((const struct gct_cpu_sum *)right)->self,
                     ((const struct gct_cpu_sum *)left)->self);
}

GArray *gct_cpu_stacks(const struct gct_cpu_samples *samples)
{
    g_auto(gct_keyed_array) sums = gct_keyed_array_new(sizeof(struct gct_cpu_sum));
    for (guint i = 0; i < samples->tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(samples->tree, i);
        struct gct_cpu_sum *sum = gct_keyed_item(&sums, weight->stack->index);
        sum->name = gct_function_name(weight->stack->method);
        sum->stack = weight->stack;
        sum->self += weight->count;
        sum->self_share = share_of(samples, sum->self);
    }
    g_array_sort(sums.items, compare_self);
    return g_array_ref(sums.items);
}

static struct gct_stack *push_for_export(void *tree, struct gct_stack *caller,
                                         struct gct_method *method)
{
    struct gct_methods *frames = ((gct_stack_tree *)tree)->methods;
    return gct_push_exported_frame(tree, caller,
                                   method->location
                                       ? gct_method_of_location(frames, method->location)
                                       : gct_method_named(frames, method->name));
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
