/* Works out the guarantees of a trace, from its declarations and from its traits. */
#include "analyze/replay/model/guarantees.h"

#include "base/arithmetic.h"

#include <string.h>

/* This is longer than the recorder's drain thread ever lags behind the program's threads. */
#define LONGEST_LOSS_NS 1000000000U

struct search {
    struct gct_guarantees *guarantees;
    const struct gct_context *context;
    void (*done)(void *state);
    void *state;

    struct gct_spaces spaces;                  /* those that were declared before the scope */
    struct gct_collector_design_fields design; /* the first that was declared */
    bool has_moving_space;
    unsigned generations;      /* a bit for each that a space or a collection has */
    uint64_t announced_losses; /* the sum of the counts in the `lost` events */
    bool was_collected[GCT_NO_GENERATION + 1];
    bool seen[GCT_KIND_LIMIT];
};

/* Returns GCT_EV_NONE if the trace has no kind of event with this name. */
static unsigned kind_named(const gct_reader *reader, const char *name)
{
    for (unsigned kind = GCT_EV_NONE + 1; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        if (type && g_ascii_strcasecmp(type->name, name) == 0)
            return kind;
    }
    return GCT_EV_NONE;
}

static void note_unknown_promise(GPtrArray *unknown, const char *word)
{
    enum { MAX_UNKNOWN = 16 };
    if (unknown->len < MAX_UNKNOWN &&
        !g_ptr_array_find_with_equal_func(unknown, word, g_str_equal, NULL))
        g_ptr_array_add(unknown, g_strdup(word));
}

static void add_promise(struct gct_guarantees *guarantees, bool *promised, uint64_t entry)
{
    if (!*promised)
        guarantees->promised_from = entry;
    *promised = true;
}

static void add_promises(struct gct_guarantees *guarantees, const gct_reader *reader,
                         const struct gct_event *event)
{
    g_auto(GStrv) words = g_strsplit_set(event->as.promise.kind.text, " ,\t\n", 0);
    for (char **word = words; *word; word++) {
        unsigned kind = kind_named(reader, *word);
        if (g_ascii_strcasecmp(*word, GCT_OVERWRITE_PROMISE) == 0)
            add_promise(guarantees, &guarantees->logs_overwrites, event->entry);
        else if (kind != GCT_EV_NONE && kind < GCT_FIRST_FOREIGN_KIND)
            add_promise(guarantees, &guarantees->promised[kind], event->entry);
        else if (kind == GCT_EV_NONE && **word != '\0')
            note_unknown_promise(guarantees->unknown_promises, *word);
    }
}

static bool is_known_design(const struct gct_collector_design_fields *declared)
{
    return declared->moves <= GCT_MOVES_SURVIVORS && declared->ageing <= GCT_AGE_BY_PROMOTION &&
           declared->births <= GCT_BORN_WHITE && declared->barriers < 2 * GCT_BARRIER_SNAPSHOT;
}

static void note_design(struct search *search, const struct gct_collector_design_fields *declared)
{
    struct gct_guarantees *guarantees = search->guarantees;
    if (!is_known_design(declared)) {
        guarantees->has_unknown_design = true;
    } else if (guarantees->design.is_declared) {
        guarantees->has_second_design |= memcmp(declared, &search->design, sizeof *declared) != 0;
    } else {
        search->design = *declared;
        guarantees->design = (struct gct_declared_design){
            .is_declared = true,
            .moves = (enum gct_moves)declared->moves,
            .ageing = (enum gct_ageing)declared->ageing,
            .births = (enum gct_birth_colour)declared->births,
            .barriers = (unsigned)declared->barriers,
            .marks_outside_collections = declared->marks_outside_collections != 0,
            .frees_without_tracing = declared->frees_without_tracing != 0,
        };
    }
}

/* Some promises hold for nothing. A collector makes its promises at every level, although the
 * recorder keeps their events only at the highest. And the events of a design that this release
 * does not know may mean anything. */
