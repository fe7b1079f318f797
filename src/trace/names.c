/* Loads the name events of a trace into sorted arrays, and searches those. */
#include "trace/names.h"

#include "base/sorted.h"
#include "symbols/each_event.h"
#include "symbols/native_names.h"
#include "trace/name_pattern.h"

#include <string.h>

/* One recorded frame stands for several frames if its method was inlined into others. The trace has
 * no ids for those further frames, so we make them up: the top bits of a stack's id count the steps
 * from the recorded method towards the one that it was inlined into. This applies only to traces
 * that have `inlined_in` events. */
#define INLINING_SHIFT 56
#define ONE_INLINING (1ULL << INLINING_SHIFT)

/* Every struct that is sorted here begins with its id, as gct_compare_keys requires. */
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
    GHashTable *sites;   /* of struct gct_type_site, by the type's text */
    GPtrArray *problems; /* NULL unless the native names were looked up */

    /* These two exist only while the names are loaded. */
    GHashTable *latest_methods; /* the latest name of each method */
    /* Of struct gct_native_site_fields. They are resolved last, because they refer to names that
     * may come later. */
    GArray *unresolved_sites;
};

static int compare_ids_then_entries(const void *left, const void *right)
{
    const struct definition *a = left;
    const struct definition *b = right;
    return a->id != b->id ? gct_order(a->id, b->id) : gct_order(a->entry, b->entry);
}

static void define(gct_names *names, enum gct_name_space space, uint64_t id, const char *text,
                   uint64_t entry)
{
    struct definition definition = {id, entry, g_string_chunk_insert_const(names->texts, text)};
    /* A runtime names its methods again after each unload, and such a repeat can be dropped. A
     * type's repeat is kept, because a new type of the same name may have other fields. */
    if (space == GCT_NAMES_METHOD) {
        if (g_hash_table_lookup(names->latest_methods, GSIZE_TO_POINTER(id)) == definition.text)
            return;
        g_hash_table_insert(names->latest_methods, GSIZE_TO_POINTER(id), (void *)definition.text);
    }
    g_array_append_val(names->spaces[space], definition);
}

static void add_event(const struct gct_event *event, void *data)
{
    gct_names *names = data;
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
    } else if (event->kind == GCT_EV_native_site) {
        g_array_append_val(names->unresolved_sites, event->as.native_site);
    } else {
        const struct gct_stack_frame_fields *frame = &event->as.stack_frame;
        struct frame_definition definition = {frame->stack, event->entry, frame->caller,
                                              frame->method};
        g_array_append_val(names->frames, definition);
    }
}

/* Looks up the names of native calls in this machine's files. The trace lacks them if the process
 * still runs, or if `record` stopped before the process did. */
static void look_up_calls(gct_names *names, gct_reader *reader)
{
    struct gct_native_names found = gct_native_names_find(reader, GCT_NATIVE_CALLS);
    for (guint i = 0; i < found.events->len; i++)
        add_event(&g_array_index(found.events, struct gct_event, i), names);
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
    static const enum gct_kind kinds[] = {
        GCT_EV_type_name,  GCT_EV_method_name, GCT_EV_thread_name, GCT_EV_stack_frame,
        GCT_EV_inlined_in, GCT_EV_native_site, GCT_EV_NONE};
    gct_names *names = g_new0(gct_names, 1);
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        names->spaces[space] = g_array_new(FALSE, FALSE, sizeof(struct definition));
    names->frames = g_array_new(FALSE, FALSE, sizeof(struct frame_definition));
    names->inlinings = g_array_new(FALSE, FALSE, sizeof(struct gct_inlined_in_fields));
    names->texts = g_string_chunk_new(65536);
    names->latest_methods = g_hash_table_new(NULL, NULL);
    names->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct gct_native_site_fields));
    names->unresolved_sites = sites;

    /* A driver cannot make this pass, because its context needs the names. */
    gct_for_each_event(reader, kinds, add_event, names);
    /* `record` names the calls of all sites together, so it is enough to test the first. */
    const struct gct_native_site_fields *first_site = (const void *)sites->data;
    if (sites->len > 0 &&
        !g_hash_table_contains(names->latest_methods, GSIZE_TO_POINTER(first_site->method)))
        look_up_calls(names, reader);
    g_clear_pointer(&names->latest_methods, g_hash_table_unref);

    /* GLib's sort is stable, so the definitions of one id stay in the order of their entries. */
    for (size_t space = 0; space < GCT_NAME_SPACES; space++)
        g_array_sort(names->spaces[space], gct_compare_keys);
    g_array_sort(names->frames, gct_compare_keys);
    g_array_sort(names->inlinings, gct_compare_keys);
    add_sites(names, sites);
    g_clear_pointer(&names->unresolved_sites, g_array_unref);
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
    size_t after = gct_count_up_to(all, count, sizeof *all, &(struct definition){id, entry, NULL},
                                   compare_ids_then_entries);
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
    if (stack == 0 || !g_array_binary_search(names->frames, &stack, gct_compare_keys, &index))
        return NULL;
    return &g_array_index(names->frames, struct frame_definition, index);
}

/* Replaces `method` with the method that it was inlined into. Returns false if there is none. */
static bool leave_inlined(const gct_names *names, uint64_t *method)
{
    guint index = 0;
    if (!g_array_binary_search(names->inlinings, method, gct_compare_keys, &index))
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
    /* A caller must have been defined before its callee, which makes cycles impossible. */
    const struct frame_definition *caller = find_frame(names, found->caller);
    frame->caller = caller && caller->entry < found->entry ? found->caller : 0;
    if (names->inlinings->len > 0 && frame->caller >= ONE_INLINING)
        frame->caller = 0;
    return true;
}

static enum gct_name_form form_of(const gct_names *names, enum gct_name_space space)
{
    if (space == GCT_NAMES_THREAD)
        return GCT_PLAIN_NAME;
    if (gct_types_are_sites(names))
        return space == GCT_NAMES_TYPE ? GCT_NATIVE_TYPE_NAME : GCT_NATIVE_CALL_NAME;
    return space == GCT_NAMES_TYPE ? GCT_TYPE_NAME : GCT_METHOD_NAME;
}

bool gct_names_search(const gct_names *names, enum gct_name_space space, const char *wanted,
                      GHashTable *texts, GArray *ids)
{
    g_autoptr(GPatternSpec) pattern = gct_name_pattern_new(wanted);
    enum gct_name_form form = form_of(names, space);
    const GArray *all = names->spaces[space];
    bool found = false;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (guint i = 0; i < all->len; i++) {
            const struct definition *definition = &g_array_index(all, struct definition, i);
            if (exact ? strcmp(definition->text, wanted) == 0
                      : gct_name_matches(pattern, definition->text, form)) {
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
