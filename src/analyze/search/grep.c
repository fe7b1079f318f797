/* Searches a trace. The reader's filter does most of the work, so that blocks without a hit are not
 * decoded. This file adds the test for type names, and the landmarks. */
#include "analyze/search/grep.h"

struct gct_searcher {
    gct_driver *driver;
    const struct gct_context *context;
    const struct gct_search *search;
    struct gct_grep_sink sink;
    gct_grep *result;

    GHashTable *type_names; /* the set of names that the search's types match */
    GArray *type_vtables;   /* of uint64_t: each vtable that has one of those names at some time */
    gct_filter *candidates; /* passes all hits, and also events with those vtables at other times */
    gct_filter *by_number;  /* passes the searched addresses and vtables; NULL if there are none */

    GArray *landmarks; /* of struct gct_event */
    guint next_landmark;
    bool pass_has_landmarks; /* the landmarks arrive in the same pass as the hits */
};

static void add_vtables(gct_filter *filter, const GArray *vtables)
{
    for (guint i = 0; i < vtables->len; i++)
        gct_filter_add_vtable(filter, g_array_index(vtables, uint64_t, i));
}

static void add_addresses_and_vtables(gct_filter *filter, const struct gct_search *search)
{
    for (guint i = 0; i < search->addresses->len; i++)
        gct_filter_add_address(filter, g_array_index(search->addresses, uint64_t, i));
    add_vtables(filter, search->vtables);
}

static gct_filter *candidate_filter(const struct gct_searcher *searcher)
{
    const struct gct_search *search = searcher->search;
    gct_filter *filter = gct_scope_filter(&searcher->context->scope);
    add_addresses_and_vtables(filter, search);
    add_vtables(filter, searcher->type_vtables);
    /* A filter without addresses or vtables passes everything, but a search for types that the
     * trace does not have must find nothing. */
    if (*search->types && !searcher->by_number && searcher->type_vtables->len == 0)
        gct_filter_add_kind(filter, GCT_EV_NONE);
    else
        for (guint i = 0; i < search->kinds->len; i++)
            gct_filter_add_kind(filter, g_array_index(search->kinds, unsigned, i));
    return filter;
}

/* A vtable's address can be reused for another type, so its name is looked up at this event. */
static bool has_wanted_type(const struct gct_searcher *searcher, const struct gct_event *event)
{
    const struct gct_context *context = searcher->context;
    const struct gct_event_type *type = gct_reader_event_type(context->reader, event->kind);
    for (unsigned i = 0; i < type->field_count; i++) {
        if (type->fields[i].type != GCT_FIELD_VTABLE || !(event->present & 1U << i))
            continue;
        struct gct_name name =
            gct_names_find(context->names, GCT_NAMES_TYPE, event->as.values[i].u, event->entry);
        if (g_hash_table_contains(searcher->type_names, name.text))
            return true;
    }
    return false;
}

static bool is_hit(const struct gct_searcher *searcher, const struct gct_event *event)
{
    const gct_reader *reader = searcher->context->reader;
    /* Without `all`, the reader has applied this filter already. */
    if (searcher->search->all && !gct_filter_passes(searcher->candidates, reader, event))
        return false;
    return !*searcher->search->types || has_wanted_type(searcher, event) ||
           (searcher->by_number && gct_filter_passes(searcher->by_number, reader, event));
}

/* Gives the sink the last landmark before the entry, unless the sink has had it. */
static void give_landmark(struct gct_searcher *searcher, uint64_t before_entry)
{
    const struct gct_event *landmarks = (const void *)searcher->landmarks->data;
    const struct gct_event *last = NULL;
    while (searcher->next_landmark < searcher->landmarks->len &&
           landmarks[searcher->next_landmark].entry < before_entry)
        last = &landmarks[searcher->next_landmark++];
    if (last)
        searcher->sink.take(searcher->sink.state, last, GCT_GREP_LANDMARK);
}

/* Returns false if the search must stop. */
static bool add_event(struct gct_searcher *searcher, const struct gct_event *event)
{
    if (searcher->pass_has_landmarks &&
        (event->kind == GCT_EV_collection_begin || event->kind == GCT_EV_collection_end)) {
        g_array_append_val(searcher->landmarks, *event);
        return true;
    }
    bool hit = is_hit(searcher, event);
    if (!hit && !searcher->search->all)
        return true;
    if (searcher->result->rows == searcher->search->max_rows)
        return false;
    searcher->result->rows++;
    searcher->result->hits += hit;
    give_landmark(searcher, event->entry);
    return searcher->sink.take(searcher->sink.state, event, hit ? GCT_GREP_HIT : GCT_GREP_OTHER);
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct gct_searcher *searcher = state;
    for (size_t i = 0; i < count && !searcher->result->has_more; i++)
        searcher->result->has_more = !add_event(searcher, &events[i]);
    return !searcher->result->has_more;
}

