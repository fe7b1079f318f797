/* Reads the names of types, fields and roots that snapshots refer to, and looks them up. */
#include "analyze/heap/metadata.h"

#include "analyze/heap/root_ranges.h"
#include "analyze/heap/root_threads.h"
#include "base/numbering.h"
#include "trace/variables.h"

#include <inttypes.h>
#include <string.h>

/* The name that a location got at an entry. `base` and `offset` identify the location:
 *   - for a field, they are the vtable and the field's offset;
 *   - for the slot of a root, they are the slot's address and 0;
 *   - for a variable in every range of a source, they are the source and the variable's offset;
 *   - for a native variable, they are the key of its root range and its address. */
struct location_name {
    uint64_t base;
    uint64_t offset;
    uint64_t entry;
    const char *text;
    uint64_t size; /* only of a variable */
};

struct gct_snapshot_metadata {
    const struct gct_context *context;
    GStringChunk *texts;
    GString *scratch;        /* in which a text is put together before it is interned */
    gct_keyed_array sources; /* of struct gct_root_kind */
    GArray *registrations;   /* of struct gct_root_range, until they are turned into `ranges` */
    gct_root_ranges *ranges;
    gct_root_threads *threads;
    /* These four hold struct location_name, and are sorted with compare_locations. */
    GArray *fields;
    GArray *slots;
    GArray *offsets;
    GArray *variables;
    struct gct_numbering type_numbers; /* the key is the address of the type's name */
    GPtrArray *type_names;
    GByteArray *bookkeeping; /* by type: whether it is the runtime's own */
    uint64_t last_entry;     /* of the selected snapshot */
};

static const char *intern(gct_snapshot_metadata *metadata, const char *text)
{
    return g_string_chunk_insert_const(metadata->texts, text);
}

static const struct gct_root_catalogue *catalogue_of(const struct gct_context *context)
{
    static const struct gct_root_catalogue empty;
    return context->traits.roots ? context->traits.roots : &empty;
}

static const struct gct_root_knowledge *knowledge_of(const struct gct_context *context)
{
    static const struct gct_root_knowledge nothing;
    const struct gct_root_knowledge *known = catalogue_of(context)->known;
    return known ? known : &nothing;
}

static int compare_locations(const void *left, const void *right)
{
    const struct location_name *a = left;
    const struct location_name *b = right;
    if (a->base != b->base)
        return gct_order(a->base, b->base);
    return a->offset != b->offset ? gct_order(a->offset, b->offset) : gct_order(a->entry, b->entry);
}

static void add_source(gct_snapshot_metadata *metadata, const struct gct_root_source_fields *fields)
{
    enum gct_root_strength strength = fields->conditional ? GCT_ROOT_CONDITIONAL : GCT_ROOT_STRONG;
    *(struct gct_root_kind *)gct_keyed_item(&metadata->sources, fields->source) =
        (struct gct_root_kind){intern(metadata, fields->kind.text),
                               fields->weak ? GCT_ROOT_WEAK : strength, fields->pins != 0};
}

static void add_range(gct_snapshot_metadata *metadata, const struct gct_event *event)
{
    const struct gct_root_register_fields *fields = &event->as.root_register;
    struct gct_root_range range = {.start = fields->start, .first_entry = event->entry};
    if (event->kind == GCT_EV_root_register && fields->size > 0) {
        range.last = fields->start + MIN(fields->size - 1, UINT64_MAX - fields->start);
        range.source = fields->source;
        range.key = fields->key;
        range.name = intern(metadata, fields->name.text);
        const struct gct_root_knowledge *known = knowledge_of(metadata->context);
        range.meaning = known->explain_range ? known->explain_range(range.name) : range.name;
        range.is_bookkeeping =
            known->is_bookkeeping_range && known->is_bookkeeping_range(range.name);
    }
    g_array_append_val(metadata->registrations, range);
}

