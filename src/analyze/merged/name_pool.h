/* The names of types, frames and stacks, copied out of their traces so that they can be compared
 * across traces.
 *
 * A trace words some names by what else it holds: a file has as many folders as tell it from the
 * trace's other files, and a lambda has its method's parameters only if the trace names exactly one
 * such method. A pool therefore keeps each name in its parts. When it has the names of all traces,
 * it gives each its *common* form, which is how a single trace of all that code would word it.
 *
 * One source file has another path in each release or checkout. So files of the same name count as
 * one, and only the folders that some trace needs to tell its own files apart make a difference.
 *
 * A type or a frame that has only an address means nothing outside its process, so its name belongs
 * to that process. Likewise, an offset in a file belongs to one build of that file. Everything in a
 * pool is interned, and so is compared by address. */
#ifndef GCT_ANALYZE_MERGED_NAME_POOL_H
#define GCT_ANALYZE_MERGED_NAME_POOL_H

#include "trace/processes.h"

struct gct_pooled_name {
    /* A type has only a name here, unless `kind` is set. */
    struct gct_location location;
    /* If a type is named after its site, `location` is that site, and this is the rest of the name.
     * The common form has the whole name. */
    const char *kind;
    bool is_type_of_site;              /* see gct_site_of_type */
    const struct gct_process *process; /* NULL unless the name is an address */
    const char *build_id; /* NULL unless the name is an offset in a file that has one */
    uint32_t index;

    /* gct_name_pool_settle sets these. `own` is the common form with the name's own path. `alike`
     * is one common form for all the names that agree in their text, file, line and process, and so
     * look the same in a row. */
    const struct gct_pooled_name *own;
    const struct gct_pooled_name *common;
    const struct gct_pooled_name *alike;
};

/* The empty stack is NULL. */
struct gct_pooled_stack {
    const struct gct_pooled_stack *caller;
    const struct gct_pooled_name *frame; /* the innermost one; NULL if it is unknown */
    uint32_t index;
    const struct gct_pooled_stack *alike; /* gct_name_pool_settle sets this, as for a name */
};

typedef struct gct_name_pool {
    GPtrArray *names;  /* by index */
    GPtrArray *stacks; /* by index; a caller comes before its callees */

    /* The rest is private. */
    GStringChunk *texts;
    GHashTable *name_set;
    GHashTable *stack_set;
    GHashTable *frames;    /* see gct_pool_frame */
    GHashTable *build_ids; /* in the pool of one trace, by the base name of an executable file */
} gct_name_pool;

gct_name_pool *gct_name_pool_new(void);
void gct_name_pool_free(gct_name_pool *pool);

/* Tells the pool of one trace which builds of the executable files that trace ran. */
void gct_pool_note_builds(gct_name_pool *pool, const gct_names *names);

/* Each of these copies its argument, and returns NULL for NULL. A type is a text of `names`. */
const char *gct_pool_text(gct_name_pool *pool, const char *text);
const struct gct_pooled_name *gct_pool_location(gct_name_pool *pool,
                                                const struct gct_location *location);
const struct gct_pooled_name *gct_pool_type(gct_name_pool *pool, const gct_names *names,
                                            const char *type);

/* The same as gct_pool_location, but faster for a location that the pool's one trace has interned.
 */
const struct gct_pooled_name *gct_pool_frame(gct_name_pool *pool, const struct gct_location *frame);

const struct gct_pooled_stack *gct_pool_stack(gct_name_pool *pool,
                                              const struct gct_pooled_stack *caller,
                                              const struct gct_pooled_name *frame);

/* The copies of another pool's names and stacks, by their index there. */
typedef struct {
    const struct gct_pooled_name **names;
    const struct gct_pooled_stack **stacks;
} gct_pool_copies;

/* Copies everything from the pool of one trace, which `process` wrote. */
gct_pool_copies gct_name_pool_add(gct_name_pool *pool, const gct_name_pool *added,
                                  const struct gct_process *process);
void gct_pool_copies_clear(gct_pool_copies *copies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_pool_copies, gct_pool_copies_clear)

/* Decides the common forms. Call it once, after the last trace has been added. If a name has
 * several paths, its common form has the end that they share. `by_process` says that no row will
 * join two processes, and each name then keeps its path. */
void gct_name_pool_settle(gct_name_pool *pool, bool by_process);

/* Whether some function has a line in one of the pool's names, and not even a file in another. */
bool gct_has_mixed_lines(const gct_name_pool *pool);

#endif
