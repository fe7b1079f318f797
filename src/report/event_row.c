/* Chooses the keys of each kind of event once, and then makes rows without allocating. */
#include "report/event_row.h"

#include <string.h>

struct field_keys {
    const char *value;
    const char *type; /* the key for the type's name; NULL if the field gets none */
};

struct gct_row_maker {
    const struct gct_context *context;
    unsigned fields[GCT_KIND_LIMIT]; /* a bit for each field that an event may have */
    struct field_keys keys[GCT_KIND_LIMIT][GCT_MAX_FIELDS];
};

/* Returns the key for the type name of a vtable field, or NULL if that key is taken. The fields
 * "vtable", "value_vtable" and "shape" get the keys "type", "value_type" and "shape_type". */
static const char *type_key(const char *field, const struct field_keys *taken)
{
    int stem = (int)(strlen(field) - strlen("vtable"));
    g_autofree char *text = g_str_has_suffix(field, "vtable")
                                ? g_strdup_printf("%.*stype", stem, field)
                                : g_strdup_printf("%s_type", field);
    const char *key = g_intern_string(text);
    for (unsigned i = 0; i < GCT_MAX_FIELDS; i++)
        if (taken[i].value == key || taken[i].type == key)
            return NULL;
    return key;
}

static gct_row_maker *new_maker(const struct gct_context *context, bool has_names)
{
    gct_row_maker *maker = g_new0(gct_row_maker, 1);
    maker->context = context;
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++) {
        const struct gct_event_type *type = gct_reader_event_type(context->reader, kind);
        unsigned field_count = type ? type->field_count : 0;
        maker->fields[kind] = type ? type->fields_in_trace : 0;
        struct field_keys *keys = maker->keys[kind];
        for (unsigned i = 0; i < field_count; i++)
            keys[i].value = g_intern_string(type->fields[i].name);
        for (unsigned i = 0; has_names && kind != GCT_EV_type_name && i < field_count; i++)
            if (type->fields[i].type == GCT_FIELD_VTABLE)
                keys[i].type = type_key(type->fields[i].name, keys);
    }
    return maker;
}

gct_row_maker *gct_row_maker_new(const struct gct_context *context)
{
    return new_maker(context, gct_names_any(context->names, GCT_NAMES_TYPE));
}

gct_row_maker *gct_row_maker_for_growth(const struct gct_context *context,
                                        const unsigned possible_fields[GCT_KIND_LIMIT])
{
    gct_row_maker *maker = new_maker(context, true);
    memcpy(maker->fields, possible_fields, sizeof maker->fields);
    return maker;
}

static void add_once(GPtrArray *keys, const char *key)
{
    if (key && !g_ptr_array_find(keys, key, NULL))
        g_ptr_array_add(keys, (void *)key);
}

void gct_list_fact_keys(const gct_row_maker *maker, unsigned kind, GPtrArray *keys)
{
    const struct gct_event_type *type = gct_reader_event_type(maker->context->reader, kind);
    for (unsigned i = 0; type && i < type->field_count; i++) {
        if (maker->fields[kind] & 1U << i) {
            add_once(keys, maker->keys[kind][i].value);
            add_once(keys, maker->keys[kind][i].type);
        }
    }
}

static void add_fact(struct gct_event_row *row, const char *key, struct gct_cell cell)
{
    row->facts[row->fact_count++] = (struct gct_fact){{key, key}, cell};
}

void gct_make_row(const gct_row_maker *maker, const struct gct_event *event, bool hit,
                  struct gct_event_row *row)
{
    static const enum gct_cell_type cell_types[] = {
        [GCT_FIELD_ADDR] = GCT_CELL_ADDRESS, [GCT_FIELD_VTABLE] = GCT_CELL_ADDRESS,
        [GCT_FIELD_U64] = GCT_CELL_ID,       [GCT_FIELD_I64] = GCT_CELL_INT,
        [GCT_FIELD_FLAG] = GCT_CELL_BOOL,    [GCT_FIELD_F64] = GCT_CELL_FLOAT,
        [GCT_FIELD_TEXT] = GCT_CELL_TEXT,    [GCT_FIELD_LIST] = GCT_CELL_ADDRESS_LIST,
    };
    const struct gct_context *context = maker->context;
    const struct gct_event_type *type = gct_reader_event_type(context->reader, event->kind);
    row->place[GCT_PLACE_ENTRY] = GCT_CELL(ID, u, event->entry);
    row->place[GCT_PLACE_EVENT] = gct_text_cell(type->name);
    row->place[GCT_PLACE_TIME] =
        context->traits.has_clock ? GCT_CELL(TIME, u, event->time_ns) : GCT_NO_CELL;
    row->place[GCT_PLACE_THREAD] = event->thread ? GCT_CELL(ID, u, event->thread) : GCT_NO_CELL;
    row->place[GCT_PLACE_WORKER] = GCT_CELL(ID, u, event->worker);
    row->place[GCT_PLACE_LATE] = GCT_CELL(BOOL, u, (event->flags & GCT_EVENT_LATE) != 0);
    row->place[GCT_PLACE_HIT] = GCT_CELL(BOOL, u, hit);
    row->is_landmark = false;
    row->fact_count = 0;
    for (unsigned i = 0; i < type->field_count; i++) {
        if (!(event->present & 1U << i))
            continue;
        const struct field_keys *keys = &maker->keys[event->kind][i];
        gct_value value = event->as.values[i];
        add_fact(row, keys->value, (struct gct_cell){cell_types[type->fields[i].type], value});
        if (!keys->type)
            continue;
        struct gct_name name =
            gct_names_find(context->names, GCT_NAMES_TYPE, value.u, event->entry);
        if (name.text)
            add_fact(row, keys->type, gct_text_cell(name.text));
    }
}
