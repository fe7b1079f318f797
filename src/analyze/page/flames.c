/* The page's flame graphs of allocations and CPU samples, from the callers and from the callees. */
#include "analyze/page/flames.h"

#include "analyze/page/flame.h"
#include "analyze/page/page.h"
#include "analyze/weights/weights.h"

static uint32_t step_to(gct_flame *flame, uint32_t parent, const struct gct_method *method)
{
    if (g_str_equal(method->name, GCT_UNKNOWN_SITE))
        return gct_flame_step(flame, parent, method->name, GCT_FRAME_NOTE);
    return gct_flame_step(flame, parent, method->name,
                          method->rank < GCT_SITE_CONSTRUCTOR ? GCT_FRAME_LIBRARY
                                                              : GCT_FRAME_OWN_CODE);
}

/* Stacks share their callers, so `nodes` remembers where each one has led. */
static uint32_t node_of_stack(gct_flame *flame, GHashTable *nodes, const struct gct_stack *stack)
{
    g_autoptr(GPtrArray) new_frames = g_ptr_array_new();
    for (; stack->method && !g_hash_table_contains(nodes, stack); stack = stack->caller)
        g_ptr_array_add(new_frames, (void *)stack);
    uint32_t node =
        stack->method ? GPOINTER_TO_UINT(g_hash_table_lookup(nodes, stack)) : GCT_FLAME_ROOT;
    for (guint i = new_frames->len; i-- > 0;) {
        stack = new_frames->pdata[i];
        node = step_to(flame, node, stack->method);
        g_hash_table_insert(nodes, (void *)stack, GUINT_TO_POINTER(node));
    }
    return node;
}

/* In each count, `where` is a stack and `what` a type's name or NULL. */
static void add_from_callers(const GPtrArray *counts, const char *key, enum gct_cell_type unit,
                             struct gct_result *result)
{
    g_auto(gct_flame) flame = gct_flame_new();
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < counts->len; i++) {
        const struct gct_count *count = counts->pdata[i];
        uint32_t node = node_of_stack(&flame, nodes, count->where);
        if (count->what)
            node = gct_flame_child(&flame, node, count->what, GCT_FRAME_TYPE);
        gct_flame_weigh(&flame, node, count->amount);
    }
    gct_flame_add_table(&flame, key, unit, result);
}

struct climber {
    const struct gct_stack *stack; /* what is left of it */
    uint32_t node;
    uint64_t amount;
};

static void add_to_totals(gct_flame *flame, const GArray *climbers)
{
    for (guint i = 0; i < climbers->len; i++) {
        const struct climber *climber = &g_array_index(climbers, struct climber, i);
        struct gct_flame_node *node = gct_flame_at(flame, climber->node);
        node->total = gct_capped_sum(node->total, climber->amount);
    }
}

/* Whether the node comes no later in the table than the last one that it has room for. */
static bool is_shown(const gct_flame *flame, const GArray *heaviest, uint32_t node)
{
    if (heaviest->len == 0)
        return false;
    uint32_t last = g_array_index(heaviest, uint32_t, heaviest->len - 1);
    uint64_t total = gct_flame_at(flame, node)->total;
    uint64_t last_total = gct_flame_at(flame, last)->total;
    return total > last_total || (total == last_total && node <= last);
}

/* Takes each one frame further out, unless it ends or its node is too light to be shown. */
static void climb(gct_flame *flame, GArray *climbers, const GArray *heaviest)
{
    struct climber *all = (void *)climbers->data;
    guint left = 0;
    for (guint i = 0; i < climbers->len; i++) {
        struct climber climber = all[i];
        uint32_t next = climber.stack->method && is_shown(flame, heaviest, climber.node)
                            ? step_to(flame, climber.node, climber.stack->method)
                            : climber.node;
        if (next == climber.node)
            gct_flame_weigh(flame, climber.node, climber.amount);
        else
            all[left++] = (struct climber){climber.stack->caller, next, climber.amount};
    }
    g_array_set_size(climbers, left);
}

/* Read from the inside, stacks share little; so this tree grows by levels, and only where it is
 * heavy enough. */
static void add_from_callees(const GPtrArray *counts, const char *key, enum gct_cell_type unit,
                             struct gct_result *result)
{
    g_auto(gct_flame) flame = gct_flame_new();
    g_autoptr(GArray) climbers = g_array_new(FALSE, FALSE, sizeof(struct climber));
    uint64_t total = 0;
    for (guint i = 0; i < counts->len; i++) {
        const struct gct_count *count = counts->pdata[i];
        struct climber climber = {count->where, GCT_FLAME_ROOT, count->amount};
        if (count->what)
            climber.node = gct_flame_child(&flame, GCT_FLAME_ROOT, count->what, GCT_FRAME_TYPE);
        g_array_append_val(climbers, climber);
        total = gct_capped_sum(total, count->amount);
    }
    g_autoptr(GArray) heaviest = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t ranked = 0; climbers->len > 0;) {
        add_to_totals(&flame, climbers);
        gct_flame_rank(&flame, heaviest, ranked, gct_flame_least(total));
        ranked = flame.nodes->len;
        climb(&flame, climbers, heaviest);
    }
    gct_flame_add_table(&flame, key, unit, result);
}

void gct_add_allocation_flames(const struct gct_subject *subject, bool has_stacks,
                               struct gct_result *result)
{
    struct gct_result *totals = gct_result_new();
    gct_weights *weights = gct_weigh_allocs(subject, totals);
    g_autoptr(GPtrArray) counts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; weights && i < weights->all->len; i++) {
        const struct gct_weight *weight = weights->all->pdata[i];
        const struct gct_stack *type = weight->stack;
        struct gct_count count = {type->method->name,
                                  has_stacks ? type->caller : &weights->stacks->empty, 0,
                                  weight->amount};
        g_ptr_array_add(counts, g_memdup2(&count, sizeof count));
    }
    if (has_stacks)
        add_from_callers(counts, "allocations", GCT_CELL_BYTES, result);
    add_from_callees(counts, "allocations_inverted", GCT_CELL_BYTES, result);
    for (guint i = 0; has_stacks && i < totals->notices->len; i++)
        gct_result_add_notice(result, "%s", (const char *)totals->notices->pdata[i]);
    g_clear_pointer(&weights, gct_weights_free);
    gct_result_free(totals);
}

void gct_add_cpu_flames(const struct gct_samples *samples, struct gct_result *result)
{
    add_from_callers(samples->by_stack.all, "cpu", GCT_CELL_COUNT, result);
    add_from_callees(samples->by_stack.all, "cpu_inverted", GCT_CELL_COUNT, result);
}
