/* The inventory lists what the runtime has loaded, started and compiled.
 *
 * An item is something that has an id and a lifetime, such as an assembly or a thread. If the
 * runtime reuses an id, that begins a new item. Classes, vtables and code are only counted. */
#ifndef GCT_ANALYZE_PROFILE_INVENTORY_H
#define GCT_ANALYZE_PROFILE_INVENTORY_H

#include <gctrail/read.h>
#include <glib.h>

enum gct_item_kind {
    GCT_IMAGES,
    GCT_ASSEMBLIES,
    GCT_DOMAINS,
    GCT_CONTEXTS,
    GCT_THREADS,
    GCT_ITEM_KINDS
};

struct gct_item {
    uint64_t id;         /* for a thread, the id that its events carry */
    uint64_t related_id; /* for a context, its domain; for a thread, the runtime's own id for it */
    const char *name;    /* or NULL */
    uint64_t since_ns;
    uint64_t until_ns; /* valid if `has_ended` */
    bool has_ended;
};

struct gct_inventory {
    GPtrArray *items[GCT_ITEM_KINDS];   /* of struct gct_item, in the order in which they began */
    GHashTable *latest[GCT_ITEM_KINDS]; /* the latest item with each id */
    GStringChunk *texts;
    uint64_t classes;
    uint64_t vtables;
    uint64_t compiled_methods;
    uint64_t compiled_bytes;
    uint64_t helpers; /* pieces of code that the runtime generated for itself */
    uint64_t helper_bytes;
};

void gct_inventory_init(struct gct_inventory *inventory);
void gct_inventory_clear(struct gct_inventory *inventory);

/* Takes an event, and ignores it if it is of another kind. Compiled code is counted only if
 * `counts_code` is true. */
void gct_inventory_add(struct gct_inventory *inventory, const struct gct_event *event,
                       bool counts_code);

#endif
