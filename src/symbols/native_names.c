/* Runs the look-ups, and keeps their state from one instalment to the next; see native_names.h. */
#include "symbols/native_names.h"

#include "symbols/call_names.h"
#include "symbols/each_event.h"
#include "symbols/sample_names.h"
#include "symbols/variable_names.h"

/* A language's search for the names that belong to one mapping. */
struct language_search {
    const struct gct_binary_language *language;
    void *state;
};

struct gct_native_lookup {
    struct gct_native_names names;
    int pid; /* 0 if the trace is to say */
    /* These are all NULL once the files are closed. */
    gct_address_space *space;
    gct_frame_finder *finder;
    gct_call_search *calls;
    gct_sample_search *samples;
    GHashTable *languages; /* of struct language_search, by mapping */
};

static void end_language_search(void *data)
{
    struct language_search *search = data;
    search->language->end_names(search->state);
    g_free(search);
}

gct_native_lookup *gct_native_lookup_new(gct_binary_cache *cache)
{
    gct_native_lookup *lookup = g_new0(gct_native_lookup, 1);
    struct gct_native_names *names = &lookup->names;
    *names =
        (struct gct_native_names){g_array_new(FALSE, FALSE, sizeof(struct gct_event)),
                                  g_string_chunk_new(4096), g_ptr_array_new_with_free_func(g_free)};
    lookup->space = gct_address_space_new(cache, names->problems);
    lookup->finder = gct_frame_finder_new(lookup->space, names);
    lookup->calls = gct_call_search_new(lookup->space, lookup->finder, names);
    lookup->samples = gct_sample_search_new(lookup->space, lookup->finder, names);
    lookup->languages = g_hash_table_new_full(NULL, NULL, NULL, end_language_search);
    return lookup;
}

void gct_native_lookup_close_files(gct_native_lookup *lookup)
{
    g_clear_pointer(&lookup->languages, g_hash_table_unref);
    g_clear_pointer(&lookup->samples, gct_sample_search_free);
    g_clear_pointer(&lookup->calls, gct_call_search_free);
    g_clear_pointer(&lookup->finder, gct_frame_finder_free);
    g_clear_pointer(&lookup->space, gct_address_space_free);
}

void gct_native_lookup_free(gct_native_lookup *lookup)
{
    gct_native_lookup_close_files(lookup);
    gct_native_names_clear(&lookup->names);
    g_free(lookup);
}

const struct gct_native_names *gct_native_lookup_names(const gct_native_lookup *lookup)
{
    return &lookup->names;
}

void gct_native_lookup_add_module(gct_native_lookup *lookup, const struct gct_event *event)
{
    gct_address_space_add(lookup->space, event);
}

void gct_native_lookup_set_process(gct_native_lookup *lookup, int pid)
{
    lookup->pid = pid;
}

/* Returns 0 unless the trace is still being recorded. */
static int recording_process(const gct_reader *reader)
{
    const char *text = gct_reader_property(reader, "pid");
    guint64 pid = 0;
    if (text && gct_reader_info(reader)->ending == GCT_ENDING_RECORDING)
        g_ascii_string_to_unsigned(text, 10, 1, INT_MAX, &pid, NULL);
    return (int)pid;
}

static void add_names_of_languages(gct_native_lookup *lookup, gct_reader *reader,
                                   enum gct_native_name_kinds kinds)
{
    const GPtrArray *mappings = gct_address_space_mappings(lookup->space);
    for (guint i = 0; i < mappings->len; i++) {
        const struct gct_mapping *mapping = mappings->pdata[i];
        const struct gct_module *module = gct_address_space_module_if_open(lookup->space, mapping);
        if (!module || !module->language || !module->language->add_names)
            continue;
        struct language_search *search = g_hash_table_lookup(lookup->languages, mapping);
        if (!search) {
            search = g_new(struct language_search, 1);
            *search = (struct language_search){
                module->language,
                module->language->begin_names(module->state, mapping, &lookup->names)};
            g_hash_table_insert(lookup->languages, (void *)mapping, search);
        }
        search->language->add_names(search->state, reader, kinds);
    }
}

void gct_native_lookup_run(gct_native_lookup *lookup, gct_reader *reader,
                           enum gct_native_name_kinds kinds)
{
    guint known = lookup->names.events->len;
    gct_address_space_set_process(lookup->space,
                                  lookup->pid ? lookup->pid : recording_process(reader));
    gct_address_space_settle(lookup->space);
    gct_address_space_check_files(lookup->space);
    if (kinds & GCT_NATIVE_SAMPLES)
        gct_name_samples(lookup->samples, reader);
    if (kinds & GCT_NATIVE_CALLS)
        gct_name_calls(lookup->calls, reader);
    if (kinds & GCT_NATIVE_VARIABLES)
        gct_name_variables(reader, lookup->space, &lookup->names);
    if (kinds != GCT_NATIVE_SAMPLES || lookup->names.events->len > known)
        add_names_of_languages(lookup, reader, kinds);
}

static void add_module(const struct gct_event *event, void *lookup)
{
    gct_native_lookup_add_module(lookup, event);
}

struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds,
                                              gct_binary_cache *cache, int pid)
{
    g_autofree gct_native_lookup *lookup = gct_native_lookup_new(cache);
    lookup->pid = pid;
    gct_for_each_event(reader, (const enum gct_kind[]){GCT_EV_native_module, GCT_EV_NONE},
                       add_module, lookup);
    gct_native_lookup_run(lookup, reader, kinds);
    gct_native_lookup_close_files(lookup);
    return lookup->names;
}

void gct_native_names_clear(struct gct_native_names *names)
{
    g_array_unref(names->events);
    g_string_chunk_free(names->texts);
    g_ptr_array_unref(names->problems);
}
