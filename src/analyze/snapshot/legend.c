/* Reads the names of types, fields and roots that snapshots refer to, and looks them up. */
#include "analyze/snapshot/legend.h"

#include "analyze/snapshot/mono_roots.h"
#include "analyze/snapshot/numbering.h"
#include "analyze/snapshot/root_ranges.h"
#include "format/mlpd/mlpd.h"
#include "symbols/native_names.h"

#include <inttypes.h>
#include <string.h>

/* Of a field, or with an offset of 0 of a root's slot. */
struct place_name {
    uint64_t base;
    uint64_t offset;
    uint64_t entry;
    const char *text;
};

/* Sorted like a place_name, whose `base` is the key of its range and `offset` its address. */
struct variable {
    struct place_name name;
    uint64_t size;
};

struct gct_legend {
    const gct_names *names;
    bool is_mlpd;
    GStringChunk *texts;
    struct gct_numbering source_numbers;
    GArray *sources; /* of struct gct_root_source */
    gct_root_ranges *ranges;
    GArray *fields; /* of struct place_name, in the order of its members; so is the next */
    GArray *slots;
    GArray *variables;
    struct gct_numbering type_numbers; /* by the address of the name */
    GPtrArray *type_names;
    uint64_t last_entry; /* of the snapshot turned to */
};

static const char *keep(gct_legend *legend, const char *text)
{
    return g_string_chunk_insert_const(legend->texts, text);
}

static int compare_places(const void *left, const void *right)
{
    const struct place_name *a = left;
    const struct place_name *b = right;
    if (a->base != b->base)
        return gct_order(a->base, b->base);
    return a->offset != b->offset ? gct_order(a->offset, b->offset) : gct_order(a->entry, b->entry);
}

static void add_source(gct_legend *legend, const struct gct_root_source_fields *fields)
{
    uint32_t number = gct_number(&legend->source_numbers, fields->source);
    g_array_set_size(legend->sources, legend->source_numbers.count);
    enum gct_hold hold = fields->conditional ? GCT_HOLD_CONDITIONAL : GCT_HOLD_STRONG;
    g_array_index(legend->sources, struct gct_root_source, number) = (struct gct_root_source){
        keep(legend, fields->kind.text), fields->weak ? GCT_HOLD_WEAK : hold, fields->pins != 0};
}

static void add_range(gct_legend *legend, const struct gct_event *event, GArray *registrations)
{
    const struct gct_root_register_fields *fields = &event->as.root_register;
    struct gct_root_range range = {.start = fields->start, .first_entry = event->entry};
    if (event->kind == GCT_EV_root_register && fields->size > 0) {
        range.last = fields->start + MIN(fields->size - 1, UINT64_MAX - fields->start);
        range.source = fields->source;
        range.key = fields->key;
        range.name = keep(legend, fields->name.text);
    }
    g_array_append_val(registrations, range);
}

static void add_event(gct_legend *legend, const struct gct_event *event)
{
    if (event->kind == GCT_EV_root_source) {
        add_source(legend, &event->as.root_source);
    } else if (event->kind == GCT_EV_field_name) {
        const struct gct_field_name_fields *field = &event->as.field_name;
        struct place_name name = {field->vtable, field->offset, event->entry,
                                  keep(legend, field->name.text)};
        g_array_append_val(legend->fields, name);
    } else if (event->kind == GCT_EV_root_name) {
        const struct gct_root_name_fields *slot = &event->as.root_name;
        struct place_name name = {slot->ptr, 0, event->entry, keep(legend, slot->name.text)};
        g_array_append_val(legend->slots, name);
    } else if (event->kind == GCT_EV_variable_name) {
        const struct gct_variable_name_fields *fields = &event->as.variable_name;
        struct variable variable = {{fields->key, fields->addr, 0, keep(legend, fields->name.text)},
                                    fields->size};
        g_array_append_val(legend->variables, variable);
    }
}

