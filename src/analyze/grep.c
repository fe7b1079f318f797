#include "analyze/grep.h"

struct grep {
    const struct gct_subject *subject;
    const struct gct_search *search;
    const struct gct_row_sink *sink;
    gct_row_maker *rows;
    gct_filter *candidates; /* the hits, and events with a vtable that once had a wanted name */
    gct_filter *sure_hits;  /* by address or vtable; NULL if none is searched */
    GHashTable *type_names;
    GArray *landmarks; /* of struct gct_event */
    guint next_landmark;
    bool meets_landmarks;
};

static void add_needles(gct_filter *filter, const struct gct_search *search)
{
    for (guint i = 0; i < search->addresses->len; i++)
        gct_filter_add_address(filter, g_array_index(search->addresses, uint64_t, i));
    for (guint i = 0; i < search->vtables->len; i++)
        gct_filter_add_vtable(filter, g_array_index(search->vtables, uint64_t, i));
}

static gct_filter *candidate_filter(const struct grep *grep, const GArray *type_vtables)
{
    const struct gct_search *search = grep->search;
    gct_filter *filter = gct_scope_filter(&grep->subject->scope);
    add_needles(filter, search);
    for (guint i = 0; i < type_vtables->len; i++)
        gct_filter_add_vtable(filter, g_array_index(type_vtables, uint64_t, i));
    /* Types that the trace does not have must select nothing, not everything. */
    if (*search->types && !grep->sure_hits && type_vtables->len == 0)
        gct_filter_add_kind(filter, GCT_EV_NONE);
    else
        for (guint i = 0; i < search->kinds->len; i++)
            gct_filter_add_kind(filter, g_array_index(search->kinds, unsigned, i));
    return filter;
}

static GArray *find_types(struct grep *grep, struct gct_result *result)
{
    const gct_names *names = grep->subject->names;
    GArray *vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (const char *const *type = grep->search->types; *type; type++) {
        if (!gct_names_any(names, GCT_NAMES_TYPE))
            gct_result_add_notice(result, "the trace names no types; %s",
                                  gct_trace_is_sgens(grep->subject)
                                      ? "search with --vtable"
                                      : gct_objects_advice(grep->subject));
        else if (!gct_names_search(names, GCT_NAMES_TYPE, *type, grep->type_names, vtables))
            gct_result_add_notice(result, "no type is named \"%s\"; * is a wildcard", *type);
    }
    return vtables;
}

/* A vtable's address may have had the wanted name only at another time. */
static bool has_wanted_type(const struct grep *grep, const struct gct_event *event)
{
    const struct gct_subject *subject = grep->subject;
    const struct gct_event_type *type = gct_reader_event_type(subject->reader, event->kind);
    for (unsigned i = 0; i < type->field_count; i++) {
        if (type->fields[i].type != GCT_FIELD_VTABLE || !(event->present & 1U << i))
            continue;
        struct gct_name name =
            gct_names_find(subject->names, GCT_NAMES_TYPE, event->as.values[i].u, event->entry);
        if (g_hash_table_contains(grep->type_names, name.text))
            return true;
    }
    return false;
}

static bool is_hit(const struct grep *grep, const struct gct_event *event)
{
    const gct_reader *reader = grep->subject->reader;
    if (grep->search->all && !gct_filter_passes(grep->candidates, reader, event))
        return false;
    return !*grep->search->types || has_wanted_type(grep, event) ||
           (grep->sure_hits && gct_filter_passes(grep->sure_hits, reader, event));
}

/* They come with the search if it passes them all, and else from a pass of their own. */
static void find_landmarks(struct grep *grep, gct_filter *search_filter)
{
    const struct gct_scope *scope = &grep->subject->scope;
    grep->meets_landmarks =
        scope->first_entry == 0 && scope->first_ns == 0 && scope->threads->len == 0;
    if (grep->meets_landmarks) {
        gct_filter_add_landmark(search_filter, GCT_EV_collection_begin);
        gct_filter_add_landmark(search_filter, GCT_EV_collection_end);
        return;
    }
    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_collection_begin);
    gct_filter_add_kind(filter, GCT_EV_collection_end);
    struct gct_scan scan = gct_scan_begin(grep->subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        g_array_append_val(grep->landmarks, *event);
    gct_scan_end(&scan);
}

static bool hand_out(const struct grep *grep, const struct gct_event *event, bool hit,
                     bool is_landmark)
{
    struct gct_event_row row;
    gct_make_row(grep->rows, event, hit, &row);
    row.is_landmark = is_landmark;
    return grep->sink->add(grep->sink->state, &row);
}