static void drop_void_promises(const struct search *search)
{
    struct gct_guarantees *guarantees = search->guarantees;
    bool may_log_objects = search->context->traits.first_level == GCT_LEVEL_OBJECTS ||
                           search->seen[GCT_EV_level_change];
    if (may_log_objects && !guarantees->has_unknown_design)
        return;
    memset(guarantees->promised, 0, sizeof guarantees->promised);
    guarantees->logs_overwrites = false;
}

static void apply_design(struct search *search)
{
    struct gct_guarantees *guarantees = search->guarantees;
    const struct gct_declared_design *design = &guarantees->design;
    bool *promised = guarantees->promised;
    promised[GCT_EV_empty] |= promised[GCT_EV_free] || promised[GCT_EV_empty_space];
    promised[GCT_EV_wbarrier] |= promised[GCT_EV_store] || guarantees->logs_overwrites;
    guarantees->logs_collections = search->seen[GCT_EV_collection_begin];
    guarantees->logs_marks = promised[GCT_EV_mark] || gct_trace_has(search->context, GCT_EV_mark);
    if (!design->is_declared)
        return;
    guarantees->may_have_immortals = gct_trace_has(search->context, GCT_EV_immortal) ||
                                     gct_reader_info(search->context->reader)->first_entry > 0 ||
                                     search->context->traits.begins_after_fork;
    promised[GCT_EV_copy] |= design->moves == GCT_MOVES_NOTHING;
    promised[GCT_EV_dislink_update] |= design->moves == GCT_MOVES_NOTHING;
    promised[GCT_EV_mark] |=
        design->moves == GCT_MOVES_SURVIVORS && !gct_trace_has(search->context, GCT_EV_mark);
    /* A pin is one way to mark, so the promise of `mark` covers it. */
    promised[GCT_EV_pin] |= promised[GCT_EV_mark] || !gct_trace_has(search->context, GCT_EV_pin);
    guarantees->has_spaces = true;
    guarantees->allocates_white = design->births == GCT_BORN_WHITE;
    guarantees->oldest_generation =
        design->ageing == GCT_NO_GENERATIONS ? 0 : MAX(guarantees->oldest_generation, 1);
    guarantees->has_generations = design->ageing != GCT_NO_GENERATIONS;
    guarantees->outside_generation =
        design->ageing == GCT_AGE_BY_SPACE ? guarantees->oldest_generation : 0;
}

static void note_generation(struct search *search, int64_t generation)
{
    struct gct_guarantees *guarantees = search->guarantees;
    if (generation < 0)
        return;
    guarantees->oldest_generation =
        MAX(guarantees->oldest_generation, gct_generation_of(generation));
    search->generations |= 1U << gct_generation_of(generation);
    guarantees->has_generations |= search->generations != 1U << gct_generation_of(generation);
}

static void note_event_before_scope(struct search *search, const struct gct_event *event)
{
    struct gct_guarantees *guarantees = search->guarantees;
    if (event->kind == GCT_EV_level_change)
        guarantees->logs_objects_at_start = event->as.level_change.level == GCT_LEVEL_OBJECTS;
    else if (gct_marks_loss_of(event, GCT_HEAP_FAMILIES))
        guarantees->lost_until_ns = MAX(guarantees->lost_until_ns, event->as.lost.until_ns);
    else if (event->kind == GCT_EV_heap_space)
        gct_spaces_add(&search->spaces, gct_space_of(&event->as.heap_space));
    else if (event->kind == GCT_EV_heap_space_removed)
        gct_spaces_remove(&search->spaces, gct_range_of(event->as.heap_space_removed.start,
                                                        event->as.heap_space_removed.size));
}

static void note_collection(struct search *search, const struct gct_collection_begin_fields *begin)
{
    bool *was_collected = &search->was_collected[gct_generation_of(begin->generation)];
    /* If the first collection of a generation is not number 0, the recorder was started in a
     * program that had already collected. */
    search->guarantees->starts_empty &= *was_collected || begin->index == 0;
    *was_collected = true;
    note_generation(search, begin->generation);
}

