/* Mono's log profiler samples every thread, asleep or not, and does not say which. A sleeper is
 * found at one native instruction again and again, where running code hardly ever is; so that is
 * how its samples are told apart. */
#include "analyze/profile/samples.h"

#define LEAST_REPEATS 3

/* An instruction, or, unless there may be sleepers, all code of one kind. */
struct place {
    uint64_t key;
    enum gct_code_kind kind;
    uint64_t samples;
    uint64_t repeats; /* whose thread had been here at its sample before */
};

void gct_samples_init(struct gct_samples *samples, struct gct_methods *methods, bool has_sleepers,
                      gct_code_map *code)
{
    *samples = (struct gct_samples){
        .stacks = gct_stack_tree_new(methods, SIZE_MAX),
        .code = code,
        .has_sleepers = has_sleepers,
        .places = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .last_places = g_hash_table_new(NULL, NULL),
    };
    gct_counts_init(&samples->by_stack);
    gct_counts_init(&samples->taken);
}

void gct_samples_clear(struct gct_samples *samples)
{
    gct_counts_clear(&samples->taken);
    gct_counts_clear(&samples->by_stack);
    g_hash_table_unref(samples->last_places);
    g_hash_table_unref(samples->places);
    g_clear_pointer(&samples->code, gct_code_map_free);
    gct_stack_tree_free(samples->stacks);
}

static struct place *note_place(struct gct_samples *samples, const struct gct_event *event,
                                uint64_t address, enum gct_code_kind kind)
{
    uint64_t key =
        samples->has_sleepers && kind != GCT_CODE_MANAGED ? address * GCT_CODE_KINDS + kind : kind;
    struct place *place = g_hash_table_lookup(samples->places, &key);
    if (!place) {
        place = g_memdup2(&(struct place){.key = key, .kind = kind}, sizeof *place);
        g_hash_table_insert(samples->places, &place->key, place);
    }
    void *thread = GSIZE_TO_POINTER(event->thread);
    place->samples++;
    place->repeats += g_hash_table_lookup(samples->last_places, thread) == place;
    g_hash_table_insert(samples->last_places, thread, place);
    return place;
}

static struct gct_stack *push_code(struct gct_samples *samples, struct gct_stack *stack,
                                   struct gct_code code)
{
    return gct_push_frame(samples->stacks, stack,
                          gct_method_named(samples->stacks->methods, code.name));
}

void gct_samples_add(struct gct_samples *samples, const struct gct_event *event)
{
    const struct gct_u64_list *addresses = event->as.cpu_sample.addresses.list;
    const struct gct_u64_list *ids = event->as.cpu_sample.methods.list;
    struct gct_methods *methods = samples->stacks->methods;
    struct gct_stack *stack = &samples->stacks->empty;
    for (size_t i = ids->count; i-- > 0;) {
        const char *name = gct_find_method(methods, ids->items[i], event->entry)->name;
        stack = push_code(samples, stack, (struct gct_code){GCT_CODE_MANAGED, name});
    }
    for (size_t i = addresses->count; i-- > 1;)
        stack = push_code(samples, stack,
                          gct_code_at(samples->code, addresses->items[i], event->time_ns));

    uint64_t address = addresses->count > 0 ? addresses->items[0] : 0;
    struct gct_code code = gct_code_at(samples->code, address, event->time_ns);
    if (addresses->count == 0 && stack->method)
        code = (struct gct_code){GCT_CODE_MANAGED, stack->method->name};
    /* The managed frames begin with the running method, if the runtime could tell it. */
    if (code.kind != GCT_CODE_MANAGED || stack->method != gct_method_named(methods, code.name))
        stack = push_code(samples, stack, code);
    gct_counts_add(&samples->taken,
                   (struct gct_count){note_place(samples, event, address, code.kind), stack,
                                      event->thread, 1});
}

void gct_samples_end(struct gct_samples *samples)
{
    for (guint i = 0; i < samples->taken.all->len; i++) {
        const struct gct_count *taken = samples->taken.all->pdata[i];
        const struct place *place = taken->what;
        if (samples->has_sleepers && place->kind != GCT_CODE_MANAGED &&
            place->repeats >= LEAST_REPEATS && 2 * place->repeats >= place->samples) {
            samples->waiting += taken->amount;
            continue;
        }
        samples->count += taken->amount;
        samples->by_kind[place->kind] += taken->amount;
        gct_counts_add(&samples->by_stack,
                       (struct gct_count){NULL, taken->where, taken->sort, taken->amount});
    }
}
