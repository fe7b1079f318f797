/* Finds out what becomes of the objects that a program allocates. This is the main header of
 * analyze/survivors.
 *
 * An object has *survived* if a collection examined it and kept it. It was *promoted* if it was
 * born young and reached an older generation. It is *live* if the last full collection kept it, and
 * nothing has shown it dead since. evidence.h says which collections count.
 *
 * The scope picks objects by their birth, and their fate comes from the whole trace. So the sums of
 * adjoining scopes add up. The files of this folder build on each other in this order:
 *
 *     ages.h          the distribution of lifetimes
 *     result.h        the structs that callers get
 *     figures.h       what is stated about those, with its error
 *     evidence.h      which collections count
 *     tally.h         the sums of lives by group, and of survivors by pause
 *     from_samples.h  the lives of the followed samples
 *     id_table.h      a table of objects by id
 *     from_objects.h  the lives of all objects, from a replay of the heap
 *     survivors.c     the choice between those two */
#ifndef GCT_ANALYZE_SURVIVORS_SURVIVORS_H
#define GCT_ANALYZE_SURVIVORS_SURVIVORS_H

#include "analyze/survivors/evidence.h"
#include "analyze/survivors/result.h"
#include "trace/driver.h"

/* Returns false if the trace has neither objects nor followed samples. */
bool gct_may_show_survival(const struct gct_context *context);

/* Whether following the trace's objects takes so little time and memory that a command may do it
 * unasked. This is the one rule for every command. It may make a short pass. */
bool gct_is_survival_cheap(const struct gct_context *context);

/* The result is filled in when the driver has run. */
gct_survivors *gct_survivors_collect(gct_driver *driver,
                                     const struct gct_survivor_options *options);
void gct_survivors_free(gct_survivors *survivors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_survivors, gct_survivors_free)

#endif
