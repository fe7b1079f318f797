/* The consumer that reads the followed samples and their checks; see lifetimes.h.
 *
 * The changes that a check finds come before its own event, which counts them. They are applied
 * only when that count has shown that none is missing. */
#include "analyze/lifetimes/lifetimes.h"

#include "event/vocabulary.h"
#include "trace/sites.h"

#include <gctrail/record.h>

#include <inttypes.h>

#define MAX_REVIEWED 32U
/* The latest full checks are always reviewed, since the snapshot to analyse is one of them. */
#define LATEST_KEPT 4U
/* Births count as close together within this fraction of the clock so far. */
#define CLOSE_DIVISOR 128U
#define MIN_SAMPLES_TO_PRUNE 65536U

struct collector {
    gct_lifetimes *lifetimes;
    struct gct_numbering origin_numbers; /* by the numbers of the vtable and the stack */
    struct gct_numbering stacks;
    gct_keyed_array unwrapped_stacks; /* of uint64_t, by stack; see unwrap */
    GArray *changes;           /* of struct gct_followed_sample_fields, since the last check */
    GArray *unchecked_origins; /* of uint32_t: those that have unchecked births */
    uint64_t last_index;
    uint64_t followed_bytes;
    bool is_torn_down;
    bool begins_snapshot;
    bool has_late_loss; /* since the last check, so that the next check may be among what is lost */
    guint prune_at;

    /* While a `sample_table` is being read, these count its remaining events. */
    uint64_t restated_checks;
    uint64_t restated_samples;
    bool uses_table;   /* that table stands in for the start of the trace */
    bool awaits_table; /* the start is gone, so nothing can be used before a table */
};

/* A runtime has several wrappers for one allocation, such as a fast and a slow one. Which of them
 * runs can change in mid-run, and must not split the samples by age. */
static uint64_t unwrap(struct collector *collector, uint64_t stack)
{
    uint64_t *unwrapped = gct_keyed_item(&collector->unwrapped_stacks, stack);
    if (*unwrapped != 0)
        return *unwrapped;
    struct gct_frame frame = {0};
    for (unsigned i = 0; i < GCT_MAX_INNER_WRAPPERS &&
                         gct_names_frame(collector->lifetimes->context->names, stack, &frame) &&
                         frame.caller != 0 && gct_is_wrapper(&frame);
         i++)
        stack = frame.caller;
    *unwrapped = stack;
    return stack;
}

static uint32_t number_origin(struct collector *collector,
                              const struct gct_followed_sample_fields *fields, uint64_t entry)
{
    gct_lifetimes *lifetimes = collector->lifetimes;
    uint64_t stack = unwrap(collector, fields->stack);
    uint64_t key = gct_pair_key(gct_number(&lifetimes->vtables, fields->vtable),
                                gct_number(&collector->stacks, stack));
    uint32_t number = gct_number(&collector->origin_numbers, key);
    if (number < lifetimes->origins->len)
        return number;
    struct gct_sample_origin origin = {
        .vtable = fields->vtable,
        .type =
            gct_names_find(lifetimes->context->names, GCT_NAMES_TYPE, fields->vtable, entry).text,
        .stack = stack};
    if (!origin.type) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, fields->vtable);
        origin.type = g_string_chunk_insert_const(lifetimes->texts, address);
    }
    g_array_append_val(lifetimes->origins, origin);
    return number;
}

/* Returns the last of the births if it is close to this clock, and otherwise adds an empty one. */
static struct gct_birth *birth_near(GArray **births, uint64_t born)
{
    if (!*births)
        *births = g_array_new(FALSE, FALSE, sizeof(struct gct_birth));
    guint count = (*births)->len;
    const struct gct_birth *last =
        count > 0 ? &g_array_index(*births, struct gct_birth, count - 1) : NULL;
    if (!last || born < last->born || born - last->born >= born / CLOSE_DIVISOR)
        g_array_append_vals(*births, &(struct gct_birth){born, 0}, 1);
    return &g_array_index(*births, struct gct_birth, (*births)->len - 1);
}

