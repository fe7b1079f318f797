/* Puts the holders of a set of objects into words, for `why` and `leaks`. */
#ifndef GCT_REPORT_HOLDERS_H
#define GCT_REPORT_HOLDERS_H

#include "analyze/heap/holders.h"
#include "report/table.h"

/* The value of a row's `holders` column: a list of routes as text. */
typedef struct {
    struct gct_u64_list texts;
} gct_worded_holders;

/* Lists the route `first`, unless it is NULL, and then each holder whose bit is set in `chosen`.
 * `holders` may be NULL. */
gct_worded_holders gct_word_holders(const struct gct_route *first, const gct_holders *holders,
                                    uint8_t chosen);
void gct_worded_holders_clear(gct_worded_holders *worded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_worded_holders, gct_worded_holders_clear)

#define GCT_ALL_HOLDERS UINT8_MAX
#define GCT_HOLDERS_CELL(worded) GCT_CELL(TEXT_LIST, list, &(worded).texts)

/* Adds the table `holders`, and its notices. `sets` has an item for each set of objects, which may
 * be NULL. With `has_rank`, a first column numbers the sets from 1. The text output shows the table
 * only if some set has several holders. */
struct gct_table *gct_add_holders_table(struct gct_result *result, const gct_holders *const *sets,
                                        size_t count, bool has_rank);

#endif