static void look_up_variables(gct_legend *legend, gct_reader *reader)
{
    struct gct_native_names found = gct_native_names_find(reader, GCT_NATIVE_VARIABLES);
    for (guint i = 0; i < found.events->len; i++)
        add_event(legend, &g_array_index(found.events, struct gct_event, i));
    gct_native_names_clear(&found);
}

gct_legend *gct_legend_load(const struct gct_subject *subject)
{
    gct_legend *legend = g_new(gct_legend, 1);
    *legend = (gct_legend){.names = subject->names,
                           .is_mlpd = gct_is_from_mlpd(subject->reader),
                           .texts = g_string_chunk_new(4096),
                           .source_numbers = gct_numbering_new(),
                           .sources = g_array_new(FALSE, FALSE, sizeof(struct gct_root_source)),
                           .fields = g_array_new(FALSE, FALSE, sizeof(struct place_name)),
                           .slots = g_array_new(FALSE, FALSE, sizeof(struct place_name)),
                           .variables = g_array_new(FALSE, FALSE, sizeof(struct variable)),
                           .type_numbers = gct_numbering_new(),
                           .type_names = g_ptr_array_new()};
    static const enum gct_kind kinds[] = {GCT_EV_root_source,     GCT_EV_root_register,
                                          GCT_EV_root_unregister, GCT_EV_root_name,
                                          GCT_EV_field_name,      GCT_EV_variable_name};
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
    GArray *registrations = g_array_new(FALSE, FALSE, sizeof(struct gct_root_range));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (event->kind == GCT_EV_root_register || event->kind == GCT_EV_root_unregister)
            add_range(legend, event, registrations);
        else
            add_event(legend, event);
    }
    gct_scan_end(&scan);
    if (gct_names_are_looked_up(subject->names))
        look_up_variables(legend, subject->reader);
    g_array_sort(legend->variables, compare_places);
    legend->ranges = gct_root_ranges_new(registrations);
    g_array_sort(legend->fields, compare_places);
    g_array_sort(legend->slots, compare_places);
    return legend;
}

void gct_legend_free(gct_legend *legend)
{
    g_ptr_array_unref(legend->type_names);
    gct_numbering_clear(&legend->type_numbers);
    g_array_unref(legend->variables);
    g_array_unref(legend->slots);
    g_array_unref(legend->fields);
    gct_root_ranges_free(legend->ranges);
    g_array_unref(legend->sources);
    gct_numbering_clear(&legend->source_numbers);
    g_string_chunk_free(legend->texts);
    g_free(legend);
}

void gct_legend_turn_to(gct_legend *legend, uint64_t first_entry, uint64_t last_entry)
{
    legend->last_entry = last_entry;
    gct_root_ranges_select(legend->ranges, first_entry, last_entry);
}

/* The latest name that the place got between two entries, or NULL. */
static const char *name_of_place(GArray *names, uint64_t base, uint64_t offset,
                                 uint64_t first_entry, uint64_t last_entry)
{
    guint count = gct_count_up_to(names, &(struct place_name){base, offset, last_entry, NULL},
                                  compare_places);
    if (count == 0)
        return NULL;
    const struct place_name *name = &g_array_index(names, struct place_name, count - 1);
    return name->base == base && name->offset == offset && name->entry >= first_entry ? name->text
                                                                                      : NULL;
}

static const char *name_of_variable(const gct_legend *legend, uint64_t key, uint64_t slot)
{
    guint count = gct_count_up_to(legend->variables, &(struct place_name){key, slot, 0, NULL},
                                  compare_places);
    if (count == 0)
        return NULL;
    const struct variable *last = &g_array_index(legend->variables, struct variable, count - 1);
    return last->name.base == key && slot - last->name.offset < last->size ? last->name.text : NULL;
}