static void add_unchecked(struct collector *collector, const struct gct_alloc_sample_fields *sample)
{
    gct_lifetimes *lifetimes = collector->lifetimes;
    uint64_t key =
        gct_pair_key(gct_numbering_find(&lifetimes->vtables, sample->vtable),
                     gct_numbering_find(&collector->stacks, unwrap(collector, sample->stack)));
    uint32_t number = gct_numbering_find(&collector->origin_numbers, key);
    if (number != GCT_NONE) {
        GArray **births =
            &g_array_index(lifetimes->origins, struct gct_sample_origin, number).unchecked_births;
        if (!*births)
            g_array_append_val(collector->unchecked_origins, number);
        birth_near(births, lifetimes->end)->bytes += sample->weight;
    }
    lifetimes->end += MIN(sample->weight, UINT64_MAX - lifetimes->end);
}

static void forget_unchecked(struct collector *collector)
{
    for (guint i = 0; i < collector->unchecked_origins->len; i++) {
        uint32_t number = g_array_index(collector->unchecked_origins, uint32_t, i);
        g_clear_pointer(
            &g_array_index(collector->lifetimes->origins, struct gct_sample_origin, number)
                 .unchecked_births,
            g_array_unref);
    }
    g_array_set_size(collector->unchecked_origins, 0);
}

static uint64_t followed_weight(const struct gct_followed_sample *sample)
{
    return sample->died == UINT64_MAX ? sample->weight : 0;
}

static void apply_change(struct collector *collector,
                         const struct gct_followed_sample_fields *fields, uint64_t entry)
{
    gct_lifetimes *lifetimes = collector->lifetimes;
    struct gct_followed_sample sample = {.number = fields->sample,
                                         .born = fields->born,
                                         .died = fields->died ? fields->died : UINT64_MAX,
                                         .size = fields->size,
                                         .weight = fields->weight,
                                         .origin = number_origin(collector, fields, entry)};
    struct gct_sample_origin *origin =
        &g_array_index(lifetimes->origins, struct gct_sample_origin, sample.origin);
    if (fields->died && sample.born >= lifetimes->start)
        origin->dead_bytes += (double)sample.weight;
    uint32_t index = gct_numbering_find(&lifetimes->sample_indexes, sample.number);
    collector->followed_bytes += followed_weight(&sample);
    if (index != GCT_NONE) {
        collector->followed_bytes -= followed_weight(gct_sample_at(lifetimes, index));
        g_array_index(lifetimes->samples, struct gct_followed_sample, index) = sample;
        return;
    }
    gct_estimate_add(&origin->allocated, &sample);
    if (collector->restated_samples == 0) {
        gct_work_clock_add(lifetimes->work_clock, sample.origin, sample.born, sample.size,
                           sample.weight);
    }
    if (sample.size >= GCT_SAMPLE_BYTES) {
        struct gct_birth *birth = birth_near(&origin->large_births, sample.born);
        birth->bytes = MAX(birth->bytes, sample.size);
    }
    /* Outside a table, a new sample that is dead has survived no check. */
    if (fields->died && collector->restated_samples == 0)
        return;
    gct_numbering_add(&lifetimes->sample_indexes, sample.number);
    g_array_append_val(lifetimes->samples, sample);
}

static bool is_needed(const gct_lifetimes *lifetimes, const struct gct_followed_sample *sample)
{
    if (sample->weight == 0)
        return false;
    for (guint i = lifetimes->reviewed->len; i-- > 0;)
        if (gct_is_alive_at(sample, gct_check_at(lifetimes->reviewed, i)))
            return true;
    return sample->died > lifetimes->last_at_work.index;
}

static void index_samples(gct_lifetimes *lifetimes)
{
    gct_numbering_clear(&lifetimes->sample_indexes);
    lifetimes->sample_indexes = gct_numbering_new();
    for (guint i = 0; i < lifetimes->samples->len; i++)
        gct_numbering_add(&lifetimes->sample_indexes, gct_sample_at(lifetimes, i)->number);
}

static void prune_samples(gct_lifetimes *lifetimes)
{
    guint kept = 0;
    for (guint i = 0; i < lifetimes->samples->len; i++)
        if (is_needed(lifetimes, gct_sample_at(lifetimes, i)))
            g_array_index(lifetimes->samples, struct gct_followed_sample, kept++) =
                *gct_sample_at(lifetimes, i);
    g_array_set_size(lifetimes->samples, kept);
}

