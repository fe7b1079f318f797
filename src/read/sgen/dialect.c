/* The table of the entries in every dialect, and the look-ups in it. */
#include "read/sgen/dialect.h"

#include "event/vocabulary.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

const char *const gct_sgen_dialect_words[] = {"2012", "3.0.4", "3.0.7", "2013", "3.4", "2014",
                                              "4.0",  "4.2",   "4.4",   "v1",   "v2",  NULL};

struct row {
    enum gct_kind kind;
    enum gct_sgen_dialect first;
    enum gct_sgen_dialect last;
    bool is_landmark;
    const char *fields;
};

#define LANDMARK(kind, first, last, fields)                            \
    {                                                                  \
        GCT_EV_##kind, GCT_SGEN_##first, GCT_SGEN_##last, true, fields \
    }
#define DETAIL(kind, first, last, fields)                               \
    {                                                                   \
        GCT_EV_##kind, GCT_SGEN_##first, GCT_SGEN_##last, false, fields \
    }
#define CARDS " total_major_cards:64 marked_major_cards:64 total_los_cards:64 marked_los_cards:64"

/* Dialects added and removed entries, but never changed their order. So an entry's id is the index
 * of its row among the rows of its dialect. A field's type follows from the type of the common
 * event's field, and :64 marks a wide integer. */