static void add_event(gct_snapshot_metadata *metadata, const struct gct_event *event)
{
    if (event->kind == GCT_EV_root_source) {
        add_source(metadata, &event->as.root_source);
    } else if (event->kind == GCT_EV_root_register || event->kind == GCT_EV_root_unregister) {
        add_range(metadata, event);
    } else if (event->kind == GCT_EV_field_name) {
        const struct gct_field_name_fields *field = &event->as.field_name;
        struct location_name name = {field->vtable, field->offset, event->entry,
                                     intern(metadata, field->name.text), 0};
        g_array_append_val(metadata->fields, name);
    } else if (event->kind == GCT_EV_root_name) {
        const struct gct_root_name_fields *slot = &event->as.root_name;
        struct location_name name = {slot->ptr, 0, event->entry, intern(metadata, slot->name.text),
                                     0};
        g_array_append_val(metadata->slots, name);
    } else if (event->kind == GCT_EV_variable_name) {
        const struct gct_variable_name_fields *fields = &event->as.variable_name;
        struct location_name name = {fields->key, fields->addr, 0,
                                     intern(metadata, fields->name.text), fields->size};
        g_array_append_val(metadata->variables, name);
    } else if (event->kind == GCT_EV_root_offset_name) {
        const struct gct_root_offset_name_fields *fields = &event->as.root_offset_name;
        struct location_name name = {fields->source, fields->offset, event->entry,
                                     intern(metadata, fields->name.text), 0};
        g_array_append_val(metadata->offsets, name);
    } else {
        gct_root_threads_add(metadata->threads, event);
    }
}

static bool consume(void *metadata, const struct gct_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_event(metadata, &events[i]);
    return true;
}

gct_snapshot_metadata *gct_metadata_new(const struct gct_context *context)
{
    gct_snapshot_metadata *metadata = g_new(gct_snapshot_metadata, 1);
    *metadata = (gct_snapshot_metadata){
        .context = context,
        .texts = g_string_chunk_new(4096),
        .scratch = g_string_new(NULL),
        .threads = gct_root_threads_new(gct_number_property(context->reader, "pid"),
                                        knowledge_of(context)->main_thread_name),
        .sources = gct_keyed_array_new(sizeof(struct gct_root_kind)),
        .registrations = g_array_new(FALSE, FALSE, sizeof(struct gct_root_range)),
        .fields = g_array_new(FALSE, FALSE, sizeof(struct location_name)),
        .slots = g_array_new(FALSE, FALSE, sizeof(struct location_name)),
        .offsets = g_array_new(FALSE, FALSE, sizeof(struct location_name)),
        .variables = g_array_new(FALSE, FALSE, sizeof(struct location_name)),
        .type_numbers = gct_numbering_new(),
        .type_names = g_ptr_array_new(),
        .bookkeeping = g_byte_array_new()};
    return metadata;
}

struct gct_consumer gct_metadata_consumer(gct_snapshot_metadata *metadata)
{
    static const enum gct_kind kinds[] = {
        GCT_EV_root_source, GCT_EV_root_register,  GCT_EV_root_unregister,  GCT_EV_root_name,
        GCT_EV_field_name,  GCT_EV_variable_name,  GCT_EV_root_offset_name, GCT_EV_thread_register,
        GCT_EV_thread_name, GCT_EV_snapshot_thread};
    return (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                 .consume = consume,
                                 .state = metadata};
}

void gct_metadata_complete(gct_snapshot_metadata *metadata)
{
    gct_look_up_variables(metadata->context, consume, metadata);
    metadata->ranges = gct_root_ranges_new(g_steal_pointer(&metadata->registrations));
    g_array_sort(metadata->fields, compare_locations);
    g_array_sort(metadata->slots, compare_locations);
    g_array_sort(metadata->offsets, compare_locations);
    g_array_sort(metadata->variables, compare_locations);
}

void gct_metadata_free(gct_snapshot_metadata *metadata)
{
    g_byte_array_unref(metadata->bookkeeping);
    g_ptr_array_unref(metadata->type_names);
    gct_numbering_clear(&metadata->type_numbers);
    g_array_unref(metadata->variables);
    g_array_unref(metadata->offsets);
    g_array_unref(metadata->slots);
    g_array_unref(metadata->fields);
    g_clear_pointer(&metadata->ranges, gct_root_ranges_free);
    g_clear_pointer(&metadata->registrations, g_array_unref);
    gct_keyed_array_clear(&metadata->sources);
    gct_root_threads_free(metadata->threads);
    g_string_free(metadata->scratch, TRUE);
    g_string_chunk_free(metadata->texts);
    g_free(metadata);
}

void gct_metadata_select(gct_snapshot_metadata *metadata, uint64_t first_entry, uint64_t last_entry)
{
    metadata->last_entry = last_entry;
    gct_root_ranges_select(metadata->ranges, first_entry, last_entry);
}