/* Adds a full check. If that makes too many, it removes the one whose neighbours are closest. */
static void review(GArray *reviewed, struct gct_sample_check check)
{
    g_array_append_val(reviewed, check);
    if (reviewed->len <= MAX_REVIEWED)
        return;
    guint crowded = 1;
    uint64_t smallest_gap = UINT64_MAX;
    for (guint i = 1; i < reviewed->len - LATEST_KEPT; i++) {
        uint64_t gap = gct_check_at(reviewed, i + 1)->clock - gct_check_at(reviewed, i - 1)->clock;
        if (gap < smallest_gap) {
            smallest_gap = gap;
            crowded = i;
        }
    }
    g_array_remove_index(reviewed, crowded);
}

/* `entry` and `time_ns` say when the check was made. */
static void add_check(struct collector *collector, const struct gct_sample_check_fields *fields,
                      uint64_t entry, uint64_t time_ns, bool follows_teardown)
{
    gct_lifetimes *lifetimes = collector->lifetimes;
    const struct gct_scope *scope = &lifetimes->context->scope;
    /* Only a damaged trace has a clock that runs backwards. */
    uint64_t clock = MAX(fields->clock, MAX(lifetimes->last_at_work.clock, lifetimes->start));
    struct gct_sample_check check = {clock,
                                     fields->index,
                                     entry,
                                     fields->clock_ns,
                                     MIN(fields->proven, clock),
                                     time_ns,
                                     collector->followed_bytes};
    if (entry < scope->first_entry || time_ns < scope->first_ns)
        return;
    /* The clock at the very start of a scope is unknown, so the scope begins at its first check. */
    if (lifetimes->checks->len == 0 && (scope->first_entry > 0 || scope->first_ns > 0)) {
        lifetimes->start = check.clock;
        lifetimes->start_ns = check.clock_ns;
        for (guint i = 0; i < lifetimes->origins->len; i++)
            g_array_index(lifetimes->origins, struct gct_sample_origin, i).dead_bytes = 0;
    }
    g_array_append_val(lifetimes->checks, check);
    forget_unchecked(collector);
    lifetimes->end = check.clock;
    bool is_proof = check.proven > lifetimes->start;
    if (follows_teardown) {
        if (is_proof)
            lifetimes->after_teardown = check;
        return;
    }
    if (check.clock > lifetimes->start && (is_proof || !check.proven))
        lifetimes->last_at_work = check;
    if (is_proof)
        review(lifetimes->reviewed, check);
}

/* Returns false if events are missing. */
static bool end_check(struct collector *collector, const struct gct_event *event)
{
    gct_lifetimes *lifetimes = collector->lifetimes;
    const struct gct_sample_check_fields *fields = &event->as.sample_check;
    GArray *changes = collector->changes;
    collector->has_late_loss = false;
    if (fields->index == 1 && fields->changes == changes->len)
        collector->awaits_table = false;
    if (fields->index > collector->last_index && !collector->awaits_table) {
        if (fields->index != collector->last_index + 1 || fields->changes != changes->len)
            return false;
        for (guint i = 0; i < changes->len; i++)
            apply_change(collector, &g_array_index(changes, struct gct_followed_sample_fields, i),
                         event->entry);
        collector->last_index = fields->index;
        add_check(collector, fields, event->entry, event->time_ns, collector->is_torn_down);
    }
    g_array_set_size(changes, 0);
    if (lifetimes->samples->len >= collector->prune_at) {
        prune_samples(lifetimes);
        index_samples(lifetimes);
        collector->prune_at = MAX(2 * lifetimes->samples->len, MIN_SAMPLES_TO_PRUNE);
    }
    return true;
}

static void begin_table(struct collector *collector, const struct gct_sample_table_fields *table)
{
    collector->restated_checks = table->checks;
    collector->restated_samples = table->samples;
    collector->uses_table = collector->awaits_table;
    if (collector->uses_table)
        collector->last_index = table->index;
    collector->awaits_table = false;
}

static void free_snapshot(void *data)
{
    g_array_unref(((struct gct_snapshot_samples *)data)->places);
    g_free(data);
}

static void add_place(struct collector *collector, const struct gct_event *event)
{
    GQueue *snapshots = &collector->lifetimes->snapshots;
    if (collector->begins_snapshot || g_queue_is_empty(snapshots)) {
        struct gct_snapshot_samples snapshot = {
            event->entry, g_array_new(FALSE, FALSE, sizeof(struct gct_sample_place))};
        g_queue_push_tail(snapshots, g_memdup2(&snapshot, sizeof snapshot));
        if (snapshots->length > LATEST_KEPT)
            free_snapshot(g_queue_pop_head(snapshots));
        collector->begins_snapshot = false;
    }
    struct gct_sample_place place = {event->as.snapshot_sample.obj,
                                     event->as.snapshot_sample.sample};
    g_array_append_val(((struct gct_snapshot_samples *)g_queue_peek_tail(snapshots))->places,
                       place);
}

