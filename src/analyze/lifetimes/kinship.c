/* Compares the types and the stacks of two parts; see kinship.h. */
#include "analyze/lifetimes/kinship.h"

#include "trace/sites.h"

#define FARTHEST (2 * GCT_NEAR_FRAMES)
/* Where types are not known to refer to each other, a part may hold what is allocated by the
 * functions that its own site calls, up to this depth. */
#define MAX_CALL_DEPTH 3U

/* Returns how many frames the two stacks have below the innermost function that they share. All
 * threads begin in the same functions of the library, so those count only if no frame of the
 * program's own lies below them. */
static unsigned distance_between(const struct gct_part *a, const struct gct_part *b)
{
    unsigned distance = FARTHEST;
    bool is_above_own_code = false;
    for (unsigned i = 0; a->frames[i]; i++) {
        bool is_own = gct_rank_site(a->frames[i]) >= GCT_SITE_CONSTRUCTOR;
        is_above_own_code |= is_own;
        for (unsigned k = 0; (is_own || !is_above_own_code) && b->frames[k] && i + k < distance; k++)
            if (gct_is_same_function(a->frames[i], b->frames[k]))
                distance = i + k;
    }
    return distance;
}

static bool is_made_by_class(const struct gct_part *part, const char *type)
{
    for (unsigned i = 0; part->frames[i]; i++)
        if (gct_is_method_of(part->frames[i], type))
            return true;
    return false;
}

static bool is_made_under(const struct gct_part *part, const char *site)
{
    for (unsigned i = 0; site && part->frames[i] && i < MAX_CALL_DEPTH; i++)
        if (gct_is_same_function(part->frames[i], site))
            return true;
    return false;
}

unsigned gct_kinship(const gct_lifetimes *lifetimes, const struct gct_part *holder,
                     const struct gct_part *held)
{
    /* A hash table allocates its two arrays in one call, and neither refers to the other. */
    if (holder->survival.is_buffer && held->survival.is_buffer && holder->stack != 0 &&
        holder->stack == held->stack)
        return FARTHEST + 2;
    if (!gct_knows_type_references(lifetimes))
        return is_made_under(held, holder->site) ? FARTHEST + 1 - distance_between(holder, held)
                                                 : 0;
    if (!gct_type_refers_to(lifetimes, holder->vtable, held->vtable))
        return 0;
    if (is_made_by_class(held, holder->type))
        return FARTHEST + 2;
    /* Many objects do not each hold the same buffer, so that reference was to another array. */
    if (held->survival.is_buffer)
        return 0;
    /* Strings and delegates are everywhere. So if the library made a part in some other place, only
     * a type that nothing else refers to shows that it belongs with one of the program's types. */
    bool (*is_own_type)(const char *) = lifetimes->context->traits.is_own_type;
    const struct gct_part *own = is_own_type(holder->type) ? holder : held;
    unsigned distance = distance_between(own, own == holder ? held : holder);
    if (distance == FARTHEST && is_own_type(holder->type) != is_own_type(held->type) &&
        gct_count_referring_types(lifetimes, held->vtable) > 1 &&
        !(own == held && holder->survival.is_buffer))
        return 0;
    return FARTHEST + 1 - distance;
}
