/* Loads the name events of a trace, and answers questions about them. */
#include "trace/names.h"

#include "base/numbering.h"
#include "symbols/each_event.h"
#include "symbols/native_names.h"
#include "trace/method_names.h"
#include "trace/name_pattern.h"

#include <string.h>

struct gct_names {
    GArray *spaces[GCT_NAME_SPACES]; /* of struct gct_definition */
    struct gct_call_stacks stacks;
    gct_locations *locations;
    GStringChunk *texts;
    gct_keyed_array vtable_sites; /* of struct gct_type_site */
    GHashTable *type_sites;       /* of struct gct_type_site, by the type's text */
    GHashTable *type_roles;       /* by the type's text */
    enum gct_native_name_kinds lacking;
    struct gct_native_names looked_up; /* all zeros unless the trace lacks some kind */
};

/* A `native_site` or a `site_type` event, which has a method or a stack. */
struct site_definition {
    uint64_t vtable;
    uint64_t entry;
    uint64_t method;
    uint64_t stack;
    const char *kind;
    bool is_batched;
};

struct role_definition {
    struct gct_type_role_fields fields;
    uint64_t entry;
};

/* Sites and roles are resolved last, because they refer to names that may come later. */
struct loading {
    gct_names *names;
    gct_method_names *methods;
    GArray *sites; /* of struct site_definition */
    GArray *roles; /* of struct role_definition */
    bool has_native_frames;
    uint64_t first_native_frame;
};

static void define(gct_names *names, enum gct_name_space space, uint64_t id, const char *text,
                   uint64_t entry)
{
    struct gct_definition definition = {id, entry, g_string_chunk_insert_const(names->texts, text),
                                        NULL};
    g_array_append_val(names->spaces[space], definition);
}

static void add_site(struct loading *loading, const struct gct_event *event)
{
    const struct gct_native_site_fields *call = &event->as.native_site;
    const struct gct_site_type_fields *type = &event->as.site_type;
    struct site_definition site =
        event->kind == GCT_EV_native_site
            ? (struct site_definition){call->vtable,    event->entry,      call->method, 0,
                                       call->kind.text, call->batched != 0}
            : (struct site_definition){type->vtable, event->entry,    0,
                                       type->stack,  type->kind.text, type->batched != 0};
    site.kind = g_string_chunk_insert_const(loading->names->texts, site.kind);
    g_array_append_val(loading->sites, site);
}

static void add_event(const struct gct_event *event, void *data)
{
    struct loading *loading = data;
    gct_names *names = loading->names;
    switch (event->kind) {
    case GCT_EV_type_name:
        define(names, GCT_NAMES_TYPE, event->as.type_name.vtable, event->as.type_name.name.text,
               event->entry);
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
        gct_method_names_add(loading->methods, event);
        break;
    case GCT_EV_stack_frame:
    case GCT_EV_inlined_in:
        gct_call_stacks_add(&names->stacks, event);
        break;
    case GCT_EV_native_site:
    case GCT_EV_site_type:
        add_site(loading, event);
        break;
    case GCT_EV_type_role:
        g_array_append_vals(loading->roles,
                            &(struct role_definition){event->as.type_role, event->entry}, 1);
        break;
    case GCT_EV_native_frame:
        if (!loading->has_native_frames)
            loading->first_native_frame = event->as.native_frame.method;
        loading->has_native_frames = true;
        break;
    default:
        break;
    }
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

/* Looks up the names of native calls and samples in this machine's files. The trace lacks them if
 * the process still runs, or if `record` stopped before the process did. */
static void look_up_native_names(struct loading *loading, gct_reader *reader)
{
    gct_names *names = loading->names;
    /* `record` names all calls together, so it is enough to test the first. */
    if (loading->has_native_frames &&
        !gct_method_names_have(loading->methods, loading->first_native_frame))
        names->lacking |= GCT_NATIVE_CALLS;
    if (lacks_names_of_samples(reader))
        names->lacking |= GCT_NATIVE_SAMPLES;
    if (!names->lacking)
        return;
    names->looked_up = gct_native_names_find(reader, names->lacking);
    for (guint i = 0; i < names->looked_up.events->len; i++)
        add_event(&g_array_index(names->looked_up.events, struct gct_event, i), loading);
}

/* Names each type of a `site_type` event after its site, unless a language has named it. This
 * happens here and not in the trace, because the user's choice of wrappers changes the sites. */
static void resolve_sites(gct_names *names, const GArray *sites)
{
    GArray *types = names->spaces[GCT_NAMES_TYPE];
    g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(struct gct_definition));
    /* A language may define a type again with a more telling kind, so the last one counts. */
    g_autoptr(GHashTable) last = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < sites->len; i++) {
        struct site_definition *defined = &g_array_index(sites, struct site_definition, i);
        g_hash_table_insert(last, &defined->vtable, defined);
    }
    for (guint i = 0; i < sites->len; i++) {
        const struct site_definition *defined = &g_array_index(sites, struct site_definition, i);
        if (defined->stack != 0 && g_hash_table_lookup(last, &defined->vtable) != defined)
            continue;
        struct gct_type_site site = {
            .location = defined->stack != 0 ? gct_site_location(names, defined->stack)
                                            : gct_names_location(names, defined->method, 0),
            .is_batched = defined->is_batched};
        site.site = gct_name_of(site.location);
        *(struct gct_type_site *)gct_keyed_item(&names->vtable_sites, defined->vtable) = site;
        const char *type = gct_names_find(names, GCT_NAMES_TYPE, defined->vtable, 0).text;
        bool is_named_by_language = type && defined->stack != 0;
        if (!type && site.site) {
            g_autofree char *text = g_strdup_printf("%s (%s%s)", site.site, defined->kind,
                                                    site.is_batched ? ", batch" : "");
            type = g_string_chunk_insert_const(names->texts, text);
            g_array_append_vals(
                added, &(struct gct_definition){defined->vtable, defined->entry, type, NULL}, 1);
        }
        if (type && !is_named_by_language)
            g_hash_table_insert(names->type_sites, (void *)type, g_memdup2(&site, sizeof site));
    }
    g_array_append_vals(types, added->data, added->len);
    if (added->len > 0)
        g_array_sort(types, gct_compare_keys);
}