static bool is_in_table(const struct collector *collector)
{
    return collector->restated_checks > 0 || collector->restated_samples > 0;
}

/* Returns false if the event is not the next one of the table. */
static bool add_restated(struct collector *collector, const struct gct_event *event)
{
    enum gct_kind expected =
        collector->restated_checks > 0 ? GCT_EV_sample_check : GCT_EV_followed_sample;
    if (event->kind != expected || event->thread != 0)
        return false;
    if (collector->uses_table && expected == GCT_EV_sample_check)
        add_check(collector, &event->as.sample_check, 0, event->as.sample_check.clock_ns,
                  collector->is_torn_down && collector->restated_checks == 1);
    else if (collector->uses_table)
        apply_change(collector, &event->as.followed_sample, event->entry);
    (*(expected == GCT_EV_sample_check ? &collector->restated_checks
                                       : &collector->restated_samples))--;
    return true;
}

static void add_sample_event(struct collector *collector, const struct gct_event *event)
{
    gct_lifetimes *lifetimes = collector->lifetimes;
    if (is_in_table(collector)) {
        if (add_restated(collector, event))
            return;
        /* A kill has cut the table short, which matters only if it was needed. */
        if (collector->uses_table) {
            lifetimes->gap = GCT_GAP_NO_START;
            return;
        }
        collector->restated_checks = collector->restated_samples = 0;
    }
    if (lifetimes->after_teardown.index > 0)
        return;
    if (event->kind == GCT_EV_alloc_sample && !collector->is_torn_down)
        add_unchecked(collector, &event->as.alloc_sample);
    else if (event->kind == GCT_EV_followed_sample)
        g_array_append_val(collector->changes, event->as.followed_sample);
    else if (event->kind == GCT_EV_sample_table)
        begin_table(collector, &event->as.sample_table);
    else if (event->kind == GCT_EV_sample_check && !end_check(collector, event))
        lifetimes->gap = GCT_GAP_LOST_EVENTS;
}

static void add_type_reference(gct_lifetimes *lifetimes,
                               const struct gct_type_reference_fields *reference)
{
    uint32_t from = gct_number(&lifetimes->vtables, reference->vtable);
    gct_number(&lifetimes->type_references,
               gct_pair_key(from, gct_number(&lifetimes->vtables, reference->target)));
    struct gct_referrers *referrers = gct_keyed_item(&lifetimes->referrers, reference->target);
    *referrers = (struct gct_referrers){referrers->count + 1, reference->vtable};
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct collector *collector = state;
    gct_lifetimes *lifetimes = collector->lifetimes;
    const struct gct_scope *scope = &lifetimes->context->scope;
    for (const struct gct_event *event = events; event < events + count; event++) {
        bool has_ended =
            lifetimes->gap || event->entry > scope->last_entry || event->time_ns > scope->last_ns;
        /* What the types refer to holds for the whole run, whenever it was logged. */
        if (event->kind == GCT_EV_type_reference)
            add_type_reference(lifetimes, &event->as.type_reference);
        else if (has_ended)
            continue;
        else if (event->kind == GCT_EV_teardown)
            collector->is_torn_down = true;
        else if (event->kind == GCT_EV_lost)
            collector->has_late_loss |= gct_marks_loss_of(event, GCT_FAMILY_BIT(ALLOC_SAMPLE));
        else if (event->kind == GCT_EV_snapshot_begin)
            collector->begins_snapshot = true;
        else if (event->kind == GCT_EV_snapshot_sample)
            add_place(collector, event);
        else
            add_sample_event(collector, event);
    }
    return true;
}

static int compare_origins_then_births(const void *left, const void *right)
{
    const struct gct_followed_sample *a = left;
    const struct gct_followed_sample *b = right;
    return a->origin != b->origin ? gct_order(a->origin, b->origin) : gct_order(a->born, b->born);
}

