/* A table of the methods of a trace, with one record for each.
 *
 * Events refer to a method by an id. A runtime may give one method several ids, and may reuse an id
 * for another method, so an id is looked up together with the entry of its event. Anything else
 * that appears as a frame of a stack, such as a native function or a type, gets a record by its
 * name. */
#ifndef GCT_ANALYZE_PROFILE_METHODS_H
#define GCT_ANALYZE_PROFILE_METHODS_H

#include "base/numbering.h"
#include "trace/sites.h"

#define GCT_METHOD_CACHE_SLOTS 16384U

struct gct_method {
    const char *name; /* the id in hex, if the trace gives no name */
    uint32_t index;   /* in the table's `all` */
    enum gct_site_rank rank;
    const struct gct_location *location; /* NULL unless gct_method_of_location made the record */

    /* The call tracker keeps these up to date. */
    uint64_t calls;
    uint64_t unwinds;  /* the calls that an exception ended */
    uint64_t self_ns;  /* the time for which the method was the innermost call */
    uint64_t total_ns; /* the time for which it had a call open, so recursion counts only once */
};

/* Returns the name without the line that it may include. */
static inline const char *gct_function_name(const struct gct_method *method)
{
    return method->location ? method->location->function : method->name;
}

/* A method has time but no calls if its only call began before the scope. */
static inline bool gct_was_called(const struct gct_method *method)
{
    return method->calls > 0 || method->total_ns > 0;
}

struct gct_cached_method {
    uint64_t id;
    uint64_t until_entry; /* the id means this method before this entry; 0 in an unused slot */
    struct gct_method *method;
};

struct gct_methods {
    const gct_names *names;
    GPtrArray *all; /* of struct gct_method, in the order in which they were first looked up */

    /* The rest is private. */
    bool keeps_ids_apart;
    GHashTable *by_name_and_id;
    GStringChunk *texts;
    gct_keyed_array by_name_address; /* of pointers to methods; also by location */
    struct gct_cached_method cache[GCT_METHOD_CACHE_SLOTS];
};

/* Methods that have the same name share one record, unless `keeps_ids_apart` is true. */
struct gct_methods *gct_methods_new(const gct_names *names, bool keeps_ids_apart);
void gct_methods_free(struct gct_methods *methods);

/* Returns the record with this name, and adds it if it is new. The name is copied. */
struct gct_method *gct_method_named(struct gct_methods *methods, const char *name);

/* Works like gct_method_named, but is faster because it remembers the address of the name. The text
 * at that address must not change while the table is in use. */
struct gct_method *gct_method_at(struct gct_methods *methods, const char *name);

/* Returns the record of one line of a method, and adds it if it is new. The location must outlive
 * the table. Several such records may have the same name. */
struct gct_method *gct_method_of_location(struct gct_methods *methods,
                                          const struct gct_location *location);

static inline struct gct_cached_method *gct_method_cache_slot(struct gct_methods *methods,
                                                              uint64_t id)
{
    return &methods->cache[(id * 0x9e3779b97f4a7c15U >> 32) % GCT_METHOD_CACHE_SLOTS];
}

struct gct_method *gct_find_uncached_method(struct gct_methods *methods, uint64_t id,
                                            uint64_t entry);

/* Returns the method that `id` means at `entry`. The entry must not be lower than in the previous
 * call, because the cache does not know from which entry on a name holds. */
static inline struct gct_method *gct_find_method(struct gct_methods *methods, uint64_t id,
                                                 uint64_t entry)
{
    const struct gct_cached_method *cached = gct_method_cache_slot(methods, id);
    return cached->id == id && entry < cached->until_entry
               ? cached->method
               : gct_find_uncached_method(methods, id, entry);
}

enum gct_method_order { GCT_BY_TOTAL_TIME, GCT_BY_SELF_TIME, GCT_BY_CALLS };

/* Sorts an array of struct gct_method, highest first. Equal methods keep their order. */
void gct_sort_methods(GPtrArray *methods, enum gct_method_order order);

/* Returns a new array of the methods that were called, in the order of `all`. */
GPtrArray *gct_called_methods(const struct gct_methods *methods);

#endif
