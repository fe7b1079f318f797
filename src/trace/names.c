/* Loads the name events of a trace, and answers questions about them. */
#include "trace/names.h"

#include "symbols/each_event.h"
#include "symbols/native_names.h"
#include "trace/name_pattern.h"

#include <string.h>

struct gct_names {
    GStringChunk *texts;
    /* Of struct gct_defined_text. The one for methods stays empty. */
    struct gct_definitions spaces[GCT_NAME_SPACES];
    gct_method_names *methods;
    struct gct_call_stacks stacks;
    struct gct_site_types site_types;
    GArray *kept; /* of struct gct_event; see gct_for_each_kept_event */

    /* A trace lacks the names of native calls and samples if the process still runs, or if `record`
     * stopped before the process did. They are then looked up in this machine's files. */
    gct_native_lookup *lookup; /* NULL once the trace's own have displaced those */
    enum gct_native_name_kinds lacking;
    bool has_native_frames;
    uint64_t first_native_frame;
};

struct update {
    gct_names *names;
    const gct_reader *reader;
    guint old_methods; /* how many had been defined before */
    bool has_events;
    bool has_new_inlining; /* of a frame that is older than this update */
};

gct_names *gct_names_new(const struct gct_naming *naming)
{
    gct_names *names = g_new0(gct_names, 1);
    names->texts = g_string_chunk_new(65536);
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        names->spaces[space] = gct_definitions_new(sizeof(struct gct_defined_text));
    names->methods = gct_method_names_new(names->texts, naming);
    names->stacks = gct_call_stacks_new(names->methods);
    names->site_types =
        gct_site_types_new(names->texts, &names->spaces[GCT_NAMES_TYPE], &names->stacks);
    names->kept = g_array_new(FALSE, FALSE, sizeof(struct gct_event));
    names->lookup = gct_native_lookup_new(naming->binaries);
    return names;
}

void gct_names_free(gct_names *names)
{
    if (!names)
        return;
    g_clear_pointer(&names->lookup, gct_native_lookup_free);
    g_array_unref(names->kept);
    gct_site_types_clear(&names->site_types);
    gct_call_stacks_clear(&names->stacks);
    gct_method_names_free(names->methods);
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        gct_definitions_clear(&names->spaces[space]);
    g_string_chunk_free(names->texts);
    g_free(names);
}

void gct_names_set_process(gct_names *names, int pid)
{
    if (names->lookup)
        gct_native_lookup_set_process(names->lookup, pid);
}

static void define(gct_names *names, enum gct_name_space space, uint64_t id, const char *text,
                   uint64_t entry)
{
    gct_define(
        &names->spaces[space],
        &(struct gct_defined_text){{id, entry}, g_string_chunk_insert_const(names->texts, text)});
}

static const struct gct_definition *find_method(const gct_names *names, uint64_t id)
{
    return gct_first_definition(gct_method_definitions(names->methods), id);
}

static bool is_old_method(const struct update *update, uint64_t id)
{
    const struct gct_definition *method = find_method(update->names, id);
    return method && gct_index_of_definition(gct_method_definitions(update->names->methods),
                                             method) < update->old_methods;
}

static void add_definition(struct update *update, const struct gct_event *event)
{
    gct_names *names = update->names;
    update->has_events = true;
    switch (event->kind) {
    case GCT_EV_type_name:
        define(names, GCT_NAMES_TYPE, event->as.type_name.vtable, event->as.type_name.name.text,
               event->entry);
        gct_site_types_add(&names->site_types, event);
        break;
    case GCT_EV_thread_name:
        define(names, GCT_NAMES_THREAD, event->as.thread_name.thread,
               event->as.thread_name.name.text, event->entry);
        break;
    case GCT_EV_phase_name:
        define(names, GCT_NAMES_PHASE, event->as.phase_name.phase_id,
               event->as.phase_name.name.text, event->entry);
        break;
    case GCT_EV_method_name:
    case GCT_EV_source_line:
        gct_method_names_add(names->methods, event);
        break;
    case GCT_EV_inlined_in:
        update->has_new_inlining |= is_old_method(update, event->as.inlined_in.method);
        gct_call_stacks_add(&names->stacks, event);
        break;
    case GCT_EV_stack_frame:
        gct_call_stacks_add(&names->stacks, event);
        break;
    case GCT_EV_native_site:
    case GCT_EV_site_type:
    case GCT_EV_type_role:
        gct_site_types_add(&names->site_types, event);
        break;
    default:
        break;
    }
}