static void finish(void *state)
{
    struct collector *collector = state;
    gct_lifetimes *lifetimes = collector->lifetimes;
    bool lacks_start = collector->uses_table && is_in_table(collector);
    if (lacks_start || collector->awaits_table) {
        lifetimes->gap = GCT_GAP_NO_START;
        lifetimes->last_at_work = lifetimes->after_teardown = (struct gct_sample_check){0};
        g_array_set_size(lifetimes->reviewed, 0);
        g_array_set_size(lifetimes->checks, 0);
        g_array_set_size(lifetimes->samples, 0);
    }
    if (collector->has_late_loss && !lifetimes->gap && lifetimes->after_teardown.index == 0)
        lifetimes->gap = GCT_GAP_LOST_EVENTS;
    gct_work_clock_finish(lifetimes->work_clock);
    prune_samples(lifetimes);
    g_array_sort(lifetimes->samples, compare_origins_then_births);
    index_samples(lifetimes);
    for (guint i = lifetimes->samples->len; i-- > 0;) {
        struct gct_sample_origin *origin = &g_array_index(
            lifetimes->origins, struct gct_sample_origin, gct_sample_at(lifetimes, i)->origin);
        origin->first_sample = i;
        origin->sample_count++;
    }
    gct_numbering_clear(&collector->origin_numbers);
    gct_numbering_clear(&collector->stacks);
    gct_keyed_array_clear(&collector->unwrapped_stacks);
    g_array_unref(collector->changes);
    g_array_unref(collector->unchecked_origins);
    g_free(collector);
}

static void clear_origin(void *origin)
{
    g_clear_pointer(&((struct gct_sample_origin *)origin)->large_births, g_array_unref);
    g_clear_pointer(&((struct gct_sample_origin *)origin)->unchecked_births, g_array_unref);
}

gct_lifetimes *gct_lifetimes_collect(gct_driver *driver)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_followed_sample, GCT_EV_sample_check,   GCT_EV_sample_table,
        GCT_EV_teardown,        GCT_EV_snapshot_begin, GCT_EV_snapshot_sample,
        GCT_EV_type_reference,  GCT_EV_alloc_sample,   GCT_EV_lost};
    const struct gct_context *context = gct_driver_context(driver);
    gct_lifetimes *lifetimes = g_new(gct_lifetimes, 1);
    *lifetimes =
        (gct_lifetimes){.context = context,
                        .work_clock = gct_work_clock_new(),
                        .checks = g_array_new(FALSE, FALSE, sizeof(struct gct_sample_check)),
                        .reviewed = g_array_new(FALSE, FALSE, sizeof(struct gct_sample_check)),
                        .samples = g_array_new(FALSE, FALSE, sizeof(struct gct_followed_sample)),
                        .origins = g_array_new(FALSE, FALSE, sizeof(struct gct_sample_origin)),
                        .sample_indexes = gct_numbering_new(),
                        .type_references = gct_numbering_new(),
                        .referrers = gct_keyed_array_new(sizeof(struct gct_referrers)),
                        .vtables = gct_numbering_new(),
                        .texts = g_string_chunk_new(256)};
    g_array_set_clear_func(lifetimes->origins, clear_origin);
    if (!gct_trace_has(context, GCT_EV_sample_check))
        return lifetimes;
    struct collector *collector = g_new(struct collector, 1);
    *collector = (struct collector){
        .lifetimes = lifetimes,
        .origin_numbers = gct_numbering_new(),
        .stacks = gct_numbering_new(),
        .unwrapped_stacks = gct_keyed_array_new(sizeof(uint64_t)),
        .changes = g_array_new(FALSE, FALSE, sizeof(struct gct_followed_sample_fields)),
        .unchecked_origins = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .prune_at = MIN_SAMPLES_TO_PRUNE,
        .awaits_table = gct_reader_info(context->reader)->first_entry > 0};
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                         .consume = consume,
                                         .finish = finish,
                                         .state = collector});
    return lifetimes;
}

void gct_lifetimes_free(gct_lifetimes *lifetimes)
{
    gct_work_clock_free(lifetimes->work_clock);
    g_array_unref(lifetimes->checks);
    g_array_unref(lifetimes->reviewed);
    g_array_unref(lifetimes->samples);
    g_array_unref(lifetimes->origins);
    gct_numbering_clear(&lifetimes->sample_indexes);
    gct_numbering_clear(&lifetimes->type_references);
    gct_keyed_array_clear(&lifetimes->referrers);
    gct_numbering_clear(&lifetimes->vtables);
    g_queue_clear_full(&lifetimes->snapshots, free_snapshot);
    g_string_chunk_free(lifetimes->texts);
    g_free(lifetimes);
}
