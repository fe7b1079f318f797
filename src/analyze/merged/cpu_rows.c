/* Sums the parts again under their common names, and then sorts and lists the sums. A sum's key has
 * the row's function or line as its `site`, or else the row's whole `stack`. */
#include "analyze/merged/cpu_rows.h"

#include "analyze/merged/functions.h"
#include "base/arithmetic.h"

struct grouping {
    gct_name_pool *pool;
    const struct gct_cpu_view *view;
    bool by_time;
    uint64_t whole; /* the weight of all the samples */
    const struct gct_pooled_name **functions;
    struct gct_cpu_rows rows;
};

static uint64_t weight_of(const struct grouping *grouping, struct gct_sampled_time time)
{
    return grouping->by_time ? time.time_ns : time.samples;
}

static double share_of(const struct grouping *grouping, struct gct_sampled_time time)
{
    return (double)weight_of(grouping, time) / (double)MAX(grouping->whole, 1);
}

static const struct gct_cpu_part *part_at(const gct_named_sums *sums, guint index)
{
    return sums->all->pdata[index];
}

static const struct gct_pooled_name *function_of(const struct grouping *grouping,
                                                 const struct gct_pooled_stack *stack)
{
    return grouping->functions[stack->frame->index];
}

static void *add_under(gct_named_sums *sums, struct gct_sum_key key, struct gct_cpu_part added)
{
    void *sum = gct_named_sum(sums, key);
    sums->type->add(sum, &added);
    return sum;
}

static int compare_sums(const void *left, const void *right, void *grouping)
{
    const struct gct_cpu_part *a = *(const struct gct_cpu_part *const *)left;
    const struct gct_cpu_part *b = *(const struct gct_cpu_part *const *)right;
    int order = gct_order(weight_of(grouping, b->self), weight_of(grouping, a->self));
    return order ? order : gct_order(weight_of(grouping, b->total), weight_of(grouping, a->total));
}

static void sort(struct grouping *grouping, gct_named_sums *sums)
{
    g_ptr_array_sort_with_data(sums->all, compare_sums, grouping);
}

/* Returns the one process that a row is of, or NULL. */
static const struct gct_process *note_process(struct grouping *grouping,
                                              const struct gct_sum_key *key)
{
    const struct gct_process *process = key->process;
    if (!process && key->site)
        process = key->site->process;
    for (const struct gct_pooled_stack *stack = key->stack; !process && stack;
         stack = stack->caller)
        process = stack->frame->process;
    grouping->rows.has_processes |= process != NULL;
    grouping->rows.has_addresses |= process != key->process;
    return process;
}

static struct gct_method *method_of(struct grouping *grouping, const struct gct_pooled_name *name)
{
    return gct_method_of_location(grouping->rows.tree->methods, &name->location);
}

/* `stack` is the row's stack in the tree, or NULL. */
static void list_sum(struct grouping *grouping, const struct gct_cpu_part *sum,
                     const struct gct_stack *stack, GArray *rows)
{
    const struct gct_pooled_name *frame = sum->key.stack ? sum->key.stack->frame : sum->key.site;
    struct gct_cpu_sum row = {.name = frame ? frame->location.function : NULL,
                              .location = frame ? &frame->location : NULL,
                              .thread = sum->key.thread,
                              .thread_name = sum->key.thread_name,
                              .self = sum->self.samples,
                              .total = sum->total.samples,
                              .self_share = share_of(grouping, sum->self),
                              .total_share = share_of(grouping, sum->total),
                              .depth = stack ? stack->depth - 1 : 0,
                              .stack = stack,
                              .process = note_process(grouping, &sum->key)};
    g_array_append_val(rows, row);
}

static GArray *list_sorted(struct grouping *grouping, gct_named_sums *sums)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct gct_cpu_sum));
    sort(grouping, sums);
    for (guint i = 0; i < sums->all->len; i++)
        list_sum(grouping, part_at(sums, i), NULL, rows);
    return rows;
}

/* Functions. */

