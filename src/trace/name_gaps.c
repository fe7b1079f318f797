/* Links each incomplete frame to its file, by way of its address; see name_gaps.h. */
#include "trace/name_gaps.h"

#include "symbols/address_space.h"
#include "symbols/each_event.h"

struct gct_name_gaps {
    GHashTable *files;  /* of struct gct_incomplete_file, by path */
    GHashTable *frames; /* of the same structs, by the names and functions of locations */
    const struct gct_incomplete_file *first_assembly;
    size_t assemblies;
};

struct linking {
    gct_name_gaps *gaps;
    const gct_names *names;
    gct_address_space *space;
};

static void keep_text(char **kept, const char *text)
{
    if (*text) {
        g_free(*kept);
        *kept = g_strdup(text);
    }
}

static void add_language(const struct gct_event *event, void *data)
{
    struct gct_program_language *language = data;
    keep_text(&language->name, event->as.language.name.text);
    keep_text(&language->version, event->as.language.version.text);
    keep_text(&language->problem, event->as.language.problem.text);
}

struct gct_program_language gct_language_of(const struct gct_context *context)
{
    struct gct_program_language language = {0};
    static const enum gct_kind kinds[] = {GCT_EV_language, GCT_EV_NONE};
    gct_for_each_kept_event(context->names, kinds, add_language, &language);
    gct_for_each_looked_up_name(context->names, kinds, add_language, &language);
    return language;
}

void gct_program_language_clear(struct gct_program_language *language)
{
    g_free(language->name);
    g_free(language->version);
    g_free(language->problem);
}

static void free_file(void *data)
{
    struct gct_incomplete_file *file = data;
    g_free(file->path);
    g_free(file->package);
    g_free(file);
}

static void add_file(const struct gct_event *event, void *data)
{
    gct_name_gaps *gaps = data;
    const struct gct_missing_names_fields *fields = &event->as.missing_names;
    if (fields->cause < GCT_MISSING_SYMBOLS || fields->cause > GCT_MISSING_BINARY ||
        g_hash_table_contains(gaps->files, fields->path.text))
        return;
    struct gct_incomplete_file *file = g_new(struct gct_incomplete_file, 1);
    *file =
        (struct gct_incomplete_file){(enum gct_missing_names)fields->cause,
                                     g_strdup(fields->path.text), g_strdup(fields->package.text)};
    g_hash_table_insert(gaps->files, file->path, file);
    if (file->cause == GCT_MISSING_ASSEMBLY_LINES && gaps->assemblies++ == 0)
        gaps->first_assembly = file;
}

/* A file that cannot be used at all has already been reported by gct_names_problem. */
static void add_looked_up_file(const struct gct_event *event, void *gaps)
{
    if (event->as.missing_names.cause != GCT_MISSING_BINARY)
        add_file(event, gaps);
}

static void add_module(const struct gct_event *event, void *space)
{
    gct_address_space_add(space, event);
}

static void link_frame(const struct gct_event *event, void *data)
{
    const struct linking *linking = data;
    const struct gct_native_frame_fields *call = &event->as.native_frame;
    const struct gct_sampled_address_fields *sampled = &event->as.sampled_address;
    bool is_call = event->kind == GCT_EV_native_frame;
    const struct gct_mapping *mapping =
        is_call ? gct_address_space_at_entry(linking->space, call->addr, event->entry)
                : gct_address_space_find(linking->space, sampled->addr, event->time_ns);
    struct gct_incomplete_file *file =
        mapping ? g_hash_table_lookup(linking->gaps->files, mapping->path) : NULL;
    const struct gct_location *location =
        gct_names_location(linking->names, is_call ? call->method : sampled->frame, event->entry);
    if (!file || !location)
        return;
    /* Without its .dwo file, a frame has a line, but not the first line of its function. */
    bool lacks_lines =
        file->cause == GCT_MISSING_SPLIT_DWARF ? location->start_line == 0 : !location->file;
    if (*location->function == '[' || (lacks_lines && location->role == GCT_ROLE_PROGRAM)) {
        g_hash_table_insert(linking->gaps->frames, (void *)location->name, file);
        g_hash_table_insert(linking->gaps->frames, (void *)location->function, file);
    }
}

gct_name_gaps *gct_name_gaps_load(const struct gct_context *context)
{
    gct_name_gaps *gaps = g_new(gct_name_gaps, 1);
    *gaps =
        (gct_name_gaps){.files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_file),
                        .frames = g_hash_table_new(g_str_hash, g_str_equal)};
    static const enum gct_kind file_kinds[] = {GCT_EV_missing_names, GCT_EV_NONE};
    gct_for_each_kept_event(context->names, file_kinds, add_file, gaps);
    gct_for_each_looked_up_name(context->names, file_kinds, add_looked_up_file, gaps);
    if (g_hash_table_size(gaps->files) == gaps->assemblies)
        return gaps;
    struct linking linking = {gaps, context->names, gct_address_space_new(NULL, NULL)};
    static const enum gct_kind module_kinds[] = {GCT_EV_native_module, GCT_EV_NONE};
    gct_for_each_kept_event(context->names, module_kinds, add_module, linking.space);
    gct_address_space_settle(linking.space);
    static const enum gct_kind kinds[] = {GCT_EV_native_frame, GCT_EV_sampled_address, GCT_EV_NONE};
    gct_for_each_kept_event(context->names, kinds, link_frame, &linking);
    /* Only a finished trace has these events of its own, so one pass gives them all. */
    static const enum gct_kind sample_kinds[] = {GCT_EV_sampled_address, GCT_EV_NONE};
    if (gct_trace_has(context, GCT_EV_sampled_address))
        gct_for_each_event(context->reader, sample_kinds, link_frame, &linking);
    gct_for_each_looked_up_name(context->names, kinds, link_frame, &linking);
    gct_address_space_free(linking.space);
    return gaps;
}

void gct_name_gaps_free(gct_name_gaps *gaps)
{
    g_hash_table_unref(gaps->frames);
    g_hash_table_unref(gaps->files);
    g_free(gaps);
}

const struct gct_incomplete_file *gct_gap_of_frame(const gct_name_gaps *gaps, const char *frame)
{
    return g_hash_table_lookup(gaps->frames, frame);
}

const struct gct_incomplete_file *gct_assembly_without_lines(const gct_name_gaps *gaps)
{
    return gaps->first_assembly;
}

size_t gct_count_assemblies_without_lines(const gct_name_gaps *gaps)
{
    return gaps->assemblies;
}