static bool read_declarations(void *state, const struct gct_event *events, size_t count)
{
    struct search *search = state;
    const struct gct_context *context = search->context;
    for (const struct gct_event *event = events; event < events + count; event++) {
        search->seen[event->kind] = true;
        if (event->entry < gct_first_entry_of(context) || event->time_ns < context->scope.first_ns)
            note_event_before_scope(search, event);
        if (event->kind == GCT_EV_promise) {
            add_promises(search->guarantees, context->reader, event);
        } else if (event->kind == GCT_EV_collector_design) {
            note_design(search, &event->as.collector_design);
        } else if (event->kind == GCT_EV_collection_begin) {
            note_collection(search, &event->as.collection_begin);
        } else if (event->kind == GCT_EV_lost) {
            search->announced_losses =
                gct_capped_sum(search->announced_losses, event->as.lost.count);
        } else if (event->kind == GCT_EV_heap_space) {
            note_generation(search, event->as.heap_space.generation);
            search->has_moving_space |= event->as.heap_space.moving != 0;
        }
    }
    return true;
}

/* Any sign of a move outweighs what the trace declares. The absence of moves proves something only
 * if every move would have been logged. */
static bool never_moves(const struct search *search)
{
    const struct gct_guarantees *guarantees = search->guarantees;
    const struct gct_context *context = search->context;
    if (search->has_moving_space || gct_trace_has(context, GCT_EV_copy) ||
        context->traits.movement == GCT_OBJECTS_MOVE)
        return false;
    if (guarantees->design.is_declared)
        return guarantees->design.moves == GCT_MOVES_NOTHING;
    bool logs_all_moves = guarantees->promised[GCT_EV_copy] && guarantees->logs_objects_at_start &&
                          !search->seen[GCT_EV_level_change] &&
                          !(gct_reader_info(context->reader)->lost_families & GCT_HEAP_FAMILIES) &&
                          gct_reader_damage_count(context->reader) == 0;
    return guarantees->has_spaces || logs_all_moves || context->traits.movement == GCT_OBJECTS_STAY;
}

static void finish_search(struct search *search)
{
    search->guarantees->starts_empty &= search->guarantees->logs_objects_at_start;
    search->done(search->state);
    gct_spaces_clear(&search->spaces);
    g_free(search);
}

static void finish_declarations(void *state)
{
    struct search *search = state;
    struct gct_guarantees *guarantees = search->guarantees;
    const bool *seen = search->seen;
    gct_spaces_list(&search->spaces, guarantees->spaces);
    guarantees->has_spaces = seen[GCT_EV_heap_space];
    guarantees->never_moves = never_moves(search);
    apply_design(search);
    drop_void_promises(search);
    guarantees->logs_end_of_tracing = seen[GCT_EV_finish_gray_stack_end];
    guarantees->logs_pauses = seen[GCT_EV_world_stopped] && seen[GCT_EV_world_restarting];
    /* The size limit may have discarded a `lost` event but kept part of the time that it covers. */
    const struct gct_trace_info *info = gct_reader_info(search->context->reader);
    if (info->first_entry > 0 && search->announced_losses < info->lost &&
        info->lost_families & GCT_HEAP_FAMILIES)
        guarantees->lost_until_ns =
            MAX(guarantees->lost_until_ns, info->start_ns + LONGEST_LOSS_NS);
    /* The consumer of a known collector finishes after this one. */
    if (!search->context->traits.collector)
        finish_search(search);
}

static void finish_inference(void *state, const struct gct_inferred_declarations *inferred)
{
    struct search *search = state;
    struct gct_guarantees *guarantees = search->guarantees;
    const struct gct_known_collector *known = search->context->traits.collector;
    memcpy(guarantees->promised, inferred->promised, sizeof guarantees->promised);
    const struct gct_space nursery = {
        {inferred->nursery_start, inferred->nursery_size}, .generation = 0, .moving = true};
    if (nursery.extent.size > 0)
        g_array_append_val(guarantees->spaces, nursery);
    guarantees->has_spaces = true;
    guarantees->outside_generation = guarantees->oldest_generation = 1;
    guarantees->logs_pauses = inferred->logs_pauses;
    guarantees->logs_end_of_tracing = inferred->logs_end_of_tracing;
    guarantees->starts_empty &= inferred->shows_start_of_run;
    guarantees->has_exact_order &= !inferred->may_be_reordered;
    guarantees->is_untested_release = inferred->is_untested_release;
    guarantees->allocates_white = known->allocates_white;
    guarantees->deviations = known->deviations;
    finish_search(search);
}