/* Returns the last name with this base that does not sort after the offset and entry, or NULL. */
static const struct location_name *last_up_to(const GArray *names, uint64_t base, uint64_t offset,
                                              uint64_t entry)
{
    const struct location_name *all = (const void *)names->data;
    struct location_name key = {.base = base, .offset = offset, .entry = entry};
    size_t count = gct_count_up_to(all, names->len, sizeof key, &key, compare_locations);
    return count > 0 && all[count - 1].base == base ? &all[count - 1] : NULL;
}

/* Returns the latest name that the location got between the two entries, or NULL. */
static const char *name_of_location(const GArray *names, uint64_t base, uint64_t offset,
                                    uint64_t first_entry, uint64_t last_entry)
{
    const struct location_name *name = last_up_to(names, base, offset, last_entry);
    return name && name->offset == offset && name->entry >= first_entry ? name->text : NULL;
}

static const char *name_of_variable(const gct_snapshot_metadata *metadata, uint64_t key,
                                    uint64_t slot)
{
    const struct location_name *name = last_up_to(metadata->variables, key, slot, 0);
    return name && slot - name->offset < name->size ? name->text : NULL;
}

static struct gct_root_kind kind_of(const gct_snapshot_metadata *metadata,
                                    const struct gct_event *event,
                                    const struct gct_root_range *range)
{
    const struct gct_root_catalogue *catalogue = catalogue_of(metadata->context);
    if (catalogue->kind_of_root && GCT_HAS(event, snapshot_root, root_kind))
        return catalogue->kind_of_root(event->as.snapshot_root.root_kind);
    if (!range)
        return GCT_UNKNOWN_ROOT_KIND;
    if (catalogue->kind_of_range)
        return catalogue->kind_of_range(range->source, range->name);
    const struct gct_root_kind *declared = gct_keyed_find(&metadata->sources, range->source);
    return declared ? *declared : GCT_UNKNOWN_ROOT_KIND;
}

static struct gct_name name_of_type(const gct_snapshot_metadata *metadata, uint64_t vtable)
{
    return gct_names_find(metadata->context->names, GCT_NAMES_TYPE, vtable, metadata->last_entry);
}

/* A slot's name is valid only while its range is registered. */
static const char *name_of_slot(const gct_snapshot_metadata *metadata, const struct gct_root *root,
                                const struct gct_root_range *range, uint64_t slot)
{
    const char *name =
        name_of_location(metadata->slots, slot, 0, range->first_entry, range->last_entry);
    if (!name)
        name = name_of_location(metadata->offsets, range->source, slot - range->start, 0,
                                metadata->last_entry);
    if (!name)
        name = name_of_variable(metadata, range->key, slot);
    if (!name && root->is_static && range->key != 0)
        name = name_of_type(metadata, range->key).text;
    return name;
}

/* Appends the thread that owns the range. Returns false if there is none, or if it is unknown. */
static bool append_thread(GString *text, const gct_snapshot_metadata *metadata,
                          const struct gct_root *root, const struct gct_root_range *range)
{
    struct gct_root_thread thread;
    if (!(root->is_stack || strcmp(root->kind, "thread static") == 0) || range->key == 0 ||
        !gct_root_threads_find(metadata->threads, range->key, metadata->last_entry, &thread))
        return false;
    if (thread.is_main)
        g_string_append(text, " (main thread)");
    else if (thread.name)
        g_string_append_printf(text, " (thread \"%s\")", thread.name);
    else if (root->is_stack)
        g_string_append_printf(text, " (thread %" PRIu64 ")", thread.id);
    else /* An id would split what one field holds into as many parts as there are threads. */
        g_string_append(text, " (unnamed thread)");
    return true;
}

/* A root that lies in no range is named by its kind alone. */
static const char *name_of_root(gct_snapshot_metadata *metadata, const struct gct_root *root,
                                const struct gct_root_range *range)
{
    GString *text = g_string_assign(metadata->scratch, root->kind);
    if (root->variable)
        g_string_append_printf(text, " %s", root->variable);
    if (range && !append_thread(text, metadata, root, range) && !root->variable && *range->meaning)
        g_string_append_printf(text, " (%s)", range->meaning);
    /* Patterns are keyed by the root's name, so an ambiguous root needs a name of its own. */
    if (root->is_ambiguous)
        g_string_append(text, " (doubtful)");
    return intern(metadata, text->str);
}

