/* The methods of a trace, each with one record whatever ids it has had. */
#ifndef GCT_ANALYZE_PROFILE_METHODS_H
#define GCT_ANALYZE_PROFILE_METHODS_H

#include "analyze/sites.h"

#define GCT_RECENT_METHODS 16384U

struct gct_method {
    const char *name; /* its id in hex, if the trace has none */
    uint32_t index;   /* in `all` */
    enum gct_site_rank rank;
    /* Kept by call_stacks.c. Time inside a call of the same method is not in the total again. */
    uint64_t calls;
    uint64_t unwinds;
    uint64_t self_ns;
    uint64_t total_ns;
};

/* It has time without calls if its one call began before the scope. */
static inline bool gct_was_called(const struct gct_method *method)
{
    return method->calls > 0 || method->total_ns > 0;
}

struct gct_methods {
    const gct_names *names;
    bool merges_namesakes;
    GPtrArray *all;
    GHashTable *by_key;
    GStringChunk *texts;
    struct gct_recent_method {
        uint64_t id;
        uint64_t until_entry; /* 0 if the place is unused */
        struct gct_method *method;
    } recent[GCT_RECENT_METHODS];
};

/* Unless it `merges_namesakes`, methods with one name and different ids are kept apart. */
struct gct_methods *gct_methods_new(const gct_names *names, bool merges_namesakes);
void gct_methods_free(struct gct_methods *methods);

struct gct_method *gct_method_named(struct gct_methods *methods, const char *name);
struct gct_method *gct_find_method_slowly(struct gct_methods *methods, uint64_t id, uint64_t entry);

static inline struct gct_recent_method *gct_recent_method(struct gct_methods *methods, uint64_t id)
{
    return &methods->recent[(id * 0x9e3779b97f4a7c15U >> 32) % GCT_RECENT_METHODS];
}

/* Entries must not go back from one call to the next. */
static inline struct gct_method *gct_find_method(struct gct_methods *methods, uint64_t id,
                                                 uint64_t entry)
{
    const struct gct_recent_method *recent = gct_recent_method(methods, id);
    return recent->id == id && entry < recent->until_entry
               ? recent->method
               : gct_find_method_slowly(methods, id, entry);
}

#endif
