/* What the runtime has loaded, started and compiled. An id that is used again is another item. */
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
    uint64_t id;    /* for a thread, that of its events */
    uint64_t other; /* a context's domain; the runtime's id for a thread */
    const char *name;
    uint64_t since_ns;
    uint64_t until_ns;
    bool has_ended;
};

struct gct_inventory {
    GPtrArray *items[GCT_ITEM_KINDS];   /* in the order in which they began */
    GHashTable *latest[GCT_ITEM_KINDS]; /* by id */
    GStringChunk *texts;
    uint64_t classes;
    uint64_t vtables;
    uint64_t compiled_methods;
    uint64_t compiled_bytes;
    uint64_t helpers;
    uint64_t helper_bytes;
};

void gct_inventory_init(struct gct_inventory *inventory);
void gct_inventory_clear(struct gct_inventory *inventory);

/* Takes any event, and ignores what is not its business. Only code is counted by the scope. */
void gct_inventory_add(struct gct_inventory *inventory, const struct gct_event *event,
                       bool is_in_time);

#endif
