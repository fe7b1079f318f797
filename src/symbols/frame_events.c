/* Writes the events of frames, and of equal chains only once; see frame_events.h. */
#include "symbols/frame_events.h"

#include <gctrail/read.h>
#include <inttypes.h>
#include <string.h>

struct gct_frame_writer gct_frame_writer_begin(struct gct_native_names *names, uint64_t first_id)
{
    return (struct gct_frame_writer){
        names, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), first_id};
}

void gct_frame_writer_end(struct gct_frame_writer *writer)
{
    g_hash_table_unref(writer->written);
}

void gct_write_frame(struct gct_frame_writer *writer, uint64_t id,
                     const struct gct_source_place *place, uint64_t caller, uint64_t time_ns)
{
    struct gct_native_names *names = writer->names;
    const char *file = place->file ? place->file : "";
    const char *name = gct_native_names_keep(
        names, place->line > 0 ? g_strdup_printf("%s" GCT_PLACE_SEPARATOR "%s:%d", place->function,
                                                 basename(file), place->line)
                               : g_strdup(place->function));
    const struct gct_event events[] = {
        {.kind = GCT_EV_method_name,
         .time_ns = time_ns,
         .as.method_name = {.method = id, .name.text = name}},
        {.kind = GCT_EV_source_line,
         .time_ns = time_ns,
         .as.source_line = {.frame = id,
                            .method = id,
                            .file.text = g_string_chunk_insert_const(names->texts, file),
                            .line = (uint64_t)MAX(place->line, 0),
                            .start_line = (uint64_t)MAX(place->start_line, 0),
                            .role = place->role}},
        {.kind = GCT_EV_inlined_in,
         .time_ns = time_ns,
         .as.inlined_in = {.method = id, .caller = caller}},
    };
    g_array_append_vals(names->events, events, caller ? 3 : 2);
}

uint64_t gct_write_chain(struct gct_frame_writer *writer, const struct gct_source_place *places,
                         size_t count, uint64_t time_ns)
{
    uint64_t caller = 0;
    while (count-- > 0) {
        const struct gct_source_place *place = &places[count];
        char *key =
            g_strdup_printf("%" PRIx64 " %d %d %d %s\n%s", caller, (int)place->role, place->line,
                            place->start_line, place->file ? place->file : "", place->function);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->written, key));
        if (number == 0) {
            number = g_hash_table_size(writer->written) + 1;
            g_hash_table_insert(writer->written, g_steal_pointer(&key), GUINT_TO_POINTER(number));
            gct_write_frame(writer, writer->first_id + number, place, caller, time_ns);
        }
        g_free(key);
        caller = writer->first_id + number;
    }
    return caller;
}
