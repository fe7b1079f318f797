#include "analyze/names.h"

#include "symbols/native_names.h"

#include <string.h>

/* The top bits of a stack count the steps through inlined_in, if the trace has any. */
#define INLINING_SHIFT 56
#define ONE_INLINING (1ULL << INLINING_SHIFT)

struct definition {
    uint64_t id;
    uint64_t entry;
    const char *text;
};

struct frame_definition {
    uint64_t stack;
    uint64_t entry;
    uint64_t caller;
    uint64_t method;
};

struct gct_names {
    GArray *spaces[GCT_NAME_SPACES]; /* of struct definition, by id and then entry */
    GArray *frames;                  /* of struct frame_definition, by stack */
    GArray *inlinings;               /* of struct gct_inlined_in_fields, by method */
    GStringChunk *texts;
    GHashTable *latest_methods; /* each id's text, only while loading */
    GHashTable *sites;          /* of struct gct_type_site, by the type's text */
    GPtrArray *problems;        /* NULL unless the native names were looked up */
};

/* All kinds of definition begin with their id. */
static int compare_ids(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void define(gct_names *names, enum gct_name_space space, uint64_t id, const char *text,
                   uint64_t entry)
{
    struct definition definition = {id, entry, g_string_chunk_insert_const(names->texts, text)};
    /* Methods are named again after each unload. A type of the same name may have other fields. */
    if (space == GCT_NAMES_METHOD) {
        if (g_hash_table_lookup(names->latest_methods, GSIZE_TO_POINTER(id)) == definition.text)
            return;
        g_hash_table_insert(names->latest_methods, GSIZE_TO_POINTER(id), (void *)definition.text);
    }
    g_array_append_val(names->spaces[space], definition);
}

static void add_event(gct_names *names, const struct gct_event *event)
{
    if (event->kind == GCT_EV_type_name) {
        const struct gct_type_name_fields *type = &event->as.type_name;
        define(names, GCT_NAMES_TYPE, type->vtable, type->name.text, event->entry);
    } else if (event->kind == GCT_EV_method_name) {
        const struct gct_method_name_fields *method = &event->as.method_name;
        define(names, GCT_NAMES_METHOD, method->method, method->name.text, event->entry);
    } else if (event->kind == GCT_EV_thread_name) {
        const struct gct_thread_name_fields *thread = &event->as.thread_name;
        define(names, GCT_NAMES_THREAD, thread->thread, thread->name.text, event->entry);
    } else if (event->kind == GCT_EV_inlined_in) {
        g_array_append_val(names->inlinings, event->as.inlined_in);
    } else {
        const struct gct_stack_frame_fields *frame = &event->as.stack_frame;
        struct frame_definition definition = {frame->stack, event->entry, frame->caller,
                                              frame->method};
        g_array_append_val(names->frames, definition);
    }
}

/* For a process that still runs, or one that `record` did not see to its end. */
static void look_up_calls(gct_names *names, gct_reader *reader)
{
    struct gct_native_names found = gct_native_names_find(reader, GCT_NATIVE_CALLS);
    for (guint i = 0; i < found.events->len; i++)
        add_event(names, &g_array_index(found.events, struct gct_event, i));
    names->problems = g_ptr_array_ref(found.problems);
    gct_native_names_clear(&found);
}

static void add_sites(gct_names *names, const GArray *sites)
{
    for (guint i = 0; i < sites->len; i++) {
        const struct gct_native_site_fields *fields =
            &g_array_index(sites, struct gct_native_site_fields, i);
        const char *type = gct_names_find(names, GCT_NAMES_TYPE, fields->vtable, 0).text;
        struct gct_type_site site = {
            gct_names_find(names, GCT_NAMES_METHOD, fields->method, 0).text, fields->batched != 0};
        if (type)
            g_hash_table_insert(names->sites, (void *)type, g_memdup2(&site, sizeof site));
    }
}

gct_names *gct_names_load(gct_reader *reader)
{
    gct_names *names = g_new0(gct_names, 1);
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        names->spaces[space] = g_array_new(FALSE, FALSE, sizeof(struct definition));
    names->frames = g_array_new(FALSE, FALSE, sizeof(struct frame_definition));
    names->inlinings = g_array_new(FALSE, FALSE, sizeof(struct gct_inlined_in_fields));
    names->texts = g_string_chunk_new(65536);
    names->latest_methods = g_hash_table_new(NULL, NULL);
    names->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct gct_native_site_fields));

    gct_filter *filter = gct_filter_new();
    gct_filter_add_kind(filter, GCT_EV_type_name);
    gct_filter_add_kind(filter, GCT_EV_method_name);
    gct_filter_add_kind(filter, GCT_EV_thread_name);
    gct_filter_add_kind(filter, GCT_EV_stack_frame);
    gct_filter_add_kind(filter, GCT_EV_inlined_in);
    gct_filter_add_kind(filter, GCT_EV_native_site);
    gct_reader_rewind(reader, filter);
    const struct gct_event *events = NULL;
    for (size_t count = 0; (count = gct_reader_next(reader, &events)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            if (events[i].kind == GCT_EV_native_site)
                g_array_append_val(sites, events[i].as.native_site);
            else
                add_event(names, &events[i]);
        }
    }
    gct_reader_rewind(reader, NULL);
    gct_filter_free(filter);
    /* `record` names the calls of all sites at once, when the program has ended. */
    const struct gct_native_site_fields *first_site = (const void *)sites->data;
    if (sites->len > 0 &&
        !g_hash_table_contains(names->latest_methods, GSIZE_TO_POINTER(first_site->method)))
        look_up_calls(names, reader);
    g_clear_pointer(&names->latest_methods, g_hash_table_unref);

    /* GLib's sort is stable, so entries stay in order. */
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        g_array_sort(names->spaces[space], compare_ids);
    g_array_sort(names->frames, compare_ids);
    g_array_sort(names->inlinings, compare_ids);
    add_sites(names, sites);
    return names;
}