/* `record` puts its names at the end of the trace, so they may arrive after we have looked them up.
 * They are the better ones, because the files may have changed since. */
static void give_way_to_recorded_names(gct_names *names, uint64_t method)
{
    const struct gct_definition *known = names->lacking ? find_method(names, method) : NULL;
    if (!known || known->entry != GCT_LOOKED_UP)
        return;
    gct_definitions_remove_looked_up(&names->spaces[GCT_NAMES_TYPE]);
    gct_definitions_remove_looked_up(&names->stacks.inlinings);
    gct_method_names_remove_looked_up(names->methods);
    gct_site_types_remove_looked_up(&names->site_types);
    g_clear_pointer(&names->lookup, gct_native_lookup_free);
    names->lacking = 0;
}

static void keep_event(const struct update *update, struct gct_event event)
{
    const struct gct_event_type *type = gct_reader_event_type(update->reader, event.kind);
    for (unsigned i = 0; i < type->field_count; i++)
        if (type->fields[i].type == GCT_FIELD_TEXT && event.as.values[i].text)
            event.as.values[i].text =
                g_string_chunk_insert_const(update->names->texts, event.as.values[i].text);
    g_array_append_val(update->names->kept, event);
}

static void add_event(const struct gct_event *event, void *data)
{
    struct update *update = data;
    gct_names *names = update->names;
    switch (event->kind) {
    case GCT_EV_method_name:
        give_way_to_recorded_names(names, event->as.method_name.method);
        break;
    case GCT_EV_native_module:
        if (names->lookup)
            gct_native_lookup_add_module(names->lookup, event);
        keep_event(update, *event);
        break;
    case GCT_EV_native_frame:
        if (!names->has_native_frames)
            names->first_native_frame = event->as.native_frame.method;
        names->has_native_frames = true;
        keep_event(update, *event);
        break;
    case GCT_EV_language:
    case GCT_EV_missing_names:
        keep_event(update, *event);
        break;
    default:
        break;
    }
    add_definition(update, event);
}

static bool has_kind(const gct_reader *reader, enum gct_kind kind)
{
    const struct gct_event_type *type = gct_reader_event_type(reader, kind);
    return type && type->in_trace;
}

/* Only gctrail's own sampler states a rate, and leaves the names of its addresses to `record`. */
static bool lacks_names_of_samples(const gct_reader *reader)
{
    return gct_reader_property(reader, "cpu_hz") && has_kind(reader, GCT_EV_cpu_sample) &&
           !has_kind(reader, GCT_EV_sampled_address) && !has_kind(reader, GCT_EV_native_symbol);
}

static void look_up_native_names(struct update *update, gct_reader *reader)
{
    gct_names *names = update->names;
    /* `record` names all calls together, so it is enough to test the first. */
    if (names->has_native_frames && !find_method(names, names->first_native_frame))
        names->lacking |= GCT_NATIVE_CALLS;
    if (lacks_names_of_samples(reader))
        names->lacking |= GCT_NATIVE_SAMPLES;
    /* A new call comes with a name event, but a new address in a sample does not. */
    enum gct_native_name_kinds kinds =
        names->lacking & (update->has_events ? GCT_NATIVE_ALL : GCT_NATIVE_SAMPLES);
    if (!kinds)
        return;
    const GArray *found = gct_native_lookup_names(names->lookup)->events;
    guint known = found->len;
    gct_native_lookup_run(names->lookup, reader, kinds);
    for (guint i = known; i < found->len; i++) {
        struct gct_event event = g_array_index(found, struct gct_event, i);
        event.entry = GCT_LOOKED_UP;
        add_definition(update, &event);
    }
}

