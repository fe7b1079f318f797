/* The names in a trace. Addresses and ids are reused, so each is looked up together with an entry:
 * it means what its latest definition up to there says, or failing that its first one. */
#ifndef GCT_ANALYZE_NAMES_H
#define GCT_ANALYZE_NAMES_H

#include <gctrail/read.h>
#include <glib.h>

typedef struct gct_names gct_names;

enum gct_name_space { GCT_NAMES_TYPE, GCT_NAMES_METHOD, GCT_NAMES_THREAD, GCT_NAME_SPACES };

/* Equal texts are the same pointer. The text holds from `first_entry` to `last_entry`. */
struct gct_name {
    const char *text; /* NULL if the trace has none */
    uint64_t first_entry;
    uint64_t last_entry;
};

struct gct_frame {
    uint64_t caller; /* a stack, or 0 */
    const char *method;
};

/* Reads the names, and leaves the reader rewound without a filter. */
gct_names *gct_names_load(gct_reader *reader);
void gct_names_free(gct_names *names);

struct gct_name gct_names_find(const gct_names *names, enum gct_name_space space, uint64_t id,
                               uint64_t entry);

/* Saves a search for nearly every event. It starts as zero, and entries must not go back. */
struct gct_recent_types {
    struct gct_recent_type {
        uint64_t vtable;
        struct gct_name name;
    } places[4096];
};

static inline const char *gct_recent_type(struct gct_recent_types *types, const gct_names *names,
                                          uint64_t vtable, uint64_t entry)
{
    struct gct_recent_type *recent =
        &types->places[(vtable * 0x9e3779b97f4a7c15U >> 32) % G_N_ELEMENTS(types->places)];
    if (recent->vtable != vtable || entry >= recent->name.last_entry)
        *recent =
            (struct gct_recent_type){vtable, gct_names_find(names, GCT_NAMES_TYPE, vtable, entry)};
    return recent->name.text;
}

/* The innermost frame of a stack. False if the trace does not define it. Following the callers
 * always ends. */
bool gct_names_frame(const gct_names *names, uint64_t stack, struct gct_frame *frame);

/* Adds the names that the user means by `wanted` to the set `texts`, and their ids to `ids`. An
 * exact match excludes all others; else letter case, a namespace, and a method's class and
 * signature do not count, and * and ? are wildcards. Returns whether there was any. */
bool gct_names_search(const gct_names *names, enum gct_name_space space, const char *wanted,
                      GHashTable *texts, GArray *ids);

/* What a type is where the collector has none: the objects that one call allocates. */
struct gct_type_site {
    const char *site;
    bool is_batched; /* the call takes whole free lists */
};

/* Whether the trace's types are such, so that every birth and live object has a site. */
bool gct_types_are_sites(const gct_names *names);
/* `type` is a text from these names. Any other has a NULL site. */
struct gct_type_site gct_site_of_type(const gct_names *names, const char *type);

/* Whether `record` has not added the native names, so that they come from this machine's files. */
bool gct_names_are_looked_up(const gct_names *names);
/* Each is a sentence that says why one of those files gave no names. NULL after the last. */
const char *gct_names_problem(const gct_names *names, size_t index);

bool gct_names_any(const gct_names *names, enum gct_name_space space);

#endif
