/* Describes the executables that the Crystal compiler builds; see symbols/language.h. Crystal's
 * stacks are native, so nearly all its names are found here, and not in the program. */
#include "symbols/crystal/frames.h"
#include "symbols/crystal/functions.h"
#include "symbols/crystal/types.h"
#include "symbols/crystal/version.h"
#include "symbols/each_event.h"
#include "symbols/language.h"

static bool is_known_version(const struct gct_crystal_program *program)
{
    return gct_crystal_is_known_version(program->version);
}

static void *recognise(gct_binary *binary)
{
    return gct_crystal_program_open(binary);
}

static void free_state(void *program)
{
    gct_crystal_program_close(program);
}

static void describe_frames(void *program, uint64_t offset, GArray *frames, GStringChunk *texts)
{
    if (is_known_version(program))
        gct_crystal_describe_frames(program, offset, frames, texts);
}

static char *name_variable(void *program, const char *symbol)
{
    return is_known_version(program) ? gct_crystal_variable_name(symbol) : g_strdup(symbol);
}

struct search {
    struct gct_crystal_program *program;
    const struct gct_mapping *mapping;
    struct gct_native_names *names;
    gct_crystal_types *types;
    const char *problem; /* in the latest `language` event, or NULL if there is none yet */
};

/* The adapter registers one byte for all the fibers that run the same block, with the block's
 * address as its key. */
static void name_fiber(const struct gct_event *event, void *data)
{
    const struct search *search = data;
    const struct gct_root_register_fields *range = &event->as.root_register;
    uint64_t offset = range->key - search->mapping->address;
    g_autofree char *place = range->size == 1 && offset < search->mapping->size
                                 ? gct_crystal_place_of_block(search->program, offset)
                                 : NULL;
    if (!place)
        return;
    struct gct_event named = {.kind = GCT_EV_variable_name, .time_ns = event->time_ns};
    named.as.variable_name.key = range->key;
    named.as.variable_name.addr = range->start;
    named.as.variable_name.size = 1;
    named.as.variable_name.name.text =
        gct_native_names_keep(search->names, g_strconcat("spawned at ", place, NULL));
    g_array_append_val(search->names->events, named);
}

static char *describe_problem(const struct gct_crystal_program *program)
{
    if (!is_known_version(program))
        return g_strdup_printf("gctrail knows only Crystal 1.%d to 1.%d", GCT_CRYSTAL_OLDEST_MINOR,
                               GCT_CRYSTAL_NEWEST_MINOR);
    if (program->missing_source)
        return g_strdup_printf(
            "the names of some classes and methods are only in the source, and %s is missing "
            "or has changed since the program was built",
            program->missing_source);
    return g_strdup("");
}

static void *begin_names(void *program, const struct gct_mapping *mapping,
                         struct gct_native_names *names)
{
    struct search *search = g_new(struct search, 1);
    *search = (struct search){program, mapping, names,
                              gct_crystal_types_new(program, mapping, names), NULL};
    return search;
}

static void end_names(void *data)
{
    struct search *search = data;
    gct_crystal_types_free(search->types);
    g_free(search);
}

static void name_language(struct search *search)
{
    const struct gct_crystal_program *program = search->program;
    struct gct_native_names *names = search->names;
    const char *problem = gct_native_names_keep(names, describe_problem(program));
    if (problem == search->problem)
        return;
    struct gct_event event = {.kind = GCT_EV_language, .time_ns = search->mapping->since_ns};
    event.as.language.name.text = "Crystal";
    event.as.language.version.text =
        g_string_chunk_insert_const(names->texts, program->version ? program->version : "");
    event.as.language.problem.text = search->problem = problem;
    g_array_append_val(names->events, event);
}

static void add_names(void *data, gct_reader *reader, enum gct_native_name_kinds kinds)
{
    struct search *search = data;
    if (is_known_version(search->program) && (kinds & (GCT_NATIVE_CALLS | GCT_NATIVE_VARIABLES)))
        gct_crystal_name_types(search->types, reader, kinds);
    if (is_known_version(search->program) && (kinds & GCT_NATIVE_VARIABLES))
        gct_for_each_event(reader, (const enum gct_kind[]){GCT_EV_root_register, GCT_EV_NONE},
                           name_fiber, search);
    name_language(search);
}

const struct gct_binary_language gct_crystal_binaries = {.recognise = recognise,
                                                         .free_state = free_state,
                                                         .describe_frames = describe_frames,
                                                         .name_variable = name_variable,
                                                         .begin_names = begin_names,
                                                         .add_names = add_names,
                                                         .end_names = end_names};
