/* A location is what a frame means to the user: a function as its author would call it, the line if
 * that is known, and whose code it is. Locations and their texts are interned, so they are compared
 * by address. */
#ifndef GCT_TRACE_LOCATION_H
#define GCT_TRACE_LOCATION_H

#include <gctrail/site_rank.h>
#include <glib.h>
#include <stdint.h>

struct gct_location {
    /* What a table of sites shows. For code on libgc this includes the line, as in "parse at
     * lexer.c:12", and for a managed method it is the same as `function`. */
    const char *name;
    const char *function;
    const char *stem; /* the function without its parameters and generic arguments */
    const char *text; /* what gct_location_text returns */
    const char *file; /* the path as the compiler recorded it, or NULL */
    /* The base name, after as many folders as tell it from the trace's other files. */
    const char *short_file;
    /* For generated code, this is its method's name without parameters. That is also its `function`
     * if the trace does not name the method, or names several that it could be. */
    const char *written;
    uint32_t line;       /* 0 if it is unknown */
    uint32_t start_line; /* of the function, or 0 */
    enum gct_role role;  /* never GCT_ROLE_UNSTATED */
    /* The compiler has moved this part of `function` into a method of its own, as it does with a
     * lambda or with the body of an async method. */
    bool is_generated;
    bool has_overloads; /* the trace names several methods that `written` could be */
    /* This plumbing resumes an async method. The frames beyond it are those of whatever completed
     * the awaited task, which did not call the method, so a stack ends here. */
    bool ends_stack;
};

static inline const char *gct_name_of(const struct gct_location *location)
{
    return location ? location->name : NULL;
}

static inline bool gct_is_same_line(const struct gct_location *a, const struct gct_location *b)
{
    return a && b ? a->name == b->name && a->file == b->file && a->line == b->line : a == b;
}

/* Whether a stack leaves `caller` out. `callee` is the frame inside it that is shown, or NULL. An
 * async method's own frame only starts its generated body, so showing both would look like
 * recursion. Once that frame is hidden, `callee` becomes NULL, so that it hides no other. */
static inline bool gct_hides_caller(const struct gct_location **callee,
                                    const struct gct_location *caller)
{
    if (caller->role == GCT_ROLE_PLUMBING)
        return true;
    if (!*callee || !(*callee)->is_generated || caller->is_generated ||
        caller->stem != (*callee)->stem)
        return false;
    *callee = NULL;
    return true;
}

/* Returns "function at file:line" with the short file, or only the function if the line is
 * unknown. The caller frees it. */
char *gct_location_text(const struct gct_location *location);

/* Returns the end of the path that has one more part than `end`, which may be NULL for none. */
const char *gct_longer_end(const char *path, const char *end);

/* How the names of a trace become locations. If it is all zeros, names stay as they are. */
struct gct_naming {
    /* For a method that a compiler has generated from part of another, this returns the other's
     * name without its parameters, which the caller frees. Otherwise it returns NULL. */
    char *(*find_written_method)(const char *method);
    bool (*is_plumbing)(const char *method);
    bool (*resumes_method)(const char *method); /* see `ends_stack` */
    /* The user's patterns for frames that are wrappers; see name_pattern.h. It ends with NULL. */
    char *const *skipped;
    /* If this is not NULL, the files that give native names are taken from it and left in it. */
    struct gct_binary_cache *binaries;
};

/* What the trace says about a frame. The texts must come from the table's `texts`. */
struct gct_frame_facts {
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t start_line;
    enum gct_role role;
};

typedef struct gct_locations gct_locations;

/* `texts` and the patterns must outlive the table. */
gct_locations *gct_locations_new(GStringChunk *texts, const struct gct_naming *naming);
void gct_locations_free(gct_locations *locations);

/* Tell the table of every frame before asking for a location. Generated code then gets the full
 * name of the method that it came from, and files of the same name are told apart. Returns true if
 * a location that was made before would now be different. */
bool gct_locations_announce(gct_locations *locations, struct gct_frame_facts facts);
const struct gct_location *gct_location_of(gct_locations *locations, struct gct_frame_facts facts);

/* The first forgets what has been announced, and the second which locations have been asked for.
 * The locations themselves stay valid, and one that comes out the same again keeps its address. */
void gct_locations_forget_frames(gct_locations *locations);
void gct_locations_forget_uses(gct_locations *locations);

/* Returns the rank of the locations that have this name or function. `text` need not be interned.
 */
enum gct_site_rank gct_locations_rank(const gct_locations *locations, const char *text);

/* Whether the pattern at this index of `skipped` has matched a location. */
bool gct_locations_have_skipped(const gct_locations *locations, size_t index);

#endif