void gct_names_free(gct_names *names)
{
    if (!names)
        return;
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        g_array_unref(names->spaces[space]);
    g_clear_pointer(&names->problems, g_ptr_array_unref);
    g_array_unref(names->inlinings);
    g_array_unref(names->frames);
    g_hash_table_unref(names->sites);
    g_string_chunk_free(names->texts);
    g_free(names);
}

struct gct_name gct_names_find(const gct_names *names, enum gct_name_space space, uint64_t id,
                               uint64_t entry)
{
    const struct definition *all = (const void *)names->spaces[space]->data;
    size_t count = names->spaces[space]->len;
    size_t after = 0; /* becomes the first definition past (id, entry) */
    for (size_t high = count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (all[middle].id < id || (all[middle].id == id && all[middle].entry <= entry))
            after = middle + 1;
        else
            high = middle;
    }
    size_t at = after > 0 && all[after - 1].id == id ? after - 1 : after;
    if (at == count || all[at].id != id)
        return (struct gct_name){NULL, 0, UINT64_MAX};
    return (struct gct_name){
        all[at].text,
        at > 0 && all[at - 1].id == id ? all[at].entry : 0,
        at + 1 < count && all[at + 1].id == id ? all[at + 1].entry - 1 : UINT64_MAX,
    };
}

static const struct frame_definition *find_frame(const gct_names *names, uint64_t stack)
{
    guint index = 0;
    if (stack == 0 || !g_array_binary_search(names->frames, &stack, compare_ids, &index))
        return NULL;
    return &g_array_index(names->frames, struct frame_definition, index);
}

/* Moves on to the method that this one is inlined in, if there is one. */
static bool leave_inlined(const gct_names *names, uint64_t *method)
{
    guint index = 0;
    if (!g_array_binary_search(names->inlinings, method, compare_ids, &index))
        return false;
    *method = g_array_index(names->inlinings, struct gct_inlined_in_fields, index).caller;
    return true;
}

bool gct_names_frame(const gct_names *names, uint64_t stack, struct gct_frame *frame)
{
    uint64_t steps = names->inlinings->len > 0 ? stack >> INLINING_SHIFT : 0;
    const struct frame_definition *found = find_frame(names, stack - steps * ONE_INLINING);
    if (!found)
        return false;
    uint64_t method = found->method;
    for (uint64_t step = 0; step < steps; step++)
        leave_inlined(names, &method);
    frame->method = gct_names_find(names, GCT_NAMES_METHOD, method, found->entry).text;
    if (stack + ONE_INLINING > stack && leave_inlined(names, &method)) {
        frame->caller = stack + ONE_INLINING;
        return true;
    }
    /* A caller is defined before its callee, which rules cycles out. */
    const struct frame_definition *caller = find_frame(names, found->caller);
    frame->caller = caller && caller->entry < found->entry ? found->caller : 0;
    if (names->inlinings->len > 0 && frame->caller >= ONE_INLINING)
        frame->caller = 0;
    return true;
}

