/* Runs the look-ups; see native_names.h. */
#include "symbols/native_names.h"

#include "symbols/call_names.h"
#include "symbols/sample_names.h"
#include "symbols/variable_names.h"

static void add_names_of_languages(gct_reader *reader, gct_address_space *space,
                                   enum gct_native_name_kinds kinds, struct gct_native_names *names)
{
    const GArray *mappings = gct_address_space_mappings(space);
    for (guint i = 0; i < mappings->len; i++) {
        const struct gct_mapping *mapping = &g_array_index(mappings, struct gct_mapping, i);
        const struct gct_module *module = gct_address_space_module_if_open(space, mapping);
        if (module && module->language && module->language->add_names)
            module->language->add_names(module->state, reader, mapping, kinds, names);
    }
}

struct gct_native_names gct_native_names_find_next(gct_reader *reader,
                                                   enum gct_native_name_kinds kinds,
                                                   gct_address_space **latest)
{
    struct gct_native_names names = {g_array_new(FALSE, FALSE, sizeof(struct gct_event)),
                                     g_string_chunk_new(4096),
                                     g_ptr_array_new_with_free_func(g_free)};
    gct_address_space *space = gct_address_space_load(reader, names.problems);
    gct_address_space_reuse_files(space, *latest);
    gct_frame_finder *finder = gct_frame_finder_new(space, &names);
    if (kinds & GCT_NATIVE_SAMPLES)
        gct_name_samples(reader, space, finder, &names);
    if (kinds & GCT_NATIVE_CALLS)
        gct_name_calls(reader, space, finder, &names);
    if (kinds & GCT_NATIVE_VARIABLES)
        gct_name_variables(reader, space, &names);
    add_names_of_languages(reader, space, kinds, &names);
    gct_frame_finder_free(finder);
    g_clear_pointer(latest, gct_address_space_free);
    *latest = space;
    return names;
}

struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds)
{
    gct_address_space *space = NULL;
    struct gct_native_names names = gct_native_names_find_next(reader, kinds, &space);
    gct_address_space_free(space);
    return names;
}

void gct_native_names_clear(struct gct_native_names *names)
{
    g_array_unref(names->events);
    g_string_chunk_free(names->texts);
    g_ptr_array_unref(names->problems);
}
