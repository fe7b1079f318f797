/* Names types after their sites, and finds the types that roles belong to; see site_types.h. This
 * happens here and not in the trace, because the user's choice of wrappers changes the sites. */
#include "trace/site_types.h"

/* A `native_site` or a `site_type` event, which has a method or a stack. The id is the vtable. */
struct site {
    struct gct_definition definition;
    uint64_t method;
    uint64_t stack;
    const char *kind;
    bool is_batched;
};

struct role {
    struct gct_definition definition;
    enum gct_role role;
};

static struct gct_resolved_types new_resolved(void)
{
    return (struct gct_resolved_types){
        .names = gct_definitions_new(sizeof(struct gct_defined_text)),
        .vtable_sites = gct_keyed_array_new(sizeof(struct gct_type_site)),
        .type_sites = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .type_roles = g_hash_table_new(g_str_hash, g_str_equal),
        .unnamed_sites = g_array_new(FALSE, FALSE, sizeof(guint)),
        .unnamed_roles = g_array_new(FALSE, FALSE, sizeof(guint)),
    };
}

static void clear_resolved(struct gct_resolved_types *resolved)
{
    g_array_unref(resolved->unnamed_roles);
    g_array_unref(resolved->unnamed_sites);
    g_hash_table_unref(resolved->type_roles);
    g_hash_table_unref(resolved->type_sites);
    gct_keyed_array_clear(&resolved->vtable_sites);
    gct_definitions_clear(&resolved->names);
}

struct gct_site_types gct_site_types_new(GStringChunk *texts,
                                         const struct gct_definitions *named_types,
                                         const struct gct_call_stacks *stacks)
{
    return (struct gct_site_types){.texts = texts,
                                   .named_types = named_types,
                                   .stacks = stacks,
                                   .sites = gct_definitions_new(sizeof(struct site)),
                                   .roles = gct_definitions_new(sizeof(struct role)),
                                   .resolved = new_resolved()};
}

void gct_site_types_clear(struct gct_site_types *types)
{
    clear_resolved(&types->resolved);
    gct_definitions_clear(&types->roles);
    gct_definitions_clear(&types->sites);
}

static void note_change_of(struct gct_site_types *types, uint64_t vtable)
{
    types->is_stale |= gct_keyed_find(&types->resolved.vtable_sites, vtable) != NULL;
}

static void add_site(struct gct_site_types *types, const struct gct_event *event)
{
    const struct gct_native_site_fields *call = &event->as.native_site;
    const struct gct_site_type_fields *type = &event->as.site_type;
    struct site site = event->kind == GCT_EV_native_site
                           ? (struct site){{call->vtable, event->entry},
                                           .method = call->method,
                                           .kind = call->kind.text,
                                           .is_batched = call->batched != 0}
                           : (struct site){{type->vtable, event->entry},
                                           .stack = type->stack,
                                           .kind = type->kind.text,
                                           .is_batched = type->batched != 0};
    site.kind = g_string_chunk_insert_const(types->texts, site.kind);
    gct_define(&types->sites, &site);
    note_change_of(types, site.definition.id);
}

void gct_site_types_add(struct gct_site_types *types, const struct gct_event *event)
{
    const struct gct_type_role_fields *role = &event->as.type_role;
    if (event->kind == GCT_EV_type_name)
        note_change_of(types, event->as.type_name.vtable);
    else if (event->kind != GCT_EV_type_role)
        add_site(types, event);
    else if (role->role < GCT_ROLES)
        gct_define(&types->roles,
                   &(struct role){{role->vtable, event->entry}, (enum gct_role)role->role});
}

void gct_site_types_remove_looked_up(struct gct_site_types *types)
{
    gct_definitions_remove_looked_up(&types->sites);
    gct_definitions_remove_looked_up(&types->roles);
    types->is_stale = true;
}

struct gct_name gct_site_types_find(const struct gct_site_types *types, uint64_t vtable,
                                    uint64_t entry)
{
    struct gct_name name = gct_find_defined_text(types->named_types, vtable, entry);
    return name.text ? name : gct_find_defined_text(&types->resolved.names, vtable, entry);
}

