/* Snapshot metadata: the names of the types, fields and roots that a trace's snapshots refer to.
 *
 * All snapshots of a trace share one metadata object. So a type has the same number in each of
 * them, and two names from here are equal exactly if they are the same pointer. */
#ifndef GCT_ANALYZE_HEAP_METADATA_H
#define GCT_ANALYZE_HEAP_METADATA_H

#include "trace/driver.h"
#include "trace/root_catalogue.h"

typedef struct gct_snapshot_metadata gct_snapshot_metadata;

struct gct_root {
    const char *kind;     /* such as "static" */
    const char *name;     /* such as "static Hub.Instance" */
    const char *variable; /* such as "Hub.Instance"; NULL if the root's slot has no name */
    uint32_t object;      /* the object that the root points to, as numbered in its graph */
    enum gct_root_strength strength;
    bool pins;
    bool is_stack;
    bool may_be_stack; /* the trace does not say whether it is the stack of a coroutine */
    bool is_finalizer_queue;
    bool is_static;      /* a global variable of any sort */
    bool is_variable;    /* one that the program's language has named, as in "log in (app)" */
    bool is_ambiguous;   /* see ambiguous.h */
    bool is_bookkeeping; /* the runtime's own; see trace/root_catalogue.h */
};

/* To read the metadata, run its consumer. Then, after that pass, call gct_metadata_complete. */
gct_snapshot_metadata *gct_metadata_new(const struct gct_context *context);
struct gct_consumer gct_metadata_consumer(gct_snapshot_metadata *metadata);
void gct_metadata_complete(gct_snapshot_metadata *metadata);
void gct_metadata_free(gct_snapshot_metadata *metadata);

/* A program reuses addresses, so the meaning of one depends on the time. The look-ups below answer
 * for the snapshot that lies between these entries. */
void gct_metadata_select(gct_snapshot_metadata *metadata, uint64_t first_entry,
                         uint64_t last_entry);

/* Describes the root of a `snapshot_root` event. The caller fills in `object`. */
struct gct_root gct_metadata_root(gct_snapshot_metadata *metadata, const struct gct_event *event);

/* Describes a root that the trace does not show; see stale_roots.h. */
struct gct_root gct_metadata_guessed_root(gct_snapshot_metadata *metadata);

/* Returns the number of the vtable's type. Vtables with the same name are one type. A vtable that
 * has no name is named by its address. */
uint32_t gct_metadata_type(gct_snapshot_metadata *metadata, uint64_t vtable);
uint32_t gct_metadata_type_count(const gct_snapshot_metadata *metadata);
const char *gct_metadata_type_name(const gct_snapshot_metadata *metadata, uint32_t type);

/* Whether the type stands for whole free lists that the program took; see struct gct_type_site. */
bool gct_metadata_is_batch(const gct_snapshot_metadata *metadata, uint32_t type);

/* Whether the type's objects are the runtime's own; see trace/root_catalogue.h. The second function
 * serves an analysis that has no snapshots. */
bool gct_metadata_is_bookkeeping(const gct_snapshot_metadata *metadata, uint32_t type);
bool gct_is_bookkeeping_type(const struct gct_context *context, const char *type_name);

bool gct_metadata_has_fields(const gct_snapshot_metadata *metadata);

/* Returns NULL if the field has no name. */
const char *gct_metadata_field(const gct_snapshot_metadata *metadata, uint64_t vtable,
                               uint64_t offset);

/* Returns what stands in for a field on the step from a weak table's key to its value. The table is
 * named by its holder, in up to two parts that are joined with a dot. Both may be NULL. */
const char *gct_metadata_weak_table(gct_snapshot_metadata *metadata, const char *holder,
                                    const char *field);

#endif