/* clang-format off */
static const struct row rows[] = {
    LANDMARK(collection,                  2012,  2012, "index generation"),
    LANDMARK(collection_force,            2013,  4_0,  "generation"),
    LANDMARK(collection_requested,        4_2,   V2,   "generation requested_size force"),
    LANDMARK(collection_begin,            3_0_4, V2,   "index generation"),
    LANDMARK(collection_end,              3_0_4, 2014, "index generation"),
    LANDMARK(collection_end,              4_0,   V2,
             "index generation num_scanned_objects:64 num_unique_scanned_objects:64"),
    LANDMARK(concurrent_start,            2014,  V2,   ""),
    LANDMARK(concurrent_update_finish,    2014,  2014, ""),
    LANDMARK(concurrent_update,           4_0,   V2,   ""),
    LANDMARK(concurrent_finish,           4_0,   V2,   ""),
    LANDMARK(sweep_begin,                 4_2,   V2,   "generation full_sweep"),
    LANDMARK(sweep_end,                   4_2,   V2,   "generation full_sweep"),
    LANDMARK(world_stopping,              2014,  4_0,  "timestamp:64"),
    LANDMARK(world_stopping,              4_2,   V2,   "generation timestamp:64 thread"),
    LANDMARK(world_stopped,               2014,  4_0,  "timestamp:64" CARDS),
    LANDMARK(world_stopped,               4_2,   V2,   "generation timestamp:64" CARDS),
    LANDMARK(world_restarting,            2014,  V2,   "generation timestamp:64" CARDS),
    LANDMARK(world_restarted,             2014,  V2,   "generation timestamp:64"),
    DETAIL(block_alloc,                   4_2,   V2,   "addr size"),
    DETAIL(block_free,                    4_2,   V2,   "addr size"),
    DETAIL(block_set_state,               4_2,   V2,   "addr size old new_"),
    LANDMARK(mark_start,                  4_2,   V2,   "generation"),
    LANDMARK(mark_end,                    4_2,   V2,   "generation"),
    LANDMARK(reclaim_start,               4_2,   V2,   "generation"),
    LANDMARK(reclaim_end,                 4_2,   V2,   "generation"),
    DETAIL(alloc,                         2012,  4_0,  "obj vtable size"),
    DETAIL(alloc,                         4_2,   V2,   "obj vtable size provenance"),
    DETAIL(copy,                          2012,  V2,   "from to vtable size"),
    DETAIL(pin_stage,                     4_0,   V2,   "addr_ptr addr"),
    DETAIL(cement_stage,                  4_2,   V2,   "addr"),
    DETAIL(pin,                           2012,  V2,   "obj vtable size"),
    DETAIL(mark,                          2012,  V2,   "obj vtable size"),
    DETAIL(scan_begin,                    3_0_7, V2,   "obj vtable size"),
    DETAIL(scan_vtype_begin,              3_0_7, V2,   "obj size"),
    DETAIL(scan_process_reference,        4_0,   V2,   "obj ptr value"),
    DETAIL(scan_stack,                    4_2,   V2,   "thread stack_start stack_end skip_reason"),
    DETAIL(wbarrier,                      2012,  V2,   "ptr value value_vtable"),
    DETAIL(global_remset,                 2012,  V2,   "ptr value value_vtable"),
    DETAIL(ptr_update,                    2012,  V2,   "ptr old_value new_value vtable size"),
    DETAIL(cleanup,                       2012,  V2,   "ptr vtable size"),
    DETAIL(empty,                         2012,  V2,   "start size"),
    LANDMARK(thread_suspend,              2012,  V2,   "thread stopped_ip"),
    LANDMARK(thread_restart,              2012,  V2,   "thread"),
    LANDMARK(thread_register,             2012,  V2,   "thread"),
    LANDMARK(thread_unregister,           2012,  V2,   "thread"),
    DETAIL(missing_remset,                2012,  V2,
           "obj obj_vtable offset value value_vtable value_pinned"),
    DETAIL(alloc_pinned,                  2012,  4_0,  "obj vtable size"),
    DETAIL(alloc_pinned,                  4_2,   V2,   "obj vtable size provenance"),
    DETAIL(alloc_degraded,                2012,  4_0,  "obj vtable size"),
    DETAIL(alloc_degraded,                4_2,   V2,   "obj vtable size provenance"),
    DETAIL(card_scan,                     3_0_4, V2,   "start size"),
    DETAIL(cement,                        3_0_4, V2,   "obj vtable size"),
    LANDMARK(cement_reset,                3_0_4, V2,   ""),
    DETAIL(dislink_add,                   4_4,   V2,   "link obj track"),
    DETAIL(dislink_update,                3_0_4, 2013, "link obj track"),
    DETAIL(dislink_update,                3_4,   4_2,  "link obj track staged"),
    DETAIL(dislink_update,                4_4,   V2,   "link obj track"),
    DETAIL(dislink_remove,                4_4,   V2,   "link track"),
    DETAIL(dislink_update_staged,         3_4,   4_2,  "link obj track index"),
    DETAIL(dislink_process_staged,        3_4,   4_2,  "link obj index"),
    LANDMARK(domain_unload_begin,         3_4,   V2,   "domain"),
    LANDMARK(domain_unload_end,           3_4,   V2,   "domain"),
    DETAIL(gray_enqueue,                  2014,  V2,   "queue cursor value"),
    DETAIL(gray_dequeue,                  2014,  V2,   "queue cursor value"),
    DETAIL(mod_union_remset,              4_4,   V2,   "obj ptr value value_vtable"),
    LANDMARK(major_card_table_scan_start, V1,    V2,   "timestamp:64 mod_union"),
    LANDMARK(major_card_table_scan_end,   V1,    V2,   "timestamp:64 mod_union"),
    LANDMARK(los_card_table_scan_start,   V1,    V2,   "timestamp:64 mod_union"),
    LANDMARK(los_card_table_scan_end,     V1,    V2,   "timestamp:64 mod_union"),
    LANDMARK(finish_gray_stack_start,     V1,    V2,   "timestamp:64 generation"),
    LANDMARK(finish_gray_stack_end,       V1,    V2,   "timestamp:64 generation"),
    LANDMARK(worker_finish,               V1,    V2,   "timestamp:64 forced"),
    LANDMARK(evacuating_blocks,           V1,    V2,   "block_size"),
    LANDMARK(concurrent_sweep_end,        V1,    V2,   "timestamp:64"),
    LANDMARK(header,                      V1,    V2,   "check:64 version ptr_size little_endian"),
    LANDMARK(pin_stats,                   V1,    V2,
             "objects_pinned_in_nursery bytes_pinned_in_nursery objects_pinned_in_major "
             "bytes_pinned_in_major"),
    LANDMARK(worker_finish_stats,         V2,    V2,
             "worker_index generation forced major_scan:64 los_scan:64 work_time:64"),
    LANDMARK(collection_end_stats,        V2,    V2,   "major_scan:64 los_scan:64 finish_stack:64"),
    DETAIL(ephemeron_ref,                 V2,    V2,   "list key value"),
};
/* clang-format on */