static GArray *group_functions(struct grouping *grouping, const gct_named_sums *parts)
{
    g_auto(gct_named_sums) sums = gct_named_sums_new(parts->type);
    for (guint i = 0; i < parts->all->len; i++) {
        const struct gct_cpu_part *part = part_at(parts, i);
        const struct gct_pooled_stack *stack = part->key.stack;
        struct gct_sum_key key = part->key;
        key.stack = NULL;
        key.site = function_of(grouping, stack);
        add_under(&sums, key, *part);
        if (stack->caller && function_of(grouping, stack->caller) != key.site) {
            key.site = function_of(grouping, stack->caller);
            add_under(&sums, key, (struct gct_cpu_part){.total = part->total});
        }
    }
    return list_sorted(grouping, &sums);
}

/* Stacks and the call tree. */

/* A stack of the pool as the rows show it, and its copy in the rows' tree. */
struct shown_stack {
    const struct gct_pooled_stack *pooled;
    struct gct_stack *copy;
};

/* Returns an array by the index of a stack, which the caller frees. */
static struct shown_stack *show_stacks(struct grouping *grouping)
{
    gct_stack_tree *tree = grouping->rows.tree;
    const GPtrArray *stacks = grouping->pool->stacks;
    guint count = stacks->len;
    struct shown_stack *shown = g_new0(struct shown_stack, count);
    for (guint i = 0; i < count; i++) {
        const struct gct_pooled_stack *stack = stacks->pdata[i];
        if (!stack->alike)
            break; /* the rest were added in settling, and have no parts */
        const struct gct_pooled_name *frame =
            grouping->view->as_tree ? function_of(grouping, stack) : stack->frame->alike;
        struct shown_stack caller =
            stack->caller ? shown[stack->caller->index] : (struct shown_stack){NULL, tree->empty};
        shown[i] =
            (struct shown_stack){gct_pool_stack(grouping->pool, caller.pooled, frame),
                                 gct_push_frame(tree, caller.copy, method_of(grouping, frame))};
    }
    return shown;
}

/* The tree has no place for a process or a thread's name, so its weights have as their thread the
 * address of a sum that stands for both. */
static GArray *group_stacks(struct grouping *grouping, const gct_named_sums *parts)
{
    gct_stack_tree *tree = grouping->rows.tree;
    bool as_tree = grouping->view->as_tree;
    struct shown_stack *shown = show_stacks(grouping);
    g_auto(gct_named_sums) owners = gct_named_sums_new(parts->type);
    g_auto(gct_named_sums) sums = gct_named_sums_new(parts->type);
    g_autoptr(GHashTable) by_weight = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < parts->all->len; i++) {
        struct gct_cpu_part part = *part_at(parts, i);
        struct shown_stack stack = shown[part.key.stack->index];
        struct gct_sum_key key = part.key;
        key.stack = NULL;
        uint64_t owner = (uintptr_t)gct_named_sum(&owners, key);
        do {
            key.stack = stack.pooled;
            struct gct_weight *weight = gct_stack_weight(tree, stack.copy, owner);
            weight->amount = gct_capped_sum(weight->amount, weight_of(grouping, part.total));
            g_hash_table_insert(by_weight, weight, add_under(&sums, key, part));
            part.self = (struct gct_sampled_time){0};
            stack = (struct shown_stack){stack.pooled->caller, stack.copy->caller};
        } while (as_tree && stack.pooled);
    }
    g_free(shown);
    gct_sort_highest_first(tree->weights, offsetof(struct gct_weight, amount));
    g_autoptr(GPtrArray) listed =
        as_tree ? gct_list_depth_first(tree) : g_ptr_array_ref(tree->weights);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct gct_cpu_sum));
    for (guint i = 0; i < listed->len; i++) {
        const struct gct_weight *weight = listed->pdata[i];
        list_sum(grouping, g_hash_table_lookup(by_weight, weight), weight->stack, rows);
    }
    return rows;
}

/* Sites and lines. */

