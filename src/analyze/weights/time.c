/* Weighs stacks by time for the exports, from CPU samples or from recorded calls. */
#include "analyze/call_steps.h"
#include "analyze/calls.h"
#include "analyze/cpu.h"
#include "analyze/profile/unsampled.h"
#include "analyze/weights/weights.h"

static void add_samples(gct_weights *weights, const struct gct_samples *samples)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(copies, &samples->stacks->empty, &weights->stacks->empty);
    for (guint i = 0; i < samples->stacks->all->len; i++) {
        struct gct_stack *stack = samples->stacks->all->pdata[i];
        g_hash_table_insert(copies, stack,
                            gct_weights_push_name(weights,
                                                  g_hash_table_lookup(copies, stack->caller),
                                                  stack->method->name));
    }
    for (guint i = 0; i < samples->by_stack.all->len; i++) {
        const struct gct_count *taken = samples->by_stack.all->pdata[i];
        struct gct_weight *weight =
            gct_weight_of(weights, g_hash_table_lookup(copies, taken->where), taken->sort);
        weight->count += taken->amount;
        weight->amount += taken->amount * weights->period_ns;
    }
}

gct_weights *gct_weigh_cpu(const struct gct_subject *subject, struct gct_result *result)
{
    gct_analyze_cpu(subject, &(struct gct_cpu_options){0}, result);
    if (gct_result_fact(result, "samples").type == GCT_CELL_NONE)
        return NULL;
    gct_weights *weights = gct_weights_new(GCT_WEIGH_CPU, subject->names);
    weights->period_ns = gct_sample_period_ns(subject);
    struct gct_profile *profile =
        gct_profile_take(subject, &(struct gct_profile_plan){.samples = true});
    add_samples(weights, &profile->samples);
    gct_profile_free(profile);
    return weights;
}

struct caller {
    uint64_t thread;
    uint64_t last_ns;
    GPtrArray *open; /* of struct gct_weight, the outermost first */
};

struct call_weigher {
    gct_weights *weights;
    GHashTable *callers;
};

static void free_caller(void *data)
{
    struct caller *caller = data;
    g_ptr_array_unref(caller->open);
    g_free(caller);
}

static void take_step(void *state, const struct gct_call_step *step)
{
    struct call_weigher *weigher = state;
    gct_weights *weights = weigher->weights;
    struct caller *caller = g_hash_table_lookup(weigher->callers, &step->thread);
    if (!caller) {
        caller = g_memdup2(&(struct caller){step->thread, 0, g_ptr_array_new()}, sizeof *caller);
        g_hash_table_insert(weigher->callers, &caller->thread, caller);
    }
    guint depth = caller->open->len;
    struct gct_weight *top = depth > 0 ? caller->open->pdata[depth - 1] : NULL;
    if (top)
        top->amount += step->time_ns - caller->last_ns;
    caller->last_ns = step->time_ns;
    if (!step->method) {
        g_ptr_array_remove_index(caller->open, depth - 1);
        return;
    }
    struct gct_stack *below = top ? top->stack : &weights->stacks->empty;
    top = gct_weight_of(weights, gct_weights_push(weights, below, step->method), step->thread);
    top->count += !step->began_earlier;
    g_ptr_array_add(caller->open, top);
}

gct_weights *gct_weigh_calls(const struct gct_subject *subject, struct gct_result *result)
{
    gct_analyze_calls(subject, NULL, "self_ns", result);
    if (!gct_trace_has(subject, GCT_EV_method_enter))
        return NULL;
    g_autoptr(GHashTable) callers =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_caller);
    struct call_weigher weigher = {gct_weights_new(GCT_WEIGH_CALLS, subject->names), callers};
    gct_follow_call_steps(subject, weigher.weights->frames, take_step, &weigher);
    return weigher.weights;
}