static void hand_out_landmark(struct grep *grep, uint64_t before_entry)
{
    const struct gct_event *last = NULL;
    while (grep->next_landmark < grep->landmarks->len &&
           g_array_index(grep->landmarks, struct gct_event, grep->next_landmark).entry <
               before_entry)
        last = &g_array_index(grep->landmarks, struct gct_event, grep->next_landmark++);
    if (last)
        hand_out(grep, last, false, true);
}

static void announce_keys(const struct grep *grep)
{
    const struct gct_search *search = grep->search;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < search->kinds->len; i++)
        gct_list_fact_keys(grep->rows, g_array_index(search->kinds, unsigned, i), keys);
    for (unsigned kind = 0; (search->all || search->kinds->len == 0) && kind < GCT_KIND_LIMIT;
         kind++)
        gct_list_fact_keys(grep->rows, kind, keys);
    grep->sink->begin(grep->sink->state, keys);
}

static bool is_per_object(unsigned kind)
{
#define AS_LEVEL(id, name, family, timing, level, match, fields, meaning) [id] = GCT_LEVEL_##level,
    static const enum gct_level levels[GCT_KIND_LIMIT] = {
        GCT_EVENTS(AS_LEVEL, GCT_SKIP_FIELD, GCT_SKIP_FIELD, )};
#undef AS_LEVEL
    return levels[kind] == GCT_LEVEL_OBJECTS;
}

/* Whether the search is for events that the recording's level left out. */
static bool needs_object_level(const struct grep *grep)
{
    const struct gct_search *search = grep->search;
    const char *level = gct_reader_property(grep->subject->reader, "level");
    bool is_sgens = gct_trace_is_sgens(grep->subject);
    if (g_strcmp0(level, "objects") == 0 && !is_sgens)
        return false;
    /* SGen logs cementing in every build. */
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (is_per_object(kind) && !(is_sgens && kind == GCT_EV_cement) &&
            gct_trace_has(grep->subject, kind))
            return false;
    for (guint i = 0; i < search->kinds->len; i++)
        if (is_per_object(g_array_index(search->kinds, unsigned, i)))
            return true;
    return search->kinds->len == 0 && (grep->sure_hits || g_hash_table_size(grep->type_names) > 0);
}

static void search_events(struct grep *grep, gct_filter *filter, struct gct_result *result)
{
    uint64_t rows = 0;
    uint64_t hits = 0;
    const struct gct_event *event = NULL;
    struct gct_scan scan = gct_scan_begin(grep->subject, filter);
    while ((event = gct_scan_next(&scan))) {
        if (grep->meets_landmarks &&
            (event->kind == GCT_EV_collection_begin || event->kind == GCT_EV_collection_end)) {
            g_array_append_val(grep->landmarks, *event);
            continue;
        }
        bool hit = is_hit(grep, event);
        if (!hit && !grep->search->all)
            continue;
        if (rows++ == grep->search->max_rows)
            break;
        hits += hit;
        hand_out_landmark(grep, event->entry);
        if (!hand_out(grep, event, hit, false))
            break;
    }
    gct_result_add_fact(result, "hits", NULL, GCT_CELL(COUNT, u, hits));
    gct_result_add_fact(result, "more", NULL, GCT_CELL(BOOL, u, event != NULL));
    if (!event && hits == 0)
        gct_result_add_notice(result, "no event matches");
    if (needs_object_level(grep))
        gct_result_add_notice(result, "the trace does not follow every object; %s",
                              gct_objects_advice(grep->subject));
    gct_scan_end(&scan);
}

void gct_analyze_grep(const struct gct_subject *subject, const struct gct_search *search,
                      const struct gct_row_sink *sink, struct gct_result *result)
{
    g_autoptr(GHashTable) type_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) landmarks = g_array_new(FALSE, FALSE, sizeof(struct gct_event));
    struct grep grep = {.subject = subject,
                        .search = search,
                        .sink = sink,
                        .rows = gct_row_maker_new(subject),
                        .type_names = type_names,
                        .landmarks = landmarks};
    if (search->addresses->len > 0 || search->vtables->len > 0) {
        grep.sure_hits = gct_filter_new();
        add_needles(grep.sure_hits, search);
    }
    g_autoptr(GArray) type_vtables = find_types(&grep, result);
    grep.candidates = candidate_filter(&grep, type_vtables);
    gct_filter *filter =
        search->all ? gct_scope_filter(&subject->scope) : candidate_filter(&grep, type_vtables);
    if (sink->wants_landmarks && search->addresses->len > 0 && !search->all)
        find_landmarks(&grep, filter);
    announce_keys(&grep);
    search_events(&grep, filter, result);
    gct_filter_free(grep.candidates);
    gct_filter_free(grep.sure_hits);
    g_free(grep.rows);
}
