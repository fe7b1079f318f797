/* Decides which frames of many traces belong to one function.
 *
 * As in a single trace, functions of the same name differ in their file or their first line. An
 * edit moves a function, so the first line counts only if one path has the name at several, and
 * never for a name with parameters. A frame that lacks its file or its first line joins the
 * function that it could belong to. If there are several, they may be of different programs, and so
 * it joins none. */
#ifndef GCT_ANALYZE_MERGED_FUNCTIONS_H
#define GCT_ANALYZE_MERGED_FUNCTIONS_H

#include "analyze/merged/name_pool.h"

/* Takes a settled pool. Returns, for each frame of its stacks by that frame's index, one name that
 * stands for its whole function. The caller frees the array. Unless `by_name_too`, a frame without
 * a file joins no function that has one. */
const struct gct_pooled_name **gct_functions_of_pooled_frames(const gct_name_pool *pool,
                                                              bool by_name_too);

#endif
