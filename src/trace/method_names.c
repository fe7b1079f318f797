/* Collects the names and the lines of methods, which may come in any order; see method_names.h. */
#include "trace/method_names.h"

struct frame {
    struct gct_definition definition;
    uint64_t method; /* whose name the frame has; it differs from the id for a line of a method */
    struct gct_frame_facts facts;
    bool is_used;                        /* a location has been made from these facts */
    const struct gct_location *location; /* NULL until it is asked for */
};

struct gct_method_names {
    GStringChunk *texts;
    gct_locations *locations;
    struct gct_definitions frames; /* of struct frame */
    guint announced;               /* `locations` has been told of the frames before this index */
    bool is_revised;               /* since the table was last settled */

    /* The state of gct_method_names_locate_all, which goes on where it has stopped. */
    guint located;
    guint first_unnamed; /* the frames from here on must be visited again after a change */
    GHashTable *by_name; /* from a name to the index of the frame without a line that has it */
};

gct_method_names *gct_method_names_new(GStringChunk *texts, const struct gct_naming *naming)
{
    gct_method_names *methods = g_new(gct_method_names, 1);
    *methods = (gct_method_names){.texts = texts,
                                  .locations = gct_locations_new(texts, naming),
                                  .frames = gct_definitions_new(sizeof(struct frame)),
                                  .by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    return methods;
}

void gct_method_names_free(gct_method_names *methods)
{
    g_hash_table_unref(methods->by_name);
    gct_definitions_clear(&methods->frames);
    gct_locations_free(methods->locations);
    g_free(methods);
}

static struct frame *frame_at(const gct_method_names *methods, size_t index)
{
    return gct_definition_at(&methods->frames, index);
}

static struct frame *define(gct_method_names *methods, uint64_t id, uint64_t entry, uint64_t method)
{
    return gct_define(&methods->frames, &(struct frame){{id, entry}, .method = method});
}

static void take_back_announcements(gct_method_names *methods)
{
    gct_locations_forget_frames(methods->locations);
    methods->announced = 0;
    methods->is_revised = true;
}

static bool are_same_facts(const struct gct_frame_facts *a, const struct gct_frame_facts *b)
{
    return a->name == b->name && a->file == b->file && a->line == b->line &&
           a->start_line == b->start_line && a->role == b->role;
}

static void set_facts(gct_method_names *methods, struct frame *frame, struct gct_frame_facts facts)
{
    if (gct_index_of_definition(&methods->frames, frame) < methods->announced &&
        !are_same_facts(&frame->facts, &facts)) {
        methods->is_revised |= frame->is_used;
        if (frame->facts.file && frame->facts.file != facts.file)
            take_back_announcements(methods);
        else
            methods->is_revised |= gct_locations_announce(methods->locations, facts);
    }
    frame->facts = facts;
}

/* A runtime names its methods again after each unload, and such a repeat defines nothing. */
static void add_name(gct_method_names *methods, const struct gct_method_name_fields *fields,
                     uint64_t entry)
{
    const char *name = g_string_chunk_insert_const(methods->texts, fields->name.text);
    struct frame *known = gct_find_definition(&methods->frames, fields->method, UINT64_MAX);
    if (!known || known->method != fields->method ||
        (known->facts.name && known->facts.name != name))
        known = define(methods, fields->method, entry, fields->method);
    struct gct_frame_facts facts = known->facts;
    facts.name = name;
    set_facts(methods, known, facts);
}

static uint32_t line_number(uint64_t line)
{
    return line <= UINT32_MAX ? (uint32_t)line : 0;
}

static void add_line(gct_method_names *methods, const struct gct_source_line_fields *fields,
                     uint64_t entry)
{
    struct frame *known = gct_find_definition(&methods->frames, fields->frame, UINT64_MAX);
    if (!known || fields->frame != fields->method || known->method != fields->frame)
        known = define(methods, fields->frame, entry, fields->method);
    const char *file = fields->file.text;
    set_facts(
        methods, known,
        (struct gct_frame_facts){
            .name = known->facts.name,
            .file = *file ? g_string_chunk_insert_const(methods->texts, file) : NULL,
            .line = line_number(fields->line),
            .start_line = line_number(fields->start_line),
            .role = fields->role < GCT_ROLES ? (enum gct_role)fields->role : GCT_ROLE_UNSTATED,
        });
}

void gct_method_names_add(gct_method_names *methods, const struct gct_event *event)
{
    if (event->kind == GCT_EV_method_name)
        add_name(methods, &event->as.method_name, event->entry);
    else
        add_line(methods, &event->as.source_line, event->entry);
    methods->located = methods->first_unnamed;
}

void gct_method_names_remove_looked_up(gct_method_names *methods)
{
    gct_definitions_remove_looked_up(&methods->frames);
    take_back_announcements(methods);
}

static void forget_locations(gct_method_names *methods)
{
    for (guint i = 0; i < methods->frames.items->len; i++) {
        frame_at(methods, i)->location = NULL;
        frame_at(methods, i)->is_used = false;
    }
    gct_locations_forget_uses(methods->locations);
    g_hash_table_remove_all(methods->by_name);
    methods->located = methods->first_unnamed = 0;
}

bool gct_method_names_settle(gct_method_names *methods)
{
    bool is_revised = methods->is_revised;
    while (methods->announced < methods->frames.items->len)
        is_revised |= gct_locations_announce(methods->locations,
                                             frame_at(methods, methods->announced++)->facts);
    if (is_revised)
        forget_locations(methods);
    methods->is_revised = false;
    return is_revised;
}

const struct gct_definitions *gct_method_definitions(const gct_method_names *methods)
{
    return &methods->frames;
}

/* Returns the frame from which this one has its name, or NULL if it has none. */
static struct frame *find_named(const gct_method_names *methods, struct frame *frame)
{
    if (frame && !frame->facts.name)
        frame = gct_find_definition(&methods->frames, frame->method, frame->definition.entry);
    return frame && frame->facts.name ? frame : NULL;
}

const char *gct_method_text_at(const gct_method_names *methods, size_t index)
{
    const struct frame *named = find_named(methods, frame_at(methods, index));
    return named ? named->facts.name : NULL;
}

struct gct_name gct_method_names_find(const gct_method_names *methods, uint64_t id, uint64_t entry)
{
    struct gct_name name;
    const struct frame *named =
        find_named(methods, gct_find_definition_and_range(&methods->frames, id, entry, &name));
    name.text = named ? named->facts.name : NULL;
    return name;
}

static const struct gct_location *locate(gct_method_names *methods, struct frame *frame)
{
    struct frame *named = frame->location ? NULL : find_named(methods, frame);
    if (named) {
        struct gct_frame_facts facts = frame->facts;
        facts.name = named->facts.name;
        facts.role = facts.role != GCT_ROLE_UNSTATED ? facts.role : named->facts.role;
        frame->location = gct_location_of(methods->locations, facts);
        frame->is_used = named->is_used = true;
    }
    return frame->location;
}

const struct gct_location *gct_method_location(gct_method_names *methods, uint64_t id,
                                               uint64_t entry)
{
    struct frame *frame = gct_find_definition(&methods->frames, id, entry);
    return frame ? locate(methods, frame) : NULL;
}

static struct frame *find_by_name(const gct_method_names *methods, const char *name)
{
    void *index = NULL;
    return g_hash_table_lookup_extended(methods->by_name, name, NULL, &index)
               ? frame_at(methods, GPOINTER_TO_UINT(index))
               : NULL;
}

/* If frames share a name, the one with the highest id stands for it, in whatever order they came.
 */
static void index_by_name(gct_method_names *methods, guint index)
{
    const char *name = gct_method_text_at(methods, index);
    const struct frame *rival = find_by_name(methods, name);
    if (!rival || rival->definition.id <= frame_at(methods, index)->definition.id)
        g_hash_table_insert(methods->by_name, (void *)name, GUINT_TO_POINTER(index));
}

const gct_locations *gct_method_names_locate_all(gct_method_names *methods)
{
    for (; methods->located < methods->frames.items->len; methods->located++) {
        struct frame *frame = frame_at(methods, methods->located);
        if (!locate(methods, frame))
            continue;
        if (frame->facts.line == 0)
            index_by_name(methods, methods->located);
        if (methods->first_unnamed == methods->located)
            methods->first_unnamed++;
    }
    return methods->locations;
}

const struct gct_location *gct_method_location_named(gct_method_names *methods, const char *name)
{
    gct_method_names_locate_all(methods);
    const struct frame *frame = find_by_name(methods, name);
    return frame ? frame->location : NULL;
}