struct gct_root gct_metadata_root(gct_snapshot_metadata *metadata, const struct gct_event *event)
{
    uint64_t slot = event->as.snapshot_root.ptr;
    const struct gct_root_range *range =
        GCT_HAS(event, snapshot_root, ptr) ? gct_root_range_around(metadata->ranges, slot) : NULL;
    struct gct_root_kind kind = kind_of(metadata, event, range);
    const struct gct_root_knowledge *known = knowledge_of(metadata->context);
    bool is_variable = strcmp(kind.name, "variable") == 0;
    struct gct_root root = {.kind = intern(metadata, kind.name),
                            .strength = kind.strength,
                            .pins = kind.pins,
                            .is_stack = g_str_has_suffix(kind.name, "stack"),
                            .may_be_stack = g_strcmp0(kind.name, known->kind_like_stack) == 0,
                            .is_finalizer_queue = strcmp(kind.name, "finalizer queue") == 0,
                            .is_bookkeeping = range && range->is_bookkeeping,
                            .is_static = is_variable || strcmp(kind.name, "static") == 0,
                            .is_variable = is_variable,
                            .is_ambiguous = event->as.snapshot_root.doubtful != 0};
    root.variable = range ? name_of_slot(metadata, &root, range, slot) : NULL;
    if (root.variable && known->is_ambiguous_variable)
        root.is_ambiguous |= known->is_ambiguous_variable(root.variable);
    root.name = name_of_root(metadata, &root, range);
    return root;
}

struct gct_root gct_metadata_guessed_root(gct_snapshot_metadata *metadata)
{
    const char *guessed = catalogue_of(metadata->context)->guessed_kind;
    const char *kind = intern(metadata, guessed ? guessed : GCT_UNKNOWN_ROOT_KIND.name);
    return (struct gct_root){.kind = kind, .name = kind, .strength = GCT_ROOT_CONDITIONAL};
}

uint32_t gct_metadata_type(gct_snapshot_metadata *metadata, uint64_t vtable)
{
    const char *name = name_of_type(metadata, vtable).text;
    if (!name) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, vtable);
        name = intern(metadata, address);
    }
    uint32_t type = gct_number(&metadata->type_numbers, (uintptr_t)name);
    if (type == metadata->type_names->len) {
        g_ptr_array_add(metadata->type_names, (void *)name);
        uint8_t is_bookkeeping = gct_is_bookkeeping_type(metadata->context, name);
        g_byte_array_append(metadata->bookkeeping, &is_bookkeeping, 1);
    }
    return type;
}

uint32_t gct_metadata_type_count(const gct_snapshot_metadata *metadata)
{
    return metadata->type_names->len;
}

const char *gct_metadata_type_name(const gct_snapshot_metadata *metadata, uint32_t type)
{
    return metadata->type_names->pdata[type];
}

bool gct_metadata_is_batch(const gct_snapshot_metadata *metadata, uint32_t type)
{
    return gct_site_of_type(metadata->context->names, gct_metadata_type_name(metadata, type))
        .is_batched;
}

bool gct_is_bookkeeping_type(const struct gct_context *context, const char *type_name)
{
    const struct gct_root_knowledge *known = knowledge_of(context);
    return known->is_bookkeeping_type && known->is_bookkeeping_type(type_name);
}

bool gct_metadata_is_bookkeeping(const gct_snapshot_metadata *metadata, uint32_t type)
{
    return metadata->bookkeeping->data[type];
}

bool gct_metadata_has_fields(const gct_snapshot_metadata *metadata)
{
    return metadata->fields->len > 0;
}

const char *gct_metadata_field(const gct_snapshot_metadata *metadata, uint64_t vtable,
                               uint64_t offset)
{
    struct gct_name type = name_of_type(metadata, vtable);
    return name_of_location(metadata->fields, vtable, offset, type.first_entry, type.last_entry);
}

const char *gct_metadata_weak_table(gct_snapshot_metadata *metadata, const char *holder,
                                    const char *field)
{
    if (holder)
        g_string_printf(metadata->scratch, "[value in weak table %s%s%s]", holder, field ? "." : "",
                        field ? field : "");
    return intern(metadata, holder ? metadata->scratch->str : "[value in a weak table]");
}