void gct_guarantees_collect(gct_driver *driver, struct gct_guarantees *guarantees,
                            void (*done)(void *state), void *state)
{
    static const enum gct_kind kinds[] = {GCT_EV_promise,
                                          GCT_EV_heap_space,
                                          GCT_EV_heap_space_removed,
                                          GCT_EV_level_change,
                                          GCT_EV_collection_begin,
                                          GCT_EV_finish_gray_stack_end,
                                          GCT_EV_lost,
                                          GCT_EV_world_stopped,
                                          GCT_EV_world_restarting,
                                          GCT_EV_collector_design};
    const struct gct_context *context = gct_driver_context(driver);
    *guarantees = (struct gct_guarantees){
        .spaces = g_array_new(FALSE, FALSE, sizeof(struct gct_space)),
        .unknown_promises = g_ptr_array_new_with_free_func(g_free),
        .outside_generation = GCT_NO_GENERATION,
        .logs_objects_at_start = context->traits.first_level == GCT_LEVEL_OBJECTS,
        .starts_empty = gct_first_entry_of(context) == 0 && context->scope.first_ns == 0 &&
                        !context->traits.begins_after_fork,
        .has_generations = context->traits.has_generations,
        .logs_single_frees = gct_trace_has(context, GCT_EV_free),
        .has_lost_runtime_events =
            gct_reader_info(context->reader)->lost_families & GCT_FAMILY_BIT(RUNTIME),
        .has_exact_order = context->traits.has_exact_order,
        .has_current_snapshots = gct_trace_has(context, GCT_EV_snapshot_root) &&
                                 !context->traits.logs_roots_before_move &&
                                 !context->traits.logs_moves_after_snapshot,
        .describes_roots = gct_trace_has(context, GCT_EV_root_source),
        .has_walks = gct_trace_has(context, GCT_EV_walk_begin),
    };
    struct search *search = g_new(struct search, 1);
    *search =
        (struct search){.guarantees = guarantees, .context = context, .done = done, .state = state};

    const struct gct_known_collector *known = context->traits.collector;
    if (!known || known->may_declare)
        gct_driver_add(driver,
                       (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                             .consume = read_declarations,
                                             .finish = finish_declarations,
                                             .state = search});
    if (known)
        known->infer(driver, finish_inference, search);
}

static bool read_moves(void *state, const struct gct_event *events, size_t count)
{
    struct gct_guarantees *guarantees = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        const struct gct_copy_fields *copy = &event->as.copy;
        if (copy->size != 0 && copy->vtable != 0)
            continue;
        if (!guarantees->unsized_sources)
            guarantees->unsized_sources = g_hash_table_new(NULL, NULL);
        g_hash_table_add(guarantees->unsized_sources, GCT_KEY(copy->from / GCT_CACHE_SPAN_BYTES));
    }
    return true;
}

void gct_guarantees_collect_unsized_moves(gct_driver *driver, struct gct_guarantees *guarantees)
{
    const struct gct_context *context = gct_driver_context(driver);
    if (!gct_trace_has(context, GCT_EV_copy) || context->traits.logs_size_of_moves)
        return;
    gct_filter *filter = gct_scope_filter(&context->scope);
    gct_filter_add_kind(filter, GCT_EV_copy);
    gct_driver_add(driver, (struct gct_consumer){
                               .filter = filter, .consume = read_moves, .state = guarantees});
}

void gct_guarantees_clear(struct gct_guarantees *guarantees)
{
    g_clear_pointer(&guarantees->unsized_sources, g_hash_table_unref);
    g_ptr_array_unref(guarantees->unknown_promises);
    g_array_unref(guarantees->spaces);
}
