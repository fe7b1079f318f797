/* Matches the loads of vtables with the loads of their classes, which have the names. */
#include "read/mlpd/types.h"

#include <inttypes.h>

#define VTABLES_SINCE 15U

static void add_name(struct gct_mlpd_capture *capture, const struct gct_mlpd_note *note,
                     const char *name)
{
    gct_mlpd_derive(capture, note, GCT_EV_type_name,
                    (const gct_value[]){{.u = note->id}, {.text = name}}, 2);
}

/* If a vtable's class was never logged, its address serves as its name. Analyses show a nameless
 * vtable in the same way. */
static const char *address_as_name(struct gct_mlpd_capture *capture, uint64_t vtable)
{
    g_autofree char *name = g_strdup_printf("0x%" PRIx64, vtable);
    return g_string_chunk_insert(capture->texts->pdata[0], name);
}

void gct_mlpd_name_types(struct gct_mlpd_capture *capture, const GArray *notes)
{
    const struct gct_mlpd_note *all = (const void *)notes->data;
    /* A class address has the name from its latest load so far. Before its first load, it has the
     * name from that load. */
    g_autoptr(GHashTable) names = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) loads = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = notes->len; i-- > 0;) {
        void *id = (void *)&all[i].id;
        if (all[i].kind == GCT_EV_class_load)
            g_hash_table_insert(names, id, (void *)all[i].value.text);
        else if (all[i].kind == GCT_EV_vtable_load)
            g_hash_table_insert(loads, id, GUINT_TO_POINTER(g_hash_table_contains(loads, id)));
    }
    for (guint i = 0; i < notes->len; i++) {
        const struct gct_mlpd_note *note = &all[i];
        if (note->kind == GCT_EV_class_load) {
            g_hash_table_insert(names, (void *)&note->id, (void *)note->value.text);
            if (capture->layout.version < VTABLES_SINCE)
                add_name(capture, note, note->value.text);
        } else if (note->kind == GCT_EV_vtable_load) {
            const char *name = g_hash_table_lookup(names, &note->value.u);
            /* A reused address must get a name, or it would inherit the name of another vtable at
             * that address. */
            bool is_reused = g_hash_table_lookup(loads, &note->id) != NULL;
            if (name || is_reused)
                add_name(capture, note, name ? name : address_as_name(capture, note->id));
        }
    }
}