static const struct gct_location *locate_site(const struct gct_site_types *types, guint index)
{
    const struct site *site = gct_definition_at(&types->sites, index);
    return site->stack != 0 ? gct_call_stacks_site(types->stacks, site->stack)
                            : gct_method_location(types->stacks->methods, site->method, 0);
}

static const char *find_type_of_role(const struct gct_site_types *types, guint index)
{
    const struct gct_definition *role = gct_definition_at(&types->roles, index);
    return gct_site_types_find(types, role->id, role->entry).text;
}

/* Returns whether the site has displaced another of the same type. */
static bool resolve_site(struct gct_site_types *types, guint index)
{
    struct gct_resolved_types *resolved = &types->resolved;
    const struct site *defined = gct_definition_at(&types->sites, index);
    uint64_t vtable = defined->definition.id;
    /* A language may define a type again with a more telling kind, so the last one counts. */
    if (defined->stack != 0 && gct_find_definition(&types->sites, vtable, UINT64_MAX) != defined)
        return false;
    const struct gct_location *location = locate_site(types, index);
    struct gct_type_site site = {location, gct_name_of(location), defined->is_batched};
    *(struct gct_type_site *)gct_keyed_item(&resolved->vtable_sites, vtable) = site;
    if (!location)
        g_array_append_val(resolved->unnamed_sites, index);
    const char *type = gct_find_defined_text(types->named_types, vtable, 0).text;
    bool is_named_by_language = type && defined->stack != 0;
    if (!type && location) {
        g_autofree char *text = g_strdup_printf("%s (%s%s)", site.site, defined->kind,
                                                site.is_batched ? ", batch" : "");
        type = g_string_chunk_insert_const(types->texts, text);
        gct_define(&resolved->names, &(struct gct_defined_text){defined->definition, type});
    }
    if (!type || is_named_by_language)
        return false;
    const struct gct_type_site *known = g_hash_table_lookup(resolved->type_sites, type);
    bool displaces = known && (known->location != location || known->is_batched != site.is_batched);
    g_hash_table_insert(resolved->type_sites, (void *)type, g_memdup2(&site, sizeof site));
    return displaces;
}

/* Returns whether the role has displaced another of the same type. */
static bool resolve_role(struct gct_site_types *types, guint index)
{
    const char *type = find_type_of_role(types, index);
    if (!type) {
        g_array_append_val(types->resolved.unnamed_roles, index);
        return false;
    }
    void *role = GSIZE_TO_POINTER(((struct role *)gct_definition_at(&types->roles, index))->role);
    void *known = g_hash_table_lookup(types->resolved.type_roles, type);
    g_hash_table_insert(types->resolved.type_roles, (void *)type, role);
    return known && known != role;
}

static bool has_site_got_name(const struct gct_site_types *types)
{
    const GArray *unnamed = types->resolved.unnamed_sites;
    for (guint i = 0; i < unnamed->len; i++)
        if (locate_site(types, g_array_index(unnamed, guint, i)))
            return true;
    return false;
}

static bool has_role_got_type(const struct gct_site_types *types)
{
    const GArray *unnamed = types->resolved.unnamed_roles;
    for (guint i = 0; i < unnamed->len; i++)
        if (find_type_of_role(types, g_array_index(unnamed, guint, i)))
            return true;
    return false;
}

static bool resolve_new(struct gct_site_types *types)
{
    struct gct_resolved_types *resolved = &types->resolved;
    bool displaces = false;
    while (resolved->site_count < types->sites.items->len)
        displaces |= resolve_site(types, resolved->site_count++);
    while (resolved->role_count < types->roles.items->len)
        displaces |= resolve_role(types, resolved->role_count++);
    return displaces;
}

/* Where definitions compete, the later one wins. So if an earlier one has changed, which is rare,
 * they are all resolved again in their order. */
bool gct_site_types_settle(struct gct_site_types *types, bool are_stacks_revised)
{
    if (!are_stacks_revised && !types->is_stale && !has_site_got_name(types)) {
        bool displaces = resolve_new(types);
        if (!has_role_got_type(types))
            return displaces;
    }
    clear_resolved(&types->resolved);
    types->resolved = new_resolved();
    types->is_stale = false;
    resolve_new(types);
    return true;
}
