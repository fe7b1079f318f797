/* Looks up the address of each native_frame event; see call_names.h. */
#include "symbols/call_names.h"

#include "symbols/each_event.h"
#include "symbols/frame_events.h"

#include <inttypes.h>
#include <string.h>

struct gct_call_search {
    gct_address_space *space;
    gct_frame_finder *finder;
    struct gct_frame_writer writer;
};

gct_call_search *gct_call_search_new(gct_address_space *space, gct_frame_finder *finder,
                                     struct gct_native_names *names)
{
    gct_call_search *search = g_new(gct_call_search, 1);
    *search = (gct_call_search){space, finder, gct_frame_writer_begin(names, GCT_FIRST_CALLER_ID)};
    return search;
}

void gct_call_search_free(gct_call_search *search)
{
    gct_frame_writer_end(&search->writer);
    g_free(search);
}

static void name_call(const struct gct_event *event, void *data)
{
    gct_call_search *search = data;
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
    gct_write_frame(&search->writer, call->method, places, caller, event->time_ns);
}

void gct_name_calls(gct_call_search *search, gct_reader *reader)
{
    static const enum gct_kind kinds[] = {GCT_EV_native_frame, GCT_EV_NONE};
    gct_for_each_event(reader, kinds, name_call, search);
}
