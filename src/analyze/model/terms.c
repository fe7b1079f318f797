/* Reads what a trace declares about its collector and its events. */
#include "analyze/model/terms.h"

#include "format/sgen/variant.h"

#include <string.h>

/* Longer than the recorder's drain ever lags behind the threads. */
#define LONGEST_LOSS_NS 1000000000U

static void add_promise(struct gct_terms *terms, const gct_reader *reader,
                        const struct gct_event *event)
{
    for (unsigned kind = 0; kind < GCT_FIRST_FOREIGN_KIND; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(reader, kind);
        if (type && !terms->promised[kind] &&
            strcmp(type->name, event->as.promise.kind.text) == 0) {
            terms->promised[kind] = true;
            terms->promised_from = event->entry;
        }
    }
}

static void note_generation(struct gct_terms *terms, int64_t generation)
{
    if (generation >= 0)
        terms->oldest_generation = MAX(terms->oldest_generation, gct_generation_of(generation));
}

static void note_space(struct gct_extents *spaces, const struct gct_event *event)
{
    struct gct_space space = gct_space_of(&event->as.heap_space);
    gct_extents_remove_overlapping(spaces, space.extent);
    if (event->kind == GCT_EV_heap_space && space.extent.size > 0)
        gct_extents_add(spaces, g_memdup2(&space, sizeof space));
}

static gboolean list_space(void *start, void *space, void *list)
{
    (void)start;
    g_array_append_vals(list, space, 1);
    return FALSE;
}

/* Any sign of moves outweighs what the trace declares. The absence of moves proves something only
 * if `logs_all_moves`. */
static bool never_moves(const struct gct_terms *terms, const struct gct_subject *subject,
                        bool has_moving_space, bool logs_all_moves)
{
    if (has_moving_space || gct_trace_has(subject, GCT_EV_copy) || gct_trace_is_sgens(subject))
        return false;
    const char *runtime = gct_reader_property(subject->reader, "runtime");
    return terms->has_spaces || logs_all_moves || (runtime && g_str_has_prefix(runtime, "libgc "));
}

static void read_declarations(struct gct_terms *terms, const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_promise,      GCT_EV_heap_space,       GCT_EV_heap_space_removed,
        GCT_EV_level_change, GCT_EV_collection_begin, GCT_EV_finish_gray_stack_end,
        GCT_EV_lost,         GCT_EV_world_stopped,    GCT_EV_world_restarting};
    const struct gct_scope *scope = &subject->scope;
    const struct gct_trace_info *info = gct_reader_info(subject->reader);
    uint64_t first_entry = MAX(scope->first_entry, info->first_entry);
    uint64_t announced_losses = 0;
    bool has_moving_space = false;
    struct gct_extents spaces;
    gct_extents_init(&spaces, g_free);
    bool collected[GCT_NO_GENERATION + 1] = {false};
    bool seen[GCT_KIND_LIMIT] = {false};
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        bool before_scope = event->entry < first_entry || event->time_ns < scope->first_ns;
        seen[event->kind] = true;
        if (event->kind == GCT_EV_promise) {
            add_promise(terms, subject->reader, event);
        } else if (event->kind == GCT_EV_collection_begin) {
            const struct gct_collection_begin_fields *begin = &event->as.collection_begin;
            bool *was_collected = &collected[gct_generation_of(begin->generation)];
            /* The recorder was started in a program that had collected already. */
            terms->starts_empty &= *was_collected || begin->index == 0;
            *was_collected = true;
            note_generation(terms, begin->generation);
        } else if (before_scope && event->kind == GCT_EV_level_change) {
            terms->logs_objects_at_start = event->as.level_change.level == GCT_LEVEL_OBJECTS;
        } else if (before_scope && gct_marks_loss_of(event, GCT_HEAP_FAMILIES)) {
            terms->lost_until_ns = MAX(terms->lost_until_ns, event->as.lost.until_ns);
        } else if (before_scope &&
                   (event->kind == GCT_EV_heap_space || event->kind == GCT_EV_heap_space_removed)) {
            note_space(&spaces, event);
        }
        if (event->kind == GCT_EV_lost)
            announced_losses += event->as.lost.count;
        if (event->kind == GCT_EV_heap_space) {
            note_generation(terms, event->as.heap_space.generation);
            has_moving_space |= event->as.heap_space.moving != 0;
        }
    }
    gct_scan_end(&scan);
    g_tree_foreach(spaces.tree, list_space, terms->spaces);
    gct_extents_clear(&spaces);
    terms->has_spaces = seen[GCT_EV_heap_space];
    bool logs_all_moves = terms->promised[GCT_EV_copy] && terms->logs_objects_at_start &&
                          !seen[GCT_EV_level_change] &&
                          !(info->lost_families & GCT_HEAP_FAMILIES) &&
                          gct_reader_damage_count(subject->reader) == 0;
    terms->never_moves = never_moves(terms, subject, has_moving_space, logs_all_moves);
    terms->logs_end_of_tracing = seen[GCT_EV_finish_gray_stack_end];
    terms->logs_pauses = seen[GCT_EV_world_stopped] && seen[GCT_EV_world_restarting];
    /* The size limit may have discarded a `lost` event but kept part of the time it covers. */
    if (info->first_entry > 0 && announced_losses < info->lost &&
        info->lost_families & GCT_HEAP_FAMILIES)
        terms->lost_until_ns = MAX(terms->lost_until_ns, info->start_ns + LONGEST_LOSS_NS);
}

void gct_terms_find(struct gct_terms *terms, const struct gct_subject *subject)
{
    const gct_reader *reader = subject->reader;
    const char *parent = gct_reader_property(reader, "forked_from");
    *terms = (struct gct_terms){
        .spaces = g_array_new(FALSE, FALSE, sizeof(struct gct_space)),
        .outside = {.generation = GCT_NO_GENERATION, .moving = true},
        .logs_objects_at_start = gct_trace_first_level(subject) == GCT_LEVEL_OBJECTS,
        .starts_empty = subject->scope.first_entry == 0 && subject->scope.first_ns == 0 &&
                        gct_reader_info(reader)->first_entry == 0 &&
                        (!parent || strcmp(parent, "0") == 0),
        .exact_order = g_strcmp0(gct_reader_property(reader, "order"), "exact") == 0,
        .advice = "`record --level objects` records all that the collector logs",
    };
    if (!gct_reader_property(reader, GCT_SGEN_DIALECT_KEY))
        read_declarations(terms, subject);
    if (gct_trace_is_sgens(subject))
        gct_terms_of_sgen(terms, subject);
    terms->starts_empty &= terms->logs_objects_at_start;
}

void gct_terms_find_unsized_moves(struct gct_terms *terms, const struct gct_subject *subject)
{
    /* SGen always gives both, and another pass over one of its files would be slow. */
    if (!gct_trace_has(subject, GCT_EV_copy) || gct_trace_is_sgens(subject))
        return;
    gct_filter *filter = gct_scope_filter(&subject->scope);
    gct_filter_add_kind(filter, GCT_EV_copy);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        const struct gct_copy_fields *copy = &event->as.copy;
        if (copy->size != 0 && copy->vtable != 0)
            continue;
        if (!terms->unsized_sources)
            terms->unsized_sources = g_hash_table_new(NULL, NULL);
        g_hash_table_add(terms->unsized_sources, GCT_KEY(copy->from / GCT_EXTENT_CELL_BYTES));
    }
    gct_scan_end(&scan);
}

void gct_terms_clear(struct gct_terms *terms)
{
    g_clear_pointer(&terms->unsized_sources, g_hash_table_unref);
    g_array_unref(terms->spaces);
}