static void finish(void *state)
{
    struct gct_searcher *searcher = state;
    searcher->result->completeness = gct_completeness_of(searcher->context);
    /* Only the last landmark can come before a hit in a later instalment. */
    guint count = searcher->landmarks->len;
    g_array_remove_range(searcher->landmarks, 0, count - (searcher->next_landmark < count));
    searcher->next_landmark = 0;
}

static void add_search_pass(void *state)
{
    struct gct_searcher *searcher = state;
    gct_filter *filter = searcher->search->all ? gct_scope_filter(&searcher->context->scope)
                                               : candidate_filter(searcher);
    if (searcher->pass_has_landmarks) {
        gct_filter_add_landmark(filter, GCT_EV_collection_begin);
        gct_filter_add_landmark(filter, GCT_EV_collection_end);
    }
    gct_driver_add(searcher->driver,
                   (struct gct_consumer){
                       .filter = filter, .consume = consume, .finish = finish, .state = searcher});
}

static bool keep_landmarks(void *state, const struct gct_event *events, size_t count)
{
    g_array_append_vals(((struct gct_searcher *)state)->landmarks, events, (guint)count);
    return true;
}

/* A hit's landmark may lie before the scope, or come from another thread. If the scope can hide a
 * landmark in this way, a pass for all the landmarks comes before the search. */
static void add_first_pass(struct gct_searcher *searcher)
{
    static const enum gct_kind kinds[] = {GCT_EV_collection_begin, GCT_EV_collection_end};
    const struct gct_scope *scope = &searcher->context->scope;
    bool needs_landmarks = searcher->sink.wants_landmarks && searcher->search->addresses->len > 0 &&
                           !searcher->search->all;
    if (needs_landmarks &&
        (scope->first_entry > 0 || scope->first_ns > 0 || scope->thread_count > 0)) {
        gct_driver_add(searcher->driver,
                       (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                             .consume = keep_landmarks,
                                             .finish = add_search_pass,
                                             .state = searcher});
    } else {
        searcher->pass_has_landmarks = needs_landmarks;
        add_search_pass(searcher);
    }
}

void gct_grep_match_types(gct_grep *grep)
{
    struct gct_searcher *searcher = grep->searcher;
    g_hash_table_remove_all(searcher->type_names);
    g_array_set_size(searcher->type_vtables, 0);
    g_ptr_array_set_size(grep->unknown_types, 0);
    for (const char *const *type = grep->search->types; *type; type++) {
        if (gct_names_search(searcher->context->names, GCT_NAMES_TYPE, *type, searcher->type_names,
                             searcher->type_vtables))
            grep->found_a_type = true;
        else
            g_ptr_array_add(grep->unknown_types, (void *)*type);
    }
}

gct_grep *gct_grep_new(const struct gct_context *context, const struct gct_search *search,
                       struct gct_grep_sink sink)
{
    gct_grep *result = g_new(gct_grep, 1);
    struct gct_searcher *searcher = g_new(struct gct_searcher, 1);
    *result =
        (gct_grep){.search = search, .unknown_types = g_ptr_array_new(), .searcher = searcher};
    *searcher =
        (struct gct_searcher){.context = context,
                              .search = search,
                              .sink = sink,
                              .result = result,
                              .type_names = g_hash_table_new(NULL, NULL),
                              .type_vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                              .landmarks = g_array_new(FALSE, FALSE, sizeof(struct gct_event))};
    gct_grep_match_types(result);
    if (gct_seeks_addresses_or_vtables(search)) {
        searcher->by_number = gct_filter_new();
        add_addresses_and_vtables(searcher->by_number, search);
    }
    return result;
}

void gct_grep_note_gap(gct_grep *grep)
{
    g_array_set_size(grep->searcher->landmarks, 0);
}

void gct_grep_add_passes(gct_grep *grep, gct_driver *driver)
{
    struct gct_searcher *searcher = grep->searcher;
    searcher->driver = driver;
    gct_filter_free(searcher->candidates);
    searcher->candidates = candidate_filter(searcher);
    add_first_pass(searcher);
}

gct_grep *gct_grep_collect(gct_driver *driver, const struct gct_search *search,
                           struct gct_grep_sink sink)
{
    gct_grep *grep = gct_grep_new(gct_driver_context(driver), search, sink);
    gct_grep_add_passes(grep, driver);
    return grep;
}

void gct_grep_free(gct_grep *grep)
{
    struct gct_searcher *searcher = grep->searcher;
    g_array_unref(searcher->landmarks);
    gct_filter_free(searcher->by_number);
    gct_filter_free(searcher->candidates);
    g_array_unref(searcher->type_vtables);
    g_hash_table_unref(searcher->type_names);
    g_free(searcher);
    g_ptr_array_unref(grep->unknown_types);
    g_free(grep);
}