static void resolve_roles(gct_names *names, const GArray *roles)
{
    for (guint i = 0; i < roles->len; i++) {
        const struct role_definition *role = &g_array_index(roles, struct role_definition, i);
        const char *type =
            gct_names_find(names, GCT_NAMES_TYPE, role->fields.vtable, role->entry).text;
        if (type && role->fields.role < GCT_ROLES)
            g_hash_table_insert(names->type_roles, (void *)type,
                                GSIZE_TO_POINTER(role->fields.role));
    }
}

gct_names *gct_names_load(gct_reader *reader, const struct gct_naming *naming)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_type_name,   GCT_EV_thread_name,  GCT_EV_method_name, GCT_EV_source_line,
        GCT_EV_stack_frame, GCT_EV_inlined_in,   GCT_EV_native_site, GCT_EV_site_type,
        GCT_EV_type_role,   GCT_EV_native_frame, GCT_EV_phase_name,  GCT_EV_NONE};
    gct_names *names = g_new(gct_names, 1);
    *names = (gct_names){
        .spaces = {[GCT_NAMES_TYPE] = g_array_new(FALSE, FALSE, sizeof(struct gct_definition)),
                   [GCT_NAMES_THREAD] = g_array_new(FALSE, FALSE, sizeof(struct gct_definition)),
                   [GCT_NAMES_PHASE] = g_array_new(FALSE, FALSE, sizeof(struct gct_definition))},
        .stacks = gct_call_stacks_new(),
        .texts = g_string_chunk_new(65536),
        .vtable_sites = gct_keyed_array_new(sizeof(struct gct_type_site)),
        .type_sites = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .type_roles = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site_definition));
    g_autoptr(GArray) roles = g_array_new(FALSE, FALSE, sizeof(struct role_definition));
    struct loading loading = {names, gct_method_names_new(names->texts), sites, roles, false, 0};

    /* A driver cannot make this pass, because its context needs the names. */
    gct_for_each_event(reader, kinds, add_event, &loading);
    look_up_native_names(&loading, reader);

    /* GLib's sort is stable, so the definitions of one id stay in the order of their entries. */
    g_array_sort(names->spaces[GCT_NAMES_TYPE], gct_compare_keys);
    g_array_sort(names->spaces[GCT_NAMES_THREAD], gct_compare_keys);
    g_array_sort(names->spaces[GCT_NAMES_PHASE], gct_compare_keys);
    names->locations = gct_locations_new(names->texts, naming);
    names->spaces[GCT_NAMES_METHOD] = gct_method_names_finish(loading.methods, names->locations);
    gct_call_stacks_finish(&names->stacks, names->spaces[GCT_NAMES_METHOD]);
    resolve_sites(names, sites);
    resolve_roles(names, roles);
    return names;
}

