/* Makes an open .gct file show one instalment after another, while it is being recorded. tail.h
 * says what an instalment is. */
#ifndef GCT_READ_GCT_FOLLOWER_H
#define GCT_READ_GCT_FOLLOWER_H

#include "event/instalment.h"
#include "read/gct/pass.h"

typedef struct gct_follower gct_follower;

/* The file must have been opened with `is_followed`, and found to be recording. */
gct_follower *gct_follower_new(struct gct_native_file *file);
void gct_follower_free(gct_follower *follower);

/* These two do the work of gct_tail_want and gct_tail_advance. */
void gct_follower_want(gct_follower *follower, const gct_filter *filter);
struct gct_instalment gct_follower_advance(gct_follower *follower);

#endif
