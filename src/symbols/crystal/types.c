/* Follows the trace's definitions from each site_type to the addresses of its calls; see
 * types.h. */
#include "symbols/crystal/types.h"

#include "symbols/crystal/classes.h"
#include "symbols/crystal/fields.h"
#include "symbols/each_event.h"

/* The innermost calls of a stack that lie in the program, as offsets. Unused ones are 0. */
struct calls {
    uint64_t offsets[GCT_CRYSTAL_MAX_CALLS];
};

struct gct_crystal_types {
    struct gct_crystal_program *program;
    const struct gct_mapping *mapping;
    enum gct_native_name_kinds kinds;
    struct gct_native_names *names;
    gct_crystal_classes *classes;
    gct_crystal_fields *fields;        /* NULL until it is needed */
    GHashTable *frames;                /* from the id of a native_frame to its offset */
    GHashTable *stacks;                /* from the id of a stack to its struct calls */
    const struct gct_event *site_type; /* the one that is being named */
};

gct_crystal_types *gct_crystal_types_new(struct gct_crystal_program *program,
                                         const struct gct_mapping *mapping,
                                         struct gct_native_names *names)
{
    gct_crystal_types *search = g_new(gct_crystal_types, 1);
    *search = (gct_crystal_types){
        .program = program,
        .mapping = mapping,
        .names = names,
        .classes = gct_crystal_classes_new(program),
        .frames = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
        .stacks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
    return search;
}

void gct_crystal_types_free(gct_crystal_types *search)
{
    g_hash_table_unref(search->stacks);
    g_hash_table_unref(search->frames);
    g_clear_pointer(&search->fields, gct_crystal_fields_free);
    gct_crystal_classes_free(search->classes);
    g_free(search);
}

static void put(GHashTable *table, uint64_t id, const void *value, size_t size)
{
    g_hash_table_insert(table, g_memdup2(&id, sizeof id), g_memdup2(value, size));
}

static void add_frame(gct_crystal_types *search, const struct gct_native_frame_fields *frame)
{
    uint64_t offset = frame->addr - search->mapping->address;
    if (offset < search->mapping->size)
        put(search->frames, frame->method, &offset, sizeof offset);
}

static void add_stack(gct_crystal_types *search, const struct gct_stack_frame_fields *stack)
{
    const uint64_t *offset = g_hash_table_lookup(search->frames, &stack->method);
    const struct calls *callers = g_hash_table_lookup(search->stacks, &stack->caller);
    if (!offset)
        return;
    struct calls calls = {{*offset}};
    for (size_t i = 1; callers && i < GCT_CRYSTAL_MAX_CALLS; i++)
        calls.offsets[i] = callers->offsets[i - 1];
    put(search->stacks, stack->stack, &calls, sizeof calls);
}

static void add_field(uint64_t offset, const char *name, void *data)
{
    const gct_crystal_types *search = data;
    struct gct_event event = {.kind = GCT_EV_field_name, .time_ns = search->site_type->time_ns};
    event.as.field_name.vtable = search->site_type->as.site_type.vtable;
    event.as.field_name.offset = offset;
    event.as.field_name.name.text = g_string_chunk_insert_const(search->names->texts, name);
    g_array_append_val(search->names->events, event);
}

static void add_class(const gct_crystal_types *search, const char *name, enum gct_role role)
{
    uint64_t vtable = search->site_type->as.site_type.vtable;
    struct gct_event named = {.kind = GCT_EV_type_name, .time_ns = search->site_type->time_ns};
    named.as.type_name.vtable = vtable;
    named.as.type_name.name.text = g_string_chunk_insert_const(search->names->texts, name);
    g_array_append_val(search->names->events, named);
    struct gct_event owned = {.kind = GCT_EV_type_role, .time_ns = named.time_ns};
    owned.as.type_role.vtable = vtable;
    owned.as.type_role.role = role;
    g_array_append_val(search->names->events, owned);
}

/* A buffer keeps the name of its site, but gets a more telling kind than libgc's. */
static void add_buffer_kind(const gct_crystal_types *search, const struct gct_event *site_type,
                            const uint64_t *calls, size_t count)
{
    struct gct_event event = {.kind = GCT_EV_site_type, .time_ns = site_type->time_ns};
    event.as.site_type.vtable = site_type->as.site_type.vtable;
    event.as.site_type.stack = site_type->as.site_type.stack;
    event.as.site_type.batched = site_type->as.site_type.batched;
    event.as.site_type.kind.text = gct_crystal_buffer_kind(search->program, calls, count);
    if (event.as.site_type.kind.text)
        g_array_append_val(search->names->events, event);
}

static void name_type(gct_crystal_types *search, const struct gct_event *event)
{
    const struct calls *calls = g_hash_table_lookup(search->stacks, &event->as.site_type.stack);
    size_t count = 0;
    while (calls && count < GCT_CRYSTAL_MAX_CALLS && calls->offsets[count] != 0)
        count++;
    enum gct_role role = GCT_ROLE_UNSTATED;
    g_autofree char *name =
        count > 0 ? gct_crystal_class_of(search->classes, calls->offsets, count, &role) : NULL;
    if (!name && count > 0 && (search->kinds & GCT_NATIVE_CALLS))
        add_buffer_kind(search, event, calls->offsets, count);
    if (!name)
        return;
    search->site_type = event;
    if (search->kinds & GCT_NATIVE_CALLS)
        add_class(search, name, role);
    if (search->kinds & GCT_NATIVE_VARIABLES) {
        if (!search->fields)
            search->fields = gct_crystal_fields_load(search->program->binary);
        gct_crystal_visit_fields(search->fields, name, add_field, search);
    }
}

static void visit_definition(const struct gct_event *event, void *search)
{
    if (event->kind == GCT_EV_native_frame)
        add_frame(search, &event->as.native_frame);
    else if (event->kind == GCT_EV_stack_frame)
        add_stack(search, &event->as.stack_frame);
    else
        name_type(search, event);
}

void gct_crystal_name_types(gct_crystal_types *search, gct_reader *reader,
                            enum gct_native_name_kinds kinds)
{
    search->kinds = kinds;
    static const enum gct_kind definitions[] = {GCT_EV_native_frame, GCT_EV_stack_frame,
                                                GCT_EV_site_type, GCT_EV_NONE};
    gct_for_each_event(reader, definitions, visit_definition, search);
}