void gct_names_free(gct_names *names)
{
    if (!names)
        return;
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        g_array_unref(names->spaces[space]);
    if (names->lacking)
        gct_native_names_clear(&names->looked_up);
    gct_call_stacks_clear(&names->stacks);
    gct_locations_free(names->locations);
    gct_keyed_array_clear(&names->vtable_sites);
    g_hash_table_unref(names->type_sites);
    g_hash_table_unref(names->type_roles);
    g_string_chunk_free(names->texts);
    g_free(names);
}

struct gct_name gct_names_find(const gct_names *names, enum gct_name_space space, uint64_t id,
                               uint64_t entry)
{
    const GArray *all = names->spaces[space];
    const struct gct_definition *found = gct_find_definition(all, id, entry);
    if (!found)
        return (struct gct_name){NULL, 0, UINT64_MAX};
    const struct gct_definition *first = (const void *)all->data;
    return (struct gct_name){
        found->text,
        found > first && found[-1].id == id ? found->entry : 0,
        found + 1 < first + all->len && found[1].id == id ? found[1].entry - 1 : UINT64_MAX,
    };
}

const struct gct_location *gct_names_location(const gct_names *names, uint64_t id, uint64_t entry)
{
    const struct gct_definition *found =
        gct_find_definition(names->spaces[GCT_NAMES_METHOD], id, entry);
    return found ? found->location : NULL;
}

const struct gct_location *gct_names_location_named(const gct_names *names, const char *method)
{
    return gct_locations_find(names->locations, method);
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
    return gct_locations_rank(names->locations, frame);
}

bool gct_names_have_skipped(const gct_names *names, size_t index)
{
    return gct_locations_have_skipped(names->locations, index);
}

bool gct_names_search(const gct_names *names, enum gct_name_space space, const char *wanted,
                      GHashTable *texts, GArray *ids)
{
    static const enum gct_name_form forms[GCT_NAME_SPACES] = {[GCT_NAMES_TYPE] = GCT_TYPE_NAME,
                                                              [GCT_NAMES_METHOD] =
                                                                  GCT_FUNCTION_NAME,
                                                              [GCT_NAMES_THREAD] = GCT_PLAIN_NAME};
    g_autoptr(GPatternSpec) pattern = gct_name_pattern_new(wanted);
    const GArray *all = names->spaces[space];
    bool found = false;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (guint i = 0; i < all->len; i++) {
            const struct gct_definition *definition = &g_array_index(all, struct gct_definition, i);
            const char *text = definition->text;
            if (text && (exact ? strcmp(text, wanted) == 0
                               : gct_name_matches(pattern, text, forms[space]))) {
                g_hash_table_add(texts, (void *)text);
                g_array_append_val(ids, definition->id);
                found = true;
            }
        }
    }
    return found;
}

bool gct_types_have_sites(const gct_names *names)
{
    return names->vtable_sites.items->len > 0;
}

bool gct_types_are_sites(const gct_names *names)
{
    return gct_types_have_sites(names) && g_hash_table_size(names->type_roles) == 0;
}

struct gct_type_site gct_site_of_type(const gct_names *names, const char *type)
{
    const struct gct_type_site *site = g_hash_table_lookup(names->type_sites, type);
    return site ? *site : (struct gct_type_site){0};
}

struct gct_type_site gct_site_of_vtable(const gct_names *names, uint64_t vtable)
{
    const struct gct_type_site *site = gct_keyed_find(&names->vtable_sites, vtable);
    return site ? *site : (struct gct_type_site){0};
}

enum gct_role gct_role_of_type(const gct_names *names, const char *type)
{
    return (enum gct_role)GPOINTER_TO_SIZE(g_hash_table_lookup(names->type_roles, type));
}

bool gct_names_are_looked_up(const gct_names *names)
{
    return (names->lacking & GCT_NATIVE_CALLS) != 0;
}

void gct_for_each_looked_up_name(const gct_names *names, const enum gct_kind *kinds,
                                 void (*visit)(const struct gct_event *event, void *data),
                                 void *data)
{
    const GArray *events = names->looked_up.events;
    for (guint i = 0; events && i < events->len; i++) {
        const struct gct_event *event = &g_array_index(events, struct gct_event, i);
        for (const enum gct_kind *kind = kinds; *kind != GCT_EV_NONE; kind++)
            if (event->kind == *kind)
                visit(event, data);
    }
}

const char *gct_names_problem(const gct_names *names, size_t index)
{
    const GPtrArray *problems = names->looked_up.problems;
    return problems && index < problems->len ? problems->pdata[index] : NULL;
}

bool gct_names_any(const gct_names *names, enum gct_name_space space)
{
    return names->spaces[space]->len > 0;
}