/* The line that stands for a row, and how many lines the row has. */
struct row_lines {
    const struct gct_pooled_name *first;
    unsigned count;
};

static GArray *group_sites(struct grouping *grouping, const gct_named_sums *parts)
{
    g_auto(gct_named_sums) lines = gct_named_sums_new(parts->type);
    for (guint i = 0; i < parts->all->len; i++) {
        struct gct_sum_key key = part_at(parts, i)->key;
        key.site = key.site->alike;
        key.stack = gct_pool_stack(grouping->pool, NULL, function_of(grouping, key.stack));
        add_under(&lines, key, *part_at(parts, i));
    }
    sort(grouping, &lines);
    g_auto(gct_named_sums) sums = gct_named_sums_new(parts->type);
    g_auto(gct_keyed_array) lines_of_sums = gct_keyed_array_new(sizeof(struct row_lines));
    for (guint i = 0; i < lines.all->len; i++) {
        const struct gct_cpu_part *line = part_at(&lines, i);
        struct gct_sum_key key = line->key;
        key.site = grouping->view->by == GCT_CPU_BY_LINE ? key.site : NULL;
        struct row_lines *known =
            gct_keyed_item(&lines_of_sums, (uintptr_t)add_under(&sums, key, *line));
        /* A trace without lines cannot say which has most, so its part gives way to any other. */
        bool has_file = line->key.site->location.file != NULL;
        if (!known->first || (has_file && !known->first->location.file))
            *known = (struct row_lines){line->key.site, 1};
        else
            known->count += has_file;
    }
    sort(grouping, &sums);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct gct_cpu_site));
    for (guint i = 0; i < sums.all->len; i++) {
        const struct gct_cpu_part *sum = part_at(&sums, i);
        const struct row_lines *known = gct_keyed_find(&lines_of_sums, (uintptr_t)sum);
        struct gct_cpu_site row = {.line = method_of(grouping, known->first),
                                   .samples = sum->self.samples,
                                   .collector_samples = sum->collector_samples,
                                   .jit_samples = sum->jit_samples,
                                   .lines = known->count,
                                   .share = share_of(grouping, sum->self),
                                   .process = note_process(grouping, &sum->key)};
        g_array_append_val(rows, row);
    }
    return rows;
}

struct gct_cpu_rows gct_group_cpu_parts(gct_name_pool *pool, const gct_named_sums *parts,
                                        gct_named_sums *threads, const struct gct_cpu_view *view,
                                        bool by_time)
{
    /* A row of one process must not borrow its file from another. */
    bool by_process = parts->all->len > 0 && part_at(parts, 0)->key.process;
    gct_name_pool_settle(pool, by_process);
    g_autofree const struct gct_pooled_name **functions =
        gct_functions_of_pooled_frames(pool, !by_process);
    struct grouping grouping = {pool, view,      by_time,
                                0,    functions, {.tree = gct_stack_tree_new(NULL)}};
    for (guint i = 0; i < threads->all->len; i++)
        grouping.whole =
            gct_capped_sum(grouping.whole, weight_of(&grouping, part_at(threads, i)->total));
    grouping.rows.has_mixed_lines =
        (view->by == GCT_CPU_BY_LINE || view->by == GCT_CPU_BY_STACK) && gct_has_mixed_lines(pool);
    grouping.rows.threads = list_sorted(&grouping, threads);
    if (view->as_tree || view->by == GCT_CPU_BY_STACK)
        grouping.rows.all = group_stacks(&grouping, parts);
    else if (gct_is_by_site_or_line(view))
        grouping.rows.all = group_sites(&grouping, parts);
    else
        grouping.rows.all = group_functions(&grouping, parts);
    return grouping.rows;
}

void gct_cpu_rows_clear(struct gct_cpu_rows *rows)
{
    g_clear_pointer(&rows->all, g_array_unref);
    g_clear_pointer(&rows->threads, g_array_unref);
    g_clear_pointer(&rows->tree, gct_stack_tree_free);
}
