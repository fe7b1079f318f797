/* Counts the resolved samples, and leaves the idle ones out. */
#include "analyze/profile/cpu_samples.h"

/* The samples at an instruction are idle if at least this many of them, and at least half, are
 * repeats. */
#define MIN_IDLE_REPEATS 3

/* Where a sample was taken. If samples may be idle, each instruction outside managed code is a
 * spot. All other code has one spot for each kind. */
struct spot {
    uint64_t key;
    enum gct_code_kind kind;
    uint64_t samples;
    uint64_t repeats; /* the samples whose thread was also here at its previous sample */
    /* The address of one of these stands for the spot and a role together. */
    struct use {
        const struct spot *spot;
        enum gct_role role;
    } uses[GCT_ROLES];
};

void gct_cpu_samples_init(struct gct_cpu_samples *samples, const struct gct_context *context)
{
    *samples = (struct gct_cpu_samples){
        .is_known =
            context->traits.sample_period_ns > 0 || gct_trace_has(context, GCT_EV_cpu_sample),
        .threads = gct_keyed_array_new(sizeof(struct gct_thread_samples)),
        .tree = gct_stack_tree_new(context->names),
        .context = context,
        .spots = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .last_spots = gct_keyed_array_new(sizeof(struct spot *)),
    };
    gct_counts_init(&samples->unfiltered);
}

void gct_cpu_samples_clear(struct gct_cpu_samples *samples)
{
    gct_counts_clear(&samples->unfiltered);
    gct_keyed_array_clear(&samples->last_spots);
    g_hash_table_unref(samples->spots);
    g_clear_pointer(&samples->resolver, gct_sample_resolver_free);
    gct_stack_tree_free(samples->tree);
    gct_keyed_array_clear(&samples->threads);
}

gct_sample_resolver *gct_cpu_samples_prepare(struct gct_cpu_samples *samples, bool is_raw,
                                             gct_filter *filter)
{
    return samples->resolver =
               gct_sample_resolver_new(samples->context, samples->tree, is_raw, filter);
}

static bool may_be_idle(const struct gct_cpu_samples *samples, enum gct_code_kind kind)
{
    return samples->context->traits.samples_idle_threads && kind != GCT_CODE_MANAGED;
}

static struct spot *count_spot(struct gct_cpu_samples *samples, const struct gct_event *event,
                               enum gct_code_kind kind)
{
    const struct gct_u64_list *addresses = event->as.cpu_sample.addresses.list;
    uint64_t address = addresses->count > 0 ? addresses->items[0] : 0;
    uint64_t key = may_be_idle(samples, kind) ? address * GCT_CODE_KINDS + kind : kind;
    struct spot *spot = g_hash_table_lookup(samples->spots, &key);
    if (!spot) {
        spot = g_memdup2(&(struct spot){.key = key, .kind = kind}, sizeof *spot);
        g_hash_table_insert(samples->spots, &spot->key, spot);
    }
    spot->samples++;
    struct spot **last = gct_keyed_item(&samples->last_spots, event->thread);
    spot->repeats += *last == spot;
    *last = spot;
    return spot;
}

void gct_cpu_samples_note(struct gct_cpu_samples *samples, const struct gct_event *event)
{
    count_spot(samples, event, gct_resolve_sample(samples->resolver, event).kind);
}

const struct gct_count *gct_cpu_samples_add(struct gct_cpu_samples *samples,
                                            const struct gct_event *event)
{
    struct gct_resolved_sample sample = gct_resolve_sample(samples->resolver, event);
    struct spot *spot = count_spot(samples, event, sample.kind);
    struct use *use = &spot->uses[sample.role];
    *use = (struct use){spot, sample.role};
    samples->states_roles |= GCT_HAS(event, cpu_sample, role);
    return gct_counts_add(&samples->unfiltered,
                          (struct gct_count){use, sample.stack, event->thread, 1});
}

struct gct_tallied_sample gct_tallied_sample(const struct gct_cpu_samples *samples,
                                             const struct gct_count *tally)
{
    const struct use *use = tally->what;
    const struct spot *spot = use->spot;
    bool is_idle = may_be_idle(samples, spot->kind) && spot->repeats >= MIN_IDLE_REPEATS &&
                   2 * spot->repeats >= spot->samples;
    return (struct gct_tallied_sample){(struct gct_stack *)tally->where, tally->which, use->role,
                                       is_idle};
}

void gct_cpu_samples_finish(struct gct_cpu_samples *samples)
{
    for (guint i = 0; i < samples->unfiltered.all->len; i++) {
        const struct gct_count *count = gct_count_at(&samples->unfiltered, i);
        struct gct_tallied_sample sample = gct_tallied_sample(samples, count);
        if (sample.is_idle) {
            samples->idle += count->amount;
            continue;
        }
        samples->count += count->amount;
        samples->by_kind[((const struct use *)count->what)->spot->kind] += count->amount;
        struct gct_thread_samples *of_thread = gct_keyed_item(&samples->threads, sample.thread);
        of_thread->thread = sample.thread;
        of_thread->by_role[sample.role] += count->amount;
        struct gct_weight *weight = gct_stack_weight(samples->tree, sample.stack, sample.thread);
        weight->count += count->amount;
        weight->amount += count->amount * samples->context->traits.sample_period_ns;
    }
}
