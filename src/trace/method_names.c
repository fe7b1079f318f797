/* Collects the names and the lines of methods, which may come in any order; see method_names.h. */
#include "trace/method_names.h"

#include "base/numbering.h"

struct pending {
    uint64_t id; /* first, as gct_compare_keys requires */
    uint64_t entry;
    uint64_t method; /* whose name the frame has; it differs from `id` for a line of a method */
    struct gct_frame_facts facts;
};

struct gct_method_names {
    GStringChunk *texts;
    GArray *all;            /* of struct pending */
    gct_keyed_array latest; /* by id: the index in `all` of its latest definition */
};

gct_method_names *gct_method_names_new(GStringChunk *texts)
{
    gct_method_names *methods = g_new(gct_method_names, 1);
    *methods = (gct_method_names){texts, g_array_new(FALSE, FALSE, sizeof(struct pending)),
                                  gct_keyed_array_new(sizeof(guint))};
    return methods;
}

static struct pending *latest_of(const gct_method_names *methods, uint64_t id)
{
    const guint *index = gct_keyed_find(&methods->latest, id);
    return index ? &g_array_index(methods->all, struct pending, *index) : NULL;
}

static struct pending *define(gct_method_names *methods, uint64_t id, uint64_t entry,
                              uint64_t method)
{
    *(guint *)gct_keyed_item(&methods->latest, id) = methods->all->len;
    g_array_append_vals(methods->all, &(struct pending){id, entry, method, {0}}, 1);
    return latest_of(methods, id);
}

/* A runtime names its methods again after each unload, and such a repeat defines nothing. */
static void add_name(gct_method_names *methods, const struct gct_method_name_fields *fields,
                     uint64_t entry)
{
    const char *name = g_string_chunk_insert_const(methods->texts, fields->name.text);
    struct pending *known = latest_of(methods, fields->method);
    if (!known || known->method != known->id || (known->facts.name && known->facts.name != name))
        known = define(methods, fields->method, entry, fields->method);
    known->facts.name = name;
}

static uint32_t line_number(uint64_t line)
{
    return line <= UINT32_MAX ? (uint32_t)line : 0;
}

static void add_line(gct_method_names *methods, const struct gct_source_line_fields *fields,
                     uint64_t entry)
{
    struct pending *known = latest_of(methods, fields->frame);
    if (!known || fields->frame != fields->method || known->method != known->id)
        known = define(methods, fields->frame, entry, fields->method);
    const char *file = fields->file.text;
    known->facts = (struct gct_frame_facts){
        .name = known->facts.name,
        .file = *file ? g_string_chunk_insert_const(methods->texts, file) : NULL,
        .line = line_number(fields->line),
        .start_line = line_number(fields->start_line),
        .role = fields->role < GCT_ROLES ? (enum gct_role)fields->role : GCT_ROLE_UNSTATED,
    };
}

void gct_method_names_add(gct_method_names *methods, const struct gct_event *event)
{
    if (event->kind == GCT_EV_method_name)
        add_name(methods, &event->as.method_name, event->entry);
    else
        add_line(methods, &event->as.source_line, event->entry);
}

bool gct_method_names_have(const gct_method_names *methods, uint64_t id)
{
    return latest_of(methods, id) != NULL;
}

GArray *gct_method_names_finish(gct_method_names *methods, gct_locations *locations)
{
    /* GLib's sort is stable, so the definitions of one id stay in the order of their entries. */
    g_array_sort(methods->all, gct_compare_keys);
    const struct pending *all = (const void *)methods->all->data;
    guint count = methods->all->len;
    GArray *definitions = g_array_sized_new(FALSE, FALSE, sizeof(struct gct_definition), count);
    for (guint i = 0; i < count; i++) {
        struct gct_definition definition = {all[i].id, all[i].entry, all[i].facts.name, NULL};
        g_array_append_val(definitions, definition);
        gct_locations_announce(locations, all[i].facts);
    }
    struct gct_definition *defined = (void *)definitions->data;
    for (guint i = 0; i < count; i++) {
        struct gct_frame_facts facts = all[i].facts;
        const struct gct_definition *method =
            facts.name ? NULL : gct_find_definition(definitions, all[i].method, all[i].entry);
        if (method) {
            const struct gct_frame_facts *whole = &all[method - defined].facts;
            defined[i].text = facts.name = whole->name;
            facts.role = facts.role != GCT_ROLE_UNSTATED ? facts.role : whole->role;
        }
        defined[i].location = facts.name ? gct_location_of(locations, facts) : NULL;
    }
    gct_keyed_array_clear(&methods->latest);
    g_array_unref(methods->all);
    g_free(methods);
    return definitions;
}
