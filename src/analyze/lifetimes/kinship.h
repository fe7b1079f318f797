/* Estimates whether the objects of one part hold those of another, in the absence of a snapshot.
 *
 * Two parts of one leak were born over the same stretch of the run, and by stacks that are close.
 * If the trace says which types refer to which, that must hold for theirs too. */
#ifndef GCT_ANALYZE_LIFETIMES_KINSHIP_H
#define GCT_ANALYZE_LIFETIMES_KINSHIP_H

#include "analyze/lifetimes/parts.h"

typedef struct gct_kinship gct_kinship;

gct_kinship *gct_kinship_new(const gct_lifetimes *lifetimes);
void gct_kinship_free(gct_kinship *kinship);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_kinship, gct_kinship_free)

/* Returns 0 if nothing suggests that `holder` holds `held`. Otherwise the result is the higher, the
 * closer together the two parts are allocated. It does not compare their ages. */
unsigned gct_kinship_of(const gct_kinship *kinship, const struct gct_part *holder,
                        const struct gct_part *held);

/* Whether the survivors of the two parts may have been born at the same pace. */
bool gct_are_of_an_age(const struct gct_part *a, const struct gct_part *b);

/* Whether two parts of the same type differ only by chance, such as by the caller of their site. */
bool gct_are_alike(const gct_kinship *kinship, const struct gct_part *a, const struct gct_part *b);

/* Whether a buffer holds a part of the same site through nodes, which may be too small or too young
 * to have piled up themselves. */
bool gct_holds_through_nodes(const gct_kinship *kinship, const struct gct_part *buffer,
                             const struct gct_part *held);

/* Whether two parts have the same site and the same sole holder, as a table's keys and values do.
 */
bool gct_are_siblings(const gct_kinship *kinship, const struct gct_part *a,
                      const struct gct_part *b);

/* A small object may have no sample among those that leak, while its buffers have many. This looks
 * among all samples, the dead too, for one of the program's own types whose objects own those of
 * the part. It returns NULL if there is none. */
const char *gct_find_owner(const gct_kinship *kinship, const struct gct_part *part);

#endif