enum gct_names_change gct_names_update(gct_names *names, gct_reader *reader)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_type_name,   GCT_EV_thread_name,   GCT_EV_method_name, GCT_EV_source_line,
        GCT_EV_stack_frame, GCT_EV_inlined_in,    GCT_EV_native_site, GCT_EV_site_type,
        GCT_EV_type_role,   GCT_EV_native_frame,  GCT_EV_phase_name,  GCT_EV_native_module,
        GCT_EV_language,    GCT_EV_missing_names, GCT_EV_NONE};
    struct update update = {.names = names,
                            .reader = reader,
                            .old_methods = gct_method_definitions(names->methods)->items->len};
    /* A driver cannot make this pass, because its context needs the names. */
    gct_for_each_event(reader, kinds, add_event, &update);
    if (names->lookup)
        look_up_native_names(&update, reader);
    if (!update.has_events)
        return GCT_NAMES_SAME;
    bool are_stacks_revised = gct_method_names_settle(names->methods) || update.has_new_inlining;
    return gct_site_types_settle(&names->site_types, are_stacks_revised) ? GCT_NAMES_REVISED
                                                                         : GCT_NAMES_ADDED;
}

gct_names *gct_names_load(gct_reader *reader, const struct gct_naming *naming)
{
    gct_names *names = gct_names_new(naming);
    gct_names_update(names, reader);
    if (names->lookup)
        gct_native_lookup_close_files(names->lookup);
    return names;
}

struct gct_name gct_names_find(const gct_names *names, enum gct_name_space space, uint64_t id,
                               uint64_t entry)
{
    if (space == GCT_NAMES_TYPE)
        return gct_site_types_find(&names->site_types, id, entry);
    return space == GCT_NAMES_METHOD ? gct_method_names_find(names->methods, id, entry)
                                     : gct_find_defined_text(&names->spaces[space], id, entry);
}

const struct gct_location *gct_names_location(const gct_names *names, uint64_t id, uint64_t entry)
{
    return gct_method_location(names->methods, id, entry);
}

const struct gct_location *gct_names_location_named(const gct_names *names, const char *method)
{
    return gct_method_location_named(names->methods, method);
}

bool gct_names_leave_inlined(const gct_names *names, uint64_t *id)
{
    return gct_call_stacks_leave_inlined(&names->stacks, id);
}

bool gct_names_frame(const gct_names *names, uint64_t stack, struct gct_frame *frame)
{
    return gct_call_stacks_frame(&names->stacks, stack, frame);
}

const struct gct_location *gct_site_location(const gct_names *names, uint64_t stack)
{
    return gct_call_stacks_site(&names->stacks, stack);
}

enum gct_site_rank gct_names_rank(const gct_names *names, const char *frame)
{
    return gct_locations_rank(gct_method_names_locate_all(names->methods), frame);
}

bool gct_names_have_skipped(const gct_names *names, size_t index)
{
    return gct_locations_have_skipped(gct_method_names_locate_all(names->methods), index);
}

static guint count_names(const gct_names *names, enum gct_name_space space)
{
    if (space == GCT_NAMES_METHOD)
        return gct_method_definitions(names->methods)->items->len;
    guint from_sites = space == GCT_NAMES_TYPE ? names->site_types.resolved.names.items->len : 0;
    return names->spaces[space].items->len + from_sites;
}

static struct gct_defined_text name_at(const gct_names *names, enum gct_name_space space,
                                       guint index)
{
    const struct gct_definitions *all = &names->spaces[space];
    if (space == GCT_NAMES_METHOD) {
        const struct gct_definition *method =
            gct_definition_at(gct_method_definitions(names->methods), index);
        return (struct gct_defined_text){*method, gct_method_text_at(names->methods, index)};
    }
    const struct gct_defined_text *name =
        index < all->items->len
            ? gct_definition_at(all, index)
            : gct_definition_at(&names->site_types.resolved.names, index - all->items->len);
    return *name;
}

