/* Attributes objects to the code that allocated them, at one of three grains: the site, its line,
 * or the whole stack. Allocations that look alike at that grain get the same attribution, so
 * callers can use its address as a key. */
#ifndef GCT_ANALYZE_PROFILE_ATTRIBUTION_H
#define GCT_ANALYZE_PROFILE_ATTRIBUTION_H

#include "trace/names.h"

/* What a table of allocations is split by, besides their type. */
enum gct_allocs_by {
    GCT_ALLOCS_BY_TYPE,
    GCT_ALLOCS_BY_SITE,
    GCT_ALLOCS_BY_THREAD,
    GCT_ALLOCS_BY_LINE,
    GCT_ALLOCS_BY_STACK,
    GCT_ALLOCS_GROUPINGS
};

static inline bool gct_is_by_code(enum gct_allocs_by by)
{
    return by != GCT_ALLOCS_BY_TYPE && by != GCT_ALLOCS_BY_THREAD;
}

struct gct_attribution {
    const struct gct_location *site; /* NULL if it is unknown */
    uint64_t stack;                  /* one of the stacks that it stands for, or 0 */
};

typedef struct gct_attributions gct_attributions;

/* Lines are always told apart, and whole stacks only if `by_stack` is true. */
gct_attributions *gct_attributions_new(const gct_names *names, bool by_stack);
void gct_attributions_free(gct_attributions *attributions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_attributions, gct_attributions_free)

/* Makes a new table also tell generated code from the method that it is named after. Merged traces
 * need that, because another trace may give the two different names. */
void gct_attributions_separate_generated_code(gct_attributions *attributions);

/* Takes an attribution of a table, and returns the first one there that looks the same. That is
 * another one only if the table parts generated code. */
const struct gct_attribution *gct_first_alike(const struct gct_attribution *attribution);

/* The site comes from the stack or, if that is 0, from the type. The result is never NULL, and
 * lasts as long as the table. */
const struct gct_attribution *gct_attribute(gct_attributions *attributions, uint64_t vtable,
                                            uint64_t stack);

/* For an allocation of which only the site is known. */
const struct gct_attribution *gct_attribute_to_site(gct_attributions *attributions,
                                                    const struct gct_location *site);

/* What the allocations of one row have in common. The fields that do not apply are 0. */
struct gct_group_key {
    const char *type;
    const char *site;
    const struct gct_location *line;
    uint64_t stack;
};

/* A site has a group for each type, unless the type is only the site's own name again. A line or a
 * stack has one for all types. The type's name must be interned. */
struct gct_group_key gct_group_key_of(const gct_names *names, enum gct_allocs_by by,
                                      const char *type, struct gct_attribution code);

/* Returns a hash table that owns its keys, which are of struct gct_group_key. */
GHashTable *gct_group_table_new(void);

#endif