/* If a dialect lacks the first kind of a pair, it logged the second on the same occasion. */
static const enum gct_kind substitutes[][2] = {
    {GCT_EV_collection, GCT_EV_collection_begin},
    {GCT_EV_collection_begin, GCT_EV_collection},
    {GCT_EV_concurrent_update, GCT_EV_concurrent_update_finish},
    {GCT_EV_concurrent_finish, GCT_EV_concurrent_update_finish},
    {GCT_EV_dislink_add, GCT_EV_dislink_update},
    {GCT_EV_dislink_remove, GCT_EV_dislink_update},
};

static enum gct_sgen_type type_in(enum gct_sgen_dialect dialect, enum gct_field_type type)
{
    if (type == GCT_FIELD_ADDR || type == GCT_FIELD_VTABLE)
        return GCT_SGEN_POINTER;
    if (type == GCT_FIELD_I64 || dialect < GCT_SGEN_4_2)
        return GCT_SGEN_INT;
    return type == GCT_FIELD_FLAG ? GCT_SGEN_FLAG : GCT_SGEN_SIZE;
}

static void fill_shape(enum gct_sgen_dialect dialect, const struct row *row, unsigned id,
                       struct gct_sgen_shape *shape)
{
    struct gct_schema schema;
    gct_built_in_schema(row->kind, &schema);
    *shape = (struct gct_sgen_shape){
        .dialect = dialect, .id = id, .kind = row->kind, .is_landmark = row->is_landmark};
    for (const char *word = row->fields; *word; word += strspn(word, " ")) {
        struct gct_sgen_field *field = &shape->fields[shape->field_count++];
        size_t length = strcspn(word, ": ");
        memcpy(field->name, word, length);
        int index = gct_schema_find_field(&schema, field->name);
        assert(index >= 0);
        field->index = (unsigned)index;
        field->type =
            word[length] == ':' ? GCT_SGEN_LONG : type_in(dialect, schema.type.fields[index].type);
        word += strcspn(word, " ");
    }
}

/* Finds the dialect's row that has either this id or this kind. */
static bool find_shape(enum gct_sgen_dialect dialect, unsigned id, unsigned kind,
                       struct gct_sgen_shape *shape)
{
    unsigned place = 0;
    for (const struct row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        if (dialect < row->first || dialect > row->last)
            continue;
        if (place == id || row->kind == kind) {
            fill_shape(dialect, row, place, shape);
            return true;
        }
        place++;
    }
    return false;
}

bool gct_sgen_shape_of_id(enum gct_sgen_dialect dialect, unsigned id, struct gct_sgen_shape *shape)
{
    return find_shape(dialect, id, GCT_EV_NONE, shape);
}

bool gct_sgen_shape_of_kind(enum gct_sgen_dialect dialect, unsigned kind,
                            struct gct_sgen_shape *shape)
{
    if (find_shape(dialect, UINT_MAX, kind, shape))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(substitutes); i++) {
        if (substitutes[i][0] != kind || !find_shape(dialect, UINT_MAX, substitutes[i][1], shape))
            continue;
        struct gct_schema schema;
        gct_built_in_schema(kind, &schema);
        for (unsigned field = 0; field < shape->field_count; field++) {
            int index = gct_schema_find_field(&schema, shape->fields[field].name);
            shape->fields[field].index = index < 0 ? GCT_MAX_FIELDS : (unsigned)index;
        }
        return true;
    }
    return false;
}

bool gct_sgen_nearest_shape(enum gct_sgen_dialect dialect, unsigned kind,
                            struct gct_sgen_shape *shape)
{
    for (unsigned distance = 0; distance < GCT_SGEN_DIALECTS; distance++)
        if (gct_sgen_shape_of_kind(dialect + distance, kind, shape) ||
            (distance <= dialect && gct_sgen_shape_of_kind(dialect - distance, kind, shape)))
            return true;
    return false;
}

uint64_t gct_sgen_default_value(const struct gct_sgen_field *field, const struct gct_event *event)
{
    if (field->type != GCT_SGEN_LONG)
        return 0;
    if (strcmp(field->name, "timestamp") == 0)
        return event->time_ns / GCT_SGEN_NS_PER_TICK;
    /* Mono itself writes -1 when it has not counted the cards. */
    return g_str_has_suffix(field->name, "_cards") ? UINT64_MAX : 0;
}