bool gct_names_search(const gct_names *names, enum gct_name_space space, const char *wanted,
                      GHashTable *texts, GArray *ids)
{
    static const enum gct_name_form forms[GCT_NAME_SPACES] = {[GCT_NAMES_TYPE] = GCT_TYPE_NAME,
                                                              [GCT_NAMES_METHOD] =
                                                                  GCT_FUNCTION_NAME,
                                                              [GCT_NAMES_THREAD] = GCT_PLAIN_NAME};
    g_autoptr(GPatternSpec) pattern = gct_name_pattern_new(wanted);
    guint count = count_names(names, space);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (int exact = 1; exact >= 0 && found->len == 0; exact--) {
        for (guint i = 0; i < count; i++) {
            struct gct_defined_text name = name_at(names, space, i);
            if (name.text && (exact ? strcmp(name.text, wanted) == 0
                                    : gct_name_matches(pattern, name.text, forms[space]))) {
                g_hash_table_add(texts, (void *)name.text);
                g_array_append_val(found, name.definition.id);
            }
        }
    }
    g_array_sort(found, gct_compare_keys);
    g_array_append_vals(ids, found->data, found->len);
    return found->len > 0;
}

bool gct_types_have_sites(const gct_names *names)
{
    return names->site_types.resolved.vtable_sites.items->len > 0;
}

bool gct_types_are_sites(const gct_names *names)
{
    return gct_types_have_sites(names) &&
           g_hash_table_size(names->site_types.resolved.type_roles) == 0;
}

struct gct_type_site gct_site_of_type(const gct_names *names, const char *type)
{
    const struct gct_type_site *site =
        g_hash_table_lookup(names->site_types.resolved.type_sites, type);
    return site ? *site : (struct gct_type_site){0};
}

struct gct_type_site gct_site_of_vtable(const gct_names *names, uint64_t vtable)
{
    const struct gct_type_site *site =
        gct_keyed_find(&names->site_types.resolved.vtable_sites, vtable);
    return site ? *site : (struct gct_type_site){0};
}

enum gct_role gct_role_of_type(const gct_names *names, const char *type)
{
    return (enum gct_role)GPOINTER_TO_SIZE(
        g_hash_table_lookup(names->site_types.resolved.type_roles, type));
}

unsigned gct_names_lacking(const gct_names *names)
{
    /* `record` names the variables together with the calls. */
    return names->lacking | (gct_names_are_looked_up(names) ? GCT_NATIVE_VARIABLES : 0U);
}

bool gct_names_are_looked_up(const gct_names *names)
{
    return (names->lacking & GCT_NATIVE_CALLS) != 0;
}

static void visit_events(const GArray *events, const enum gct_kind *kinds,
                         void (*visit)(const struct gct_event *event, void *data), void *data)
{
    for (guint i = 0; i < events->len; i++) {
        const struct gct_event *event = &g_array_index(events, struct gct_event, i);
        for (const enum gct_kind *kind = kinds; *kind != GCT_EV_NONE; kind++)
            if (event->kind == *kind)
                visit(event, data);
    }
}

void gct_for_each_kept_event(const gct_names *names, const enum gct_kind *kinds,
                             void (*visit)(const struct gct_event *event, void *data), void *data)
{
    visit_events(names->kept, kinds, visit, data);
}

void gct_for_each_looked_up_name(const gct_names *names, const enum gct_kind *kinds,
                                 void (*visit)(const struct gct_event *event, void *data),
                                 void *data)
{
    if (names->lookup)
        visit_events(gct_native_lookup_names(names->lookup)->events, kinds, visit, data);
}

const char *gct_names_problem(const gct_names *names, size_t index)
{
    const GPtrArray *problems =
        names->lookup ? gct_native_lookup_names(names->lookup)->problems : NULL;
    return problems && index < problems->len ? problems->pdata[index] : NULL;
}

bool gct_names_any(const gct_names *names, enum gct_name_space space)
{
    return count_names(names, space) > 0;
}
