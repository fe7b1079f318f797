/* The names of the types, methods, threads and phases in a trace, and the frames of its stacks.
 *
 * Events refer to these things by an id, such as the address of a vtable, and a name event defines
 * the id. A runtime may reuse an id, so each look-up also takes an entry; see definitions.h.
 *
 * Texts are interned: equal texts are the same pointer, valid until the names are freed.
 *
 * A look-up may fill in a table, so only one thread at a time may use the same names. */
#ifndef GCT_TRACE_NAMES_H
#define GCT_TRACE_NAMES_H

#include "trace/site_types.h"

typedef struct gct_names gct_names;

enum gct_name_space {
    GCT_NAMES_TYPE,
    GCT_NAMES_METHOD,
    GCT_NAMES_THREAD,
    GCT_NAMES_PHASE,
    GCT_NAME_SPACES
};

/* Returns the names of a whole trace. What `naming` points to must outlive them. */
gct_names *gct_names_load(gct_reader *reader, const struct gct_naming *naming);
void gct_names_free(gct_names *names);

/* What an update means for the answers that were given before it, about the entries before it. */
enum gct_names_change {
    GCT_NAMES_SAME,
    /* An id or a frame that had no name, or a type that had no role, may now have one. */
    GCT_NAMES_ADDED,
    /* Any answer may now differ. For example, a lambda takes the full name of its method, and
     * "util.c" becomes "net/util.c" when a second such file appears. Sums that are kept by stack or
     * by vtable must be grouped again. Earlier texts and locations stay valid. */
    GCT_NAMES_REVISED
};

/* For a growing trace, begin with empty names and update them once for each instalment. They then
 * equal what gct_names_load would give for the trace so far. An update takes time in proportion to
 * the new names, unless it revises old ones, and reads no executable file a second time.
 *
 * Unless the names stay the same, zero any struct gct_recent_types, and do not rely on an earlier
 * `last_entry`, or on an earlier answer from a function below that takes no id. */
gct_names *gct_names_new(const struct gct_naming *naming);
enum gct_names_change gct_names_update(gct_names *names, gct_reader *reader);

/* If a running program's files have been replaced, or are in another mount namespace, they are
 * read through /proc. This gives the process's id as we see it, in place of the trace's. */
void gct_names_set_process(gct_names *names, int pid);

/* Whether the trace names anything of this sort. */
bool gct_names_any(const gct_names *names, enum gct_name_space space);

/* Returns the name as the trace has it, even for a method that a compiler has generated. */
struct gct_name gct_names_find(const gct_names *names, enum gct_name_space space, uint64_t id,
                               uint64_t entry);

/* A cache in front of gct_names_find, for a consumer that looks up the type of nearly every event.
 * It must be zeroed before use, and the entries of its look-ups must not decrease. */
struct gct_recent_types {
    struct gct_recent_type {
        uint64_t vtable;
        struct gct_name name;
    } slots[4096];
};

static inline const char *gct_recent_type(struct gct_recent_types *types, const gct_names *names,
                                          uint64_t vtable, uint64_t entry)
{
    struct gct_recent_type *recent =
        &types->slots[(vtable * 0x9e3779b97f4a7c15U >> 32) % G_N_ELEMENTS(types->slots)];
    if (recent->vtable != vtable || entry >= recent->name.last_entry)
        *recent =
            (struct gct_recent_type){vtable, gct_names_find(names, GCT_NAMES_TYPE, vtable, entry)};
    return recent->name.text;
}

/* Returns what the id of a method or a line means to the user, or NULL if it has no name. */
const struct gct_location *gct_names_location(const gct_names *names, uint64_t id, uint64_t entry);

/* The same, for a method's name as gct_names_find returns it. */
const struct gct_location *gct_names_location_named(const gct_names *names, const char *method);

/* Replaces the id with that of the frame into which it was inlined. Returns false if there is none.
 * In a damaged trace the ids may form a cycle. */
bool gct_names_leave_inlined(const gct_names *names, uint64_t *id);

/* Finds the innermost frame of a stack that is not plumbing. Returns false if the trace does not
 * define the stack. A chain of callers never forms a cycle, even in a damaged trace. */
bool gct_names_frame(const gct_names *names, uint64_t stack, struct gct_frame *frame);

/* Returns the stack's site (see sites.h), or NULL if the trace does not define or name it. */
const struct gct_location *gct_site_location(const gct_names *names, uint64_t stack);

/* Returns the rank of the frames that have this name or this function. */
enum gct_site_rank gct_names_rank(const gct_names *names, const char *frame);

/* Whether the pattern at this index of the naming's `skipped` matches any frame. */
bool gct_names_have_skipped(const gct_names *names, size_t index);

/* Finds the names that the user means by `wanted`, and returns whether there are any. It adds their
 * texts to the set `texts`, and their ids to `ids`. If some name is exactly `wanted`, no other name
 * counts. Otherwise `wanted` is a pattern, as name_pattern.h describes. */
bool gct_names_search(const gct_names *names, enum gct_name_space space, const char *wanted,
                      GHashTable *texts, GArray *ids);

/* Some collectors know no types. In their traces, the site that allocates an object serves as its
 * type. The first function says whether that holds for any types, and the second whether it holds
 * for all, because no language has named any. */
bool gct_types_have_sites(const gct_names *names);
bool gct_types_are_sites(const gct_names *names);

/* `type` must be a text from these names. The site is NULL unless the type is named after it. */
struct gct_type_site gct_site_of_type(const gct_names *names, const char *type);

/* This also finds the site if a language has given the objects of that site a type's name. */
struct gct_type_site gct_site_of_vtable(const gct_names *names, uint64_t vtable);

/* Returns the role that the trace states for a type, if any. */
enum gct_role gct_role_of_type(const gct_names *names, const char *type);

/* Whether the names of native calls were looked up in this machine's files. That happens when the
 * trace lacks them, because `record` appends them only after the program has ended. */
bool gct_names_are_looked_up(const gct_names *names);

/* Returns the set of enum gct_native_name_kinds that the trace itself lacks. */
unsigned gct_names_lacking(const gct_names *names);

/* Visits the trace's `language`, `missing_names`, `native_module` and `native_frame` events, which
 * a pass over a growing trace would find only in the latest instalment. */
void gct_for_each_kept_event(const gct_names *names, const enum gct_kind *kinds,
                             void (*visit)(const struct gct_event *event, void *data), void *data);

/* Visits the events that stand in for those which `record` would have appended for native calls and
 * CPU samples. There are none if the trace has its own. `kinds` ends with GCT_EV_NONE. */
void gct_for_each_looked_up_name(const gct_names *names, const enum gct_kind *kinds,
                                 void (*visit)(const struct gct_event *event, void *data),
                                 void *data);

/* Returns the message from src/symbols about a file that gave no names, or NULL after the last. */
const char *gct_names_problem(const gct_names *names, size_t index);

#endif