static struct gct_root_source source_of(const gct_legend *legend, const struct gct_event *event,
                                        const struct gct_root_range *range)
{
    if (legend->is_mlpd && GCT_HAS(event, snapshot_root, root_kind))
        return gct_mono_root_of_kind(event->as.snapshot_root.root_kind);
    if (!range)
        return GCT_UNKNOWN_ROOT_SOURCE;
    if (legend->is_mlpd)
        return gct_mono_root_of_source(range->source, range->name);
    uint32_t number = gct_numbering_find(&legend->source_numbers, range->source);
    return number == GCT_NONE ? GCT_UNKNOWN_ROOT_SOURCE
                              : g_array_index(legend->sources, struct gct_root_source, number);
}

static struct gct_name name_of_type(const gct_legend *legend, uint64_t vtable)
{
    return gct_names_find(legend->names, GCT_NAMES_TYPE, vtable, legend->last_entry);
}

/* A root in no range has nothing to say that its name still holds, so it gets none. */
static char *new_label(const gct_legend *legend, const struct gct_root *root,
                       const struct gct_root_range *range, uint64_t slot)
{
    if (!range)
        return g_strdup(root->kind);
    const char *name = name_of_place(legend->slots, slot, 0, range->first_entry, range->last_entry);
    if (!name)
        name = name_of_variable(legend, range->key, slot);
    if (!name && root->is_static && range->key != 0)
        name = name_of_type(legend, range->key).text;
    if (name)
        return g_strdup_printf("%s %s", root->kind, name);
    return *range->name ? g_strdup_printf("%s (%s)", root->kind, range->name)
                        : g_strdup(root->kind);
}

struct gct_root gct_legend_root(gct_legend *legend, const struct gct_event *event)
{
    uint64_t slot = event->as.snapshot_root.ptr;
    const struct gct_root_range *range =
        GCT_HAS(event, snapshot_root, ptr) ? gct_root_range_around(legend->ranges, slot) : NULL;
    struct gct_root_source source = source_of(legend, event, range);
    struct gct_root root = {.kind = keep(legend, source.kind),
                            .hold = source.hold,
                            .pins = source.pins,
                            .is_transient = g_str_has_suffix(source.kind, "stack"),
                            .is_static = strcmp(source.kind, "static") == 0,
                            .is_doubtful = event->as.snapshot_root.doubtful != 0};
    g_autofree char *label = new_label(legend, &root, range, slot);
    g_autofree char *marked = root.is_doubtful ? g_strconcat(label, " (doubtful)", NULL) : NULL;
    root.label = keep(legend, marked ? marked : label);
    return root;
}

struct gct_root gct_legend_guessed_root(gct_legend *legend)
{
    const char *kind = keep(legend, GCT_MONO_OTHER_ROOT);
    return (struct gct_root){.kind = kind, .label = kind, .hold = GCT_HOLD_CONDITIONAL};
}

uint32_t gct_legend_type(gct_legend *legend, uint64_t vtable)
{
    const char *name = name_of_type(legend, vtable).text;
    if (!name) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, vtable);
        name = keep(legend, address);
    }
    uint32_t type = gct_number(&legend->type_numbers, (uintptr_t)name);
    if (type == legend->type_names->len)
        g_ptr_array_add(legend->type_names, (void *)name);
    return type;
}

uint32_t gct_legend_type_count(const gct_legend *legend)
{
    return legend->type_names->len;
}

const char *gct_legend_type_name(const gct_legend *legend, uint32_t type)
{
    return legend->type_names->pdata[type];
}

bool gct_legend_is_conservative(const gct_legend *legend)
{
    return gct_types_are_sites(legend->names);
}

bool gct_legend_has_fields(const gct_legend *legend)
{
    return legend->fields->len > 0;
}

const char *gct_legend_field(const gct_legend *legend, uint64_t vtable, uint64_t offset)
{
    struct gct_name type = name_of_type(legend, vtable);
    return name_of_place(legend->fields, vtable, offset, type.first_entry, type.last_entry);
}
