/* Names the calls of stacks and sites, by debug information or symbols; see call_names.h. */
#include "symbols/call_names.h"

#include "symbols/each_event.h"
#include "symbols/frame_events.h"

#include <inttypes.h>
#include <string.h>

struct search {
    gct_address_space *space;
    gct_frame_finder *finder;
    struct gct_native_names *names;
    struct gct_frame_writer writer;
    GHashTable *calls; /* from the `method` of each native_frame so far to its name */
};

static void add_frame(struct search *search, const struct gct_event *event)
{
    const struct gct_native_frame_fields *call = &event->as.native_frame;
    const struct gct_mapping *mapping =
        gct_address_space_at_entry(search->space, call->addr, event->entry);
    /* Code outside any file may be the user's, so it must not be skipped as a site. */
    const struct gct_source_place *places = &(struct gct_source_place){
        .function = call->addr ? "[generated code]" : "[unknown code]", .role = GCT_ROLE_PROGRAM};
    size_t count = 1;
    if (mapping && *mapping->path) {
        uint64_t offset = call->addr - mapping->address;
        g_autofree char *unnamed =
            g_strdup_printf("[%s+0x%" PRIx64 "]", basename(mapping->path), offset);
        const GArray *frames = gct_find_frames(search->finder, mapping, offset, unnamed);
        places = (const void *)frames->data;
        count = frames->len;
    }
    uint64_t caller = gct_write_chain(&search->writer, places + 1, count - 1, event->time_ns);
    const char *name =
        gct_write_frame(&search->writer, call->method, places, caller, event->time_ns);
    g_hash_table_insert(search->calls, g_memdup2(&call->method, sizeof call->method), (void *)name);
}

static void add_site(const struct search *search, const struct gct_event *definition)
{
    struct gct_native_names *names = search->names;
    const struct gct_native_site_fields *site = &definition->as.native_site;
    const char *call = g_hash_table_lookup(search->calls, &site->method);
    if (!call)
        return;
    struct gct_event event = {.kind = GCT_EV_type_name, .time_ns = definition->time_ns};
    event.as.type_name.vtable = site->vtable;
    event.as.type_name.name.text = gct_native_names_keep(
        names, g_strdup_printf("%s (%s%s)", call, site->kind.text, site->batched ? ", batch" : ""));
    g_array_append_val(names->events, event);
}

static void name_definition(const struct gct_event *event, void *search)
{
    if (event->kind == GCT_EV_native_frame)
        add_frame(search, event);
    else
        add_site(search, event);
}

void gct_name_calls(gct_reader *reader, gct_address_space *space, gct_frame_finder *finder,
                    struct gct_native_names *names)
{
    g_autoptr(GHashTable) calls = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct search search = {space, finder, names,
                            gct_frame_writer_begin(names, GCT_FIRST_CALLER_ID), calls};
    static const enum gct_kind kinds[] = {GCT_EV_native_frame, GCT_EV_native_site, GCT_EV_NONE};
    gct_for_each_event(reader, kinds, name_definition, &search);
    gct_frame_writer_end(&search.writer);
}
