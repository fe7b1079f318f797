/* The site of a stack: its innermost frame of the program's own. */
#ifndef GCT_ANALYZE_SITES_H
#define GCT_ANALYZE_SITES_H

#include "analyze/names.h"

#include <gctrail/site_rank.h>

#define GCT_UNKNOWN_SITE "(unknown)"

/* How many wrappers at the inner end of a stack are cut off before its outer frames are. Mono
 * allocates through one or two. */
#define GCT_MAX_INNER_WRAPPERS 4

/* For every answer that has a batched type; see struct gct_type_site. */
#define GCT_BATCH_NOTICE                                                                          \
    "a \"batch\" is a whole free list that the program took, and handed out unseen; its objects " \
    "count as allocated then and there, whoever used them"

/* NULL if the stack, or the name of its site, is unknown. */
const char *gct_site_of(const gct_names *names, uint64_t stack);

#endif