static char *folded(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_DEFAULT_COMPOSE);
    return g_utf8_casefold(normal, -1);
}

/* Plants.Tree:Build, Tree:Build or Build for Plants.Tree:Build (int). It cuts the name. */
static bool matches_method(GPatternSpec *pattern, char *name)
{
    char *signature = g_strrstr(name, " (");
    if (signature)
        *signature = '\0';
    const char *colon = strrchr(name, ':');
    const char *dot =
        memrchr(name, '.', MIN(strcspn(name, "<"), colon ? (size_t)(colon - name) : 0));
    return g_pattern_spec_match_string(pattern, name) ||
           (dot && g_pattern_spec_match_string(pattern, dot + 1)) ||
           (colon && g_pattern_spec_match_string(pattern, colon + 1));
}

/* List<System.Int32> for System.Collections.Generic.List<System.Int32>. */
static const char *without_namespace(const char *type)
{
    const char *dot = memrchr(type, '.', strcspn(type, "<["));
    return dot ? dot + 1 : type;
}

/* For the type "ns::make(int) at a.cc:3 (atomic)" and the call in it: what comes before the kind,
 * the line or the parameters; "make"; and the file with its line. It cuts the name. */
static bool matches_call(GPatternSpec *pattern, enum gct_name_space space, char *name)
{
    char *kind = space == GCT_NAMES_TYPE ? g_strrstr(name, " (") : NULL;
    if (kind)
        *kind = '\0';
    bool matches = g_pattern_spec_match_string(pattern, name);
    char *place = g_strrstr(name, GCT_PLACE_SEPARATOR);
    if (place) {
        matches |= g_pattern_spec_match_string(pattern, place + strlen(GCT_PLACE_SEPARATOR));
        *place = '\0';
    }
    matches |= g_pattern_spec_match_string(pattern, name);
    name[strcspn(name, "(")] = '\0';
    const char *scope = g_strrstr(name, "::");
    return matches || g_pattern_spec_match_string(pattern, name) ||
           (scope && g_pattern_spec_match_string(pattern, scope + strlen("::")));
}

static bool loosely_matches(const gct_names *names, GPatternSpec *pattern,
                            enum gct_name_space space, const char *text)
{
    g_autofree char *name = folded(text);
    if (gct_types_are_sites(names) && space != GCT_NAMES_THREAD)
        return g_pattern_spec_match_string(pattern, name) || matches_call(pattern, space, name);
    return g_pattern_spec_match_string(pattern, name) ||
           (space == GCT_NAMES_TYPE &&
            g_pattern_spec_match_string(pattern, without_namespace(name))) ||
           (space == GCT_NAMES_METHOD && matches_method(pattern, name));
}

bool gct_names_search(const gct_names *names, enum gct_name_space space, const char *wanted,
                      GHashTable *texts, GArray *ids)
{
    g_autofree char *loose = folded(wanted);
    g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(loose);
    const GArray *all = names->spaces[space];
    bool found = false;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (guint i = 0; i < all->len; i++) {
            const struct definition *definition = &g_array_index(all, struct definition, i);
            if (exact ? strcmp(definition->text, wanted) == 0
                      : loosely_matches(names, pattern, space, definition->text)) {
                g_hash_table_add(texts, (void *)definition->text);
                g_array_append_val(ids, definition->id);
                found = true;
            }
        }
    }
    return found;
}

bool gct_types_are_sites(const gct_names *names)
{
    return g_hash_table_size(names->sites) > 0;
}

struct gct_type_site gct_site_of_type(const gct_names *names, const char *type)
{
    const struct gct_type_site *site = g_hash_table_lookup(names->sites, type);
    return site ? *site : (struct gct_type_site){NULL, false};
}

bool gct_names_are_looked_up(const gct_names *names)
{
    return names->problems != NULL;
}

const char *gct_names_problem(const gct_names *names, size_t index)
{
    return names->problems && index < names->problems->len ? names->problems->pdata[index] : NULL;
}

bool gct_names_any(const gct_names *names, enum gct_name_space space)
{
    return names->spaces[space]->len > 0;
}
